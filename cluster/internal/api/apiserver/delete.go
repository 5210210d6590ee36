package apiserver

import (
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
)

// Delete removes an object, or marks it as being deleted if a grace period or a finalizer holds it.
// It returns the object's last state, and whether it is gone.
func (s *Server) Delete(
	asked *kinds.Kind, key store.Key, options metav1.DeleteOptions,
) (last kinds.Object, gone bool, err error) {
	return s.DeleteAs(Options{}, asked, key, options)
}

// DeleteAs is Delete by the user that writer names, who also gets the warnings.
func (s *Server) DeleteAs(
	writer Options, asked *kinds.Kind, key store.Key, options metav1.DeleteOptions,
) (last kinds.Object, gone bool, err error) {
	if errs := metavalidation.ValidateDeleteOptions(&options); len(errs) > 0 {
		return nil, false, apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: "DeleteOptions"}, "", errs)
	}
	if stored, ok := s.table(asked).Get(scopedKey(asked, key)); ok && writer.User == nil {
		asked = ownVersion(asked, stored)
	}
	writer.DryRun = len(options.DryRun) > 0
	last, err = retry(asked, key.Name, func() (obj kinds.Object, err error) {
		obj, gone, err = s.delete(writer, asked, key, options)
		return obj, err
	})
	if err != nil {
		return nil, false, err
	}
	last, err = s.fromStorage(writer.Context, asked, last)
	return last, gone, err
}

// delete is one attempt at DeleteAs.
func (s *Server) delete(
	writer Options, asked *kinds.Kind, key store.Key, options metav1.DeleteOptions,
) (old kinds.Object, gone bool, err error) {
	kind := asked.Stored()
	if writer.User == nil {
		old, err = s.get(writer, kind, key)
	} else {
		old, err = s.Read(writer.Context, kind, key)
	}
	if err != nil {
		return nil, false, err
	}
	if err := checkPreconditions(kind, old, options.Preconditions); err != nil {
		return nil, false, err
	}
	obj := ShallowCopy(old)
	request := writer.admissionRequest(asked, obj, old)
	request.DeleteOptions = &options
	if err := s.Admission.Delete(request); err != nil {
		return nil, false, err
	}
	if _, err := s.unchanged(kind, old); err != nil {
		return nil, false, err
	}
	_, isJob := obj.(*batchv1.Job)
	hasPolicy := options.PropagationPolicy != nil || options.OrphanDependents != nil //nolint:staticcheck // as below
	if isJob && !hasPolicy && writer.Warn != nil {
		writer.Warn("child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to remove them " +
			"or set propagationPolicy=Orphan to suppress this warning")
	}
	if _, isNamespace := obj.(*corev1.Namespace); !isNamespace || obj.GetDeletionTimestamp() == nil {
		setCascadeFinalizer(obj, options)
	}
	s.markDeleted(obj, gracePeriod(obj, options.GracePeriodSeconds))
	gone = canBeRemoved(obj)
	switch {
	case writer.DryRun:
	case gone:
		if _, isPod := obj.(*corev1.Pod); isPod {
			s.table(kind).Put(obj) // watchers of a real cluster see a pod's grace period drop to zero first
		} else {
			obj = old
		}
		if writer.ReturnManagedFields { // they go with the object
			obj = s.WithManagedFields(kind, obj)
		}
		s.table(kind).Remove(store.KeyOf(obj))
	case !equality.Semantic.DeepEqual(obj, old):
		obj, err = s.toStorage(writer.Context, kind, obj)
		if err == nil {
			_, err = s.unchanged(kind, old)
		}
		if err != nil {
			return nil, false, err
		}
		s.table(kind).Put(obj)
	}
	return obj, gone, nil
}

