package ingressnginx

import (
	"fmt"
	"net/http"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/admission"
)

// findWebhook returns the admission webhook of a controller that is among the Service's ready endpoints, or nil.
func (a *model) findWebhook(config registrationv1.WebhookClientConfig) admission.Webhook {
	ref := config.Service
	if ref == nil {
		return nil
	}
	service, _ := a.services.Named(ref.Namespace, ref.Name)
	for _, port := range service.Spec.Ports {
		for _, endpoint := range a.network.Endpoints(service, port.Name, "") {
			for _, c := range a.running {
				if port.Port == *ref.Port && endpoint.TargetRef != nil && endpoint.TargetRef.UID == c.pod.UID &&
					strings.HasSuffix(c.flags["validating-webhook"], fmt.Sprint(":", endpoint.Port())) {
					return func(request *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
						return c.admit(request), nil
					}
				}
			}
		}
	}
	return nil
}

func (c *controller) admit(request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	ingress, ok := request.Object.Object.(*networkingv1.Ingress)
	if !ok || ingress.DeletionTimestamp != nil {
		return &admissionv1.AdmissionResponse{Allowed: true}
	}
	response := &admissionv1.AdmissionResponse{Allowed: true, Warnings: invalidPaths(ingress)}
	if err := c.check(ingress); err != nil {
		response.Allowed = false
		response.Result = &metav1.Status{Code: http.StatusBadRequest, Reason: metav1.StatusReasonBadRequest, Message: err.Error()}
	} else if c.whyNot(ingress) == nil {
		response.Warnings = append(response.Warnings, c.optionsOf(ingress).unsimulated()...)
	}
	return response
}
