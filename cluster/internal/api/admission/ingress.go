package admission

import (
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// defaultIngressClass gives the newest class that is marked as the default to an Ingress that names none.
func (c *Chain) defaultIngressClass(r *Request) error {
	ingress, ok := created[*networkingv1.Ingress](r)
	if !ok || ingress.Spec.IngressClassName != nil || metav1.HasAnnotation(ingress.ObjectMeta, "kubernetes.io/ingress.class") {
		return nil
	}
	if class := c.ingressClasses.newestDefault(); class != nil {
		ingress.Spec.IngressClassName = new(class.GetName())
	}
	return nil
}

func isDefaultIngressClass(class *networkingv1.IngressClass) bool {
	return class.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true"
}
