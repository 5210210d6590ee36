package admission

import (
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

// defaultIngressClass gives the newest class that is marked as the default to an Ingress that names none.
func (c *Chain) defaultIngressClass(r *Request) error {
	ingress, ok := created[*networkingv1.Ingress](r)
	if !ok || ingress.Spec.IngressClassName != nil || metav1.HasAnnotation(ingress.ObjectMeta, "kubernetes.io/ingress.class") {
		return nil
	}
	var newest time.Time
	for _, obj := range c.store.Table(kinds.IngressClass.Resource()).List("") {
		made := obj.GetCreationTimestamp().Time
		if obj.GetAnnotations()[networkingv1.AnnotationIsDefaultIngressClass] == "true" && made.After(newest) {
			newest, ingress.Spec.IngressClassName = made, new(obj.GetName())
		}
	}
	return nil
}
