package deployment

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/control/ownership"
)

const (
	revisionAnnotation = "deployment.kubernetes.io/revision"
	historyAnnotation  = "deployment.kubernetes.io/revision-history"
	desiredAnnotation  = "deployment.kubernetes.io/desired-replicas"
	maxAnnotation      = "deployment.kubernetes.io/max-replicas"
	hashLabel          = appsv1.DefaultDeploymentUniqueLabelKey

	maxHistoryLength = 2000
)

func (c *controller) hasTemplateOf(set *appsv1.ReplicaSet, d *appsv1.Deployment) bool {
	a, b := &set.Spec.Template, &d.Spec.Template
	sameImage := func(a, b corev1.Container) bool { return a.Image == b.Image }
	if !maps.Equal(a.Annotations, b.Annotations) || !slices.EqualFunc(a.Spec.Containers, b.Spec.Containers, sameImage) {
		return false // most revisions differ in these, which is quicker to see than to remember
	}
	pair := [2]ownership.SpecVersion{ownership.SpecVersionOf(set), ownership.SpecVersionOf(d)}
	return c.comparisons.Get(pair, func() bool { return sameTemplate(*a, *b) })
}

// sameTemplate compares templates without the pod-template-hash label, which only a ReplicaSet's has.
func sameTemplate(a, b corev1.PodTemplateSpec) bool {
	a.Labels = maps.Clone(a.Labels)
	b.Labels = maps.Clone(b.Labels)
	delete(a.Labels, hashLabel)
	delete(b.Labels, hashLabel)
	return equality.Semantic.DeepEqual(&a, &b)
}

func revisionOf(set *appsv1.ReplicaSet) int64 {
	revision, _ := strconv.ParseInt(set.Annotations[revisionAnnotation], 10, 64)
	return revision
}

// newSetAnnotations gives the new set the Deployment's annotations, the change cause among them, and the
// highest revision. A set that is rolled back to remembers the numbers that it had.
func (r *rollout) newSetAnnotations(set *appsv1.ReplicaSet) map[string]string {
	annotations := map[string]string{}
	maps.Copy(annotations, set.Annotations)
	for key, value := range r.Annotations {
		switch key {
		case corev1.LastAppliedConfigAnnotation, revisionAnnotation, historyAnnotation, desiredAnnotation,
			maxAnnotation, appsv1.DeprecatedRollbackTo:
		// These describe the object that they are on, and are not copied.
		default:
			annotations[key] = value
		}
	}
	next := int64(1)
	for _, old := range r.oldSets {
		next = max(next, revisionOf(old)+1)
	}
	if revisionOf(set) >= next {
		return annotations
	}
	if former := annotations[revisionAnnotation]; former != "" {
		history := strings.TrimPrefix(annotations[historyAnnotation]+","+former, ",")
		for len(history) > maxHistoryLength {
			_, history, _ = strings.Cut(history, ",")
		}
		annotations[historyAnnotation] = history
	}
	annotations[revisionAnnotation] = strconv.FormatInt(next, 10)
	return annotations
}

// syncNewSetRevision makes an existing set with the Deployment's template its newest revision.
func (r *rollout) syncNewSetRevision() (err error) {
	if r.newSet == nil {
		return nil
	}
	annotations := r.newSetAnnotations(r.newSet)
	if !maps.Equal(annotations, r.newSet.Annotations) || r.newSet.Spec.MinReadySeconds != r.Spec.MinReadySeconds {
		r.newSet, err = r.sets.Edit(r.newSet, func(set *appsv1.ReplicaSet) {
			set.Annotations = annotations
			set.Spec.MinReadySeconds = r.Spec.MinReadySeconds
		})
	}
	r.copyRevisionToDeployment()
	if r.progressing() == nil {
		r.setProgressing(corev1.ConditionTrue, "FoundNewReplicaSet", fmt.Sprintf("Found new replica set %q", r.newSet.Name))
	}
	return err
}

func (r *rollout) copyRevisionToDeployment() {
	if revision := r.newSet.Annotations[revisionAnnotation]; r.Annotations[revisionAnnotation] != revision {
		r.Annotations = labels.Merge(r.Annotations, labels.Set{revisionAnnotation: revision})
	}
}

// createNewSet makes the set for a template that has none.
func (r *rollout) createNewSet(replicas int32) error {
	hash := ownership.TemplateHash(&r.Spec.Template, r.Status.CollisionCount)
	template := r.Spec.Template.DeepCopy()
	selector := r.Spec.Selector.DeepCopy()
	template.Labels = labels.Merge(template.Labels, labels.Set{hashLabel: hash})
	selector.MatchLabels = labels.Merge(selector.MatchLabels, labels.Set{hashLabel: hash})
	prefix := r.Name[:min(len(r.Name), validation.DNS1123SubdomainMaxLength-len(hash)-1)]
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: prefix + "-" + hash, Labels: maps.Clone(template.Labels)},
		Spec: appsv1.ReplicaSetSpec{
			Replicas:        &replicas,
			MinReadySeconds: r.Spec.MinReadySeconds,
			Selector:        selector,
			Template:        *template,
		},
	}
	set.Annotations = labels.Merge(r.newSetAnnotations(set), r.replicasAnnotations())
	ownership.SetController(set, r.Deployment)
	created, err := r.sets.Create(set)
	switch {
	case apierrors.IsAlreadyExists(err):
		r.Status.CollisionCount = ptr.To(ptr.Deref(r.Status.CollisionCount, 0) + 1)
		return r.createNewSet(replicas)
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return err
	case err != nil:
		message := fmt.Sprintf("Failed to create new replica set %q: %v", set.Name, err)
		r.setProgressing(corev1.ConditionFalse, "ReplicaSetCreateError", message)
		r.events.Warning(r.Deployment, "ReplicaSetCreateError", message)
		return err
	}
	r.newSet = created
	r.recordScalingEvent(created.Name, 0, replicas)
	r.copyRevisionToDeployment()
	r.setProgressing(corev1.ConditionTrue, "NewReplicaSetCreated", fmt.Sprintf("Created new replica set %q", created.Name))
	return nil
}

// pruneHistory deletes the lowest revisions beyond revisionHistoryLimit, unless they still have pods.
func (r *rollout) pruneHistory() error {
	kept := slices.DeleteFunc(slices.Clone(r.oldSets), func(set *appsv1.ReplicaSet) bool { return set.DeletionTimestamp != nil })
	slices.SortStableFunc(kept, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(revisionOf(a), revisionOf(b)) })
	for _, set := range kept[:max(len(kept)-int(*r.Spec.RevisionHistoryLimit), 0)] {
		if specReplicas(set) > 0 || set.Status.Replicas > 0 || set.Generation > set.Status.ObservedGeneration {
			continue
		}
		if err := r.sets.Delete(set); err != nil {
			return err
		}
	}
	return nil
}
