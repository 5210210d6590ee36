package job

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/storage/names"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/internal/podstate"
)

const indexVariable = "JOB_COMPLETION_INDEX"

// manage creates or deletes pods until as many are active as the job wants.
func (p *pass) manage() (errs error) {
	wanted := p.wanted()
	for _, pod := range p.surplus(wanted) {
		errs = errors.Join(errs, p.dismiss(pod))
	}
	occupants := p.active
	if p.waitsForLeavers() {
		occupants = slices.Concat(p.active, p.leaving)
	}
	missing := wanted - len(occupants)
	if missing <= 0 || errs != nil {
		return errs
	}
	// Finished pods stay, so each completion takes room.
	if err := p.pods.CheckRoom(max(wanted, int(ptr.Deref(p.job.Spec.Completions, 0)))); err != nil {
		p.events.Warning(p.job, "FailedCreate", fmt.Sprintf("Error creating: %v", err))
		return err
	}
	for index := range p.vacancies(occupants) {
		if retry := p.streak(index).retryAt(); retry.After(p.clock.Now()) {
			if p.again = p.again.Merge(control.RequeueAt(retry)); p.streakKey(index) == wholeJob {
				break
			}
		} else if err := p.hire(index); apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			break
		} else if err != nil {
			p.events.Warning(p.job, "FailedCreate", fmt.Sprintf("Error creating: %v", err))
			return err
		}
		if missing--; missing == 0 {
			break
		}
	}
	return nil
}

func (p *pass) wanted() int {
	switch spec := &p.job.Spec; {
	case *spec.Suspend:
		return 0
	case spec.Completions != nil:
		return int(max(0, min(*spec.Parallelism, *spec.Completions-p.status.Succeeded)))
	case p.status.Succeeded > 0: // the work queue is empty, and the others are left to finish
		return min(len(p.active), int(*spec.Parallelism))
	default:
		return int(*spec.Parallelism)
	}
}

// surplus picks the pods without an index of their own, then those that have got least far.
func (p *pass) surplus(wanted int) (surplus []*corev1.Pod) {
	if !p.isIndexed() && len(p.active) <= wanted {
		return nil
	}
	progress := func(pod *corev1.Pod) int {
		return slices.Index([]bool{pod.Spec.NodeName == "", pod.Status.Phase == corev1.PodPending, !podstate.IsReady(pod), true}, true)
	}
	bestFirst := slices.SortedStableFunc(slices.Values(p.active), func(a, b *corev1.Pod) int {
		return cmp.Or(progress(b)-progress(a), a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
	})
	kept := map[int]bool{}
	for position, pod := range bestFirst {
		index, ok := p.indexOf(pod)
		if !p.isIndexed() {
			index, ok = position, true
		}
		if ok && !kept[index] && len(kept) < wanted {
			kept[index] = true
		} else {
			surplus = append(surplus, pod)
		}
	}
	return surplus
}

// vacancies yields the indexes that need a pod, lowest first. For a job without indexes it never ends.
func (p *pass) vacancies(occupants []*corev1.Pod) iter.Seq[int] {
	return func(yield func(int) bool) {
		for !p.isIndexed() {
			if !yield(wholeJob) {
				return
			}
		}
		taken := map[int]bool{}
		for _, pod := range occupants {
			if index, ok := p.indexOf(pod); ok {
				taken[index] = true
			}
		}
		for index := p.completed.firstGap(0); index < int(*p.job.Spec.Completions); index = p.completed.firstGap(index + 1) {
			if !taken[index] && !p.abandoned.has(index) && !yield(index) {
				return
			}
		}
	}
}

func (p *pass) hire(index int) error {
	pod := ownership.NewPod(p.job, &p.job.Spec.Template)
	pod.Finalizers = append(pod.Finalizers, batchv1.JobTrackingFinalizer)
	if p.isIndexed() {
		p.giveIndex(pod, index)
	}
	pod, err := p.pods.Create(pod)
	if err == nil {
		p.active = append(p.active, pod)
		p.events.Normal(p.job, "SuccessfulCreate", "Created pod: "+pod.Name)
	}
	return err
}

func (p *pass) giveIndex(pod *corev1.Pod, index int) {
	number := strconv.Itoa(index)
	suffix := "-" + number + "-"
	pod.GenerateName = p.job.Name[:min(len(p.job.Name), names.MaxGeneratedNameLength-len(suffix))] + suffix
	pod.Spec.Hostname = p.job.Name + "-" + number
	metav1.SetMetaDataLabel(&pod.ObjectMeta, batchv1.JobCompletionIndexAnnotation, number)
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, batchv1.JobCompletionIndexAnnotation, number)
	if p.job.Spec.BackoffLimitPerIndex != nil {
		streak := p.streak(index)
		pod.Annotations[batchv1.JobIndexFailureCountAnnotation] = strconv.Itoa(streak.Counted)
		if streak.Ignored > 0 {
			pod.Annotations[batchv1.JobIndexIgnoredFailureCountAnnotation] = strconv.Itoa(streak.Ignored)
		}
	}
	for container := range podstate.Containers(&pod.Spec) {
		if !slices.ContainsFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name == indexVariable }) {
			container.Env = append(container.Env, corev1.EnvVar{Name: indexVariable, ValueFrom: &corev1.EnvVarSource{
				FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.labels['" + batchv1.JobCompletionIndexAnnotation + "']"},
			}})
		}
	}
}

// dismiss deletes an active pod, whose end then counts for nothing.
func (p *pass) dismiss(pod *corev1.Pod) error {
	err := p.untrack(pod)
	if err == nil {
		err = p.pods.Delete(pod)
	}
	if err != nil {
		p.events.Warning(p.job, "FailedDelete", fmt.Sprintf("Error deleting: %v", err))
		return err
	}
	p.active = slices.DeleteFunc(p.active, func(other *corev1.Pod) bool { return other == pod })
	p.leaving = append(p.leaving, pod)
	p.events.Normal(p.job, "SuccessfulDelete", "Deleted pod: "+pod.Name)
	return nil
}