func checkPreconditions(kind *kinds.Kind, obj kinds.Object, wanted *metav1.Preconditions) error {
	var err error
	switch {
	case wanted == nil:
		return nil
	case wanted.UID != nil && *wanted.UID != obj.GetUID():
		err = fmt.Errorf("the UID in the precondition (%s) does not match the UID in record (%s). "+
			"The object might have been deleted and then recreated", *wanted.UID, obj.GetUID())
	case wanted.ResourceVersion != nil && *wanted.ResourceVersion != obj.GetResourceVersion():
		err = fmt.Errorf("the ResourceVersion in the precondition (%s) does not match the ResourceVersion in record (%s). "+
			"The object might have been modified", *wanted.ResourceVersion, obj.GetResourceVersion())
	default:
		return nil
	}
	return apierrors.NewConflict(schema.GroupResource{Group: kind.Group, Resource: kind.Kind}, obj.GetName(), err)
}

// setCascadeFinalizer adds the finalizer that tells the garbage collector the propagation policy.
func setCascadeFinalizer(obj kinds.Object, options metav1.DeleteOptions) {
	policy := ptr.Deref(options.PropagationPolicy, "")
	if orphan := options.OrphanDependents; orphan != nil { //nolint:staticcheck // old clients still send it
		policy = metav1.DeletePropagationBackground
		if *orphan {
			policy = metav1.DeletePropagationOrphan
		}
	}
	others := slices.DeleteFunc(slices.Clone(obj.GetFinalizers()), func(finalizer string) bool {
		return finalizer == metav1.FinalizerOrphanDependents || finalizer == metav1.FinalizerDeleteDependents
	})
	if policy == "" && len(others) == len(obj.GetFinalizers()) && orphansByDefault(obj) {
		policy = metav1.DeletePropagationOrphan
	}
	switch policy {
	case metav1.DeletePropagationOrphan:
		obj.SetFinalizers(append(others, metav1.FinalizerOrphanDependents))
	case metav1.DeletePropagationForeground:
		obj.SetFinalizers(append(others, metav1.FinalizerDeleteDependents))
	case metav1.DeletePropagationBackground:
		obj.SetFinalizers(others)
	}
}

// orphansByDefault holds for the two kinds that are older than the garbage collector.
func orphansByDefault(obj kinds.Object) bool {
	kind := obj.GetObjectKind().GroupVersionKind().GroupKind()
	return kind == schema.GroupKind{Kind: "ReplicationController"} || kind == schema.GroupKind{Group: "batch", Kind: "Job"}
}

// gracePeriod is zero for everything but a pod that may have running containers.
func gracePeriod(obj kinds.Object, asked *int64) int64 {
	pod, ok := obj.(*corev1.Pod)
	if !ok || pod.Spec.NodeName == "" || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return 0
	}
	seconds := ptr.Deref(asked, ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds))
	if seconds < 0 {
		return 1
	}
	return seconds
}

// markDeleted starts the grace period. A second deletion can only shorten it.
func (s *Server) markDeleted(obj kinds.Object, grace int64) {
	start := s.clock.Stamp().Time
	if deadline := obj.GetDeletionTimestamp(); deadline != nil {
		before := ptr.Deref(obj.GetDeletionGracePeriodSeconds(), 0)
		start = deadline.Add(-time.Duration(before) * time.Second)
		grace = min(grace, before)
	} else if obj.GetGeneration() > 0 {
		obj.SetGeneration(obj.GetGeneration() + 1)
	}
	obj.SetDeletionTimestamp(&metav1.Time{Time: start.Add(time.Duration(grace) * time.Second)})
	if namespace, ok := obj.(*corev1.Namespace); ok {
		namespace.Status.Phase = corev1.NamespaceTerminating
		return
	}
	obj.SetDeletionGracePeriodSeconds(&grace)
}

// canBeRemoved reports whether obj is being deleted and has no finalizer or grace period left.
func canBeRemoved(obj kinds.Object) bool {
	if namespace, ok := obj.(*corev1.Namespace); ok && len(namespace.Spec.Finalizers) > 0 {
		return false
	}
	return obj.GetDeletionTimestamp() != nil && len(obj.GetFinalizers()) == 0 &&
		ptr.Deref(obj.GetDeletionGracePeriodSeconds(), 0) == 0
}
