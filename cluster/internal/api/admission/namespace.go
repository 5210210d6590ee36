package admission

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

func (c *Chain) requireActiveNamespace(r *Request) error {
	if !r.Kind.Namespaced || r.Old != nil {
		return nil
	}
	name := r.Object.GetNamespace()
	namespace, ok := get[*corev1.Namespace](c, kinds.Namespace, "", name)
	if !ok {
		return apierrors.NewNotFound(kinds.Namespace.Resource(), name)
	}
	if namespace.DeletionTimestamp == nil {
		return nil
	}
	err := r.forbid(fmt.Errorf("unable to create new content in namespace %s because it is being terminated", name))
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{
		Type:    corev1.NamespaceTerminatingCause,
		Message: fmt.Sprintf("namespace %s is being terminated", name),
		Field:   "metadata.namespace",
	}}
	return err
}

func (c *Chain) protectSystemNamespaces(r *Request) error {
	switch r.Object.GetName() {
	case metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic:
		if r.Kind == kinds.Namespace {
			return r.forbid(errors.New("this namespace may not be deleted"))
		}
	}
	return nil
}
