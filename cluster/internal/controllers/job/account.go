package job

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/internal/podstate"
	"github.com/starkube/starkube/internal/sorted"
)

// noIndex is where the pods without a valid index are counted.
const noIndex = -1

// account is the running account of a Job's pods, so that a change to one does not mean a look at all the others. It is
// made anew when the Job's spec changes in more than its parallelism.
type account struct {
	// active pods are running or about to; terminating ones are being deleted.
	active, terminating podSet
	// ready and restarts are sums over the active pods.
	ready, restarts int32
	// Any index that needs a pod is in vacant, or not below firstUntried.
	vacant       *sorted.Set[int]
	firstUntried int
}

// podSet holds pods by name, and counts them by index.
type podSet struct {
	pods    map[string]*corev1.Pod
	byIndex map[int]int
}

func newAccount() *account {
	return &account{
		active:      podSet{pods: map[string]*corev1.Pod{}, byIndex: map[int]int{}},
		terminating: podSet{pods: map[string]*corev1.Pod{}, byIndex: map[int]int{}},
		vacant:      sorted.New(cmp.Compare[int]),
	}
}

func isOnlyScaled(old, job *batchv1.Job) bool {
	spec := old.Spec
	spec.Parallelism = job.Spec.Parallelism
	return reflect.DeepEqual(&spec, &job.Spec)
}

func (p podSet) len() int { return len(p.pods) }

func (p podSet) byName() []*corev1.Pod {
	return slices.SortedFunc(maps.Values(p.pods), func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
}

// isUnsettled holds for a pod that is active, terminating or not counted yet. A pass needs no others.
func isUnsettled(pod *corev1.Pod) bool {
	return hasTrackingFinalizer(pod) || podstate.IsActive(pod) || isTerminating(pod)
}

// loadAccount claims the Job's pods and brings the account of them up to date. It returns those that have changed.
func (s *jobSync) loadAccount() ([]*corev1.Pod, error) {
	changes, err := s.refs.ClaimChanged(s.job, func(pod *corev1.Pod) bool {
		return isUnsettled(pod) || metav1.GetControllerOfNoCopy(pod) == nil
	})
	if err != nil {
		return nil, err
	}
	if changes.IsAll {
		s.accounts[store.KeyOf(s.job)] = newAccount()
	}
	s.account = s.accounts[store.KeyOf(s.job)]
	for _, name := range changes.Lost {
		s.forget(name)
	}
	for _, pod := range changes.Claimed {
		s.forget(pod.Name)
		switch {
		case podstate.IsActive(pod):
			s.count(&s.active, pod, 1)
		case isTerminating(pod):
			s.count(&s.terminating, pod, 1)
		}
	}
	return changes.Claimed, nil
}

func (s *jobSync) forget(name string) {
	for _, set := range []*podSet{&s.active, &s.terminating} {
		if pod := set.pods[name]; pod != nil {
			s.count(set, pod, -1)
		}
	}
}

// count adds a pod to one of the account's sets, or with a sign of -1 takes it out.
func (s *jobSync) count(set *podSet, pod *corev1.Pod, sign int32) {
	index, ok := s.indexOf(pod)
	if !ok {
		index = noIndex
	}
	set.pods[pod.Name] = pod
	set.byIndex[index] += int(sign)
	if sign < 0 {
		delete(set.pods, pod.Name)
	}
	if set.byIndex[index] == 0 {
		delete(set.byIndex, index)
		if ok && index < s.firstUntried {
			s.vacant.Put(index)
		}
	}
	if set != &s.active {
		return
	}
	if podstate.IsReady(pod) {
		s.ready += sign
	}
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i := range statuses {
			s.restarts += sign * statuses[i].RestartCount
		}
	}
}
