package ingressnginx

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/starkube/starkube/cluster/internal/api/admission"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/sim/task"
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
					return func(_ *task.Task, request *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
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
	if !ok || c.whyNot(ingress) != nil {
		return &admissionv1.AdmissionResponse{Allowed: true}
	}
	if problem := cmp.Or(c.invalidPath(ingress), c.forbiddenSnippet(ingress), c.overlap(ingress)); problem != "" {
		return &admissionv1.AdmissionResponse{Result: &metav1.Status{Code: http.StatusBadRequest, Reason: metav1.StatusReasonBadRequest, Message: problem}}
	}
	return &admissionv1.AdmissionResponse{Allowed: true, Warnings: unsimulatedAnnotations(ingress)}
}

// isOn reads a setting whose default changed with a release of the controller.
func (c *controller) isOn(key string, onSince, onUntil string) bool {
	if value := c.setting(key); value != "" {
		return value == "true"
	}
	ref, _ := images.Parse(c.pod.Spec.Containers[0].Image)
	release, err := version.ParseGeneric(ref.Tag)
	if err != nil {
		release = version.MajorMinor(1, 99)
	}
	return release.AtLeast(version.MustParseGeneric(onSince)) && release.LessThan(version.MustParseGeneric(onUntil))
}

var plainPath = regexp.MustCompile(`^/[[:alnum:]._\-/]*$`)

func (c *controller) invalidPath(ingress *networkingv1.Ingress) string {
	for _, l := range locationsOf(ingress) {
		if *l.PathType != networkingv1.PathTypeImplementationSpecific && !plainPath.MatchString(l.Path) && c.isOn("strict-validate-path-type", "1.12", "99.0") {
			return fmt.Sprintf("ingress contains invalid paths: path %s cannot be used with pathType %s", l.Path, *l.PathType)
		}
	}
	return ""
}

func (c *controller) forbiddenSnippet(ingress *networkingv1.Ingress) string {
	for _, key := range slices.Sorted(maps.Keys(ingress.Annotations)) {
		if strings.HasPrefix(key, annotationPrefix) && strings.HasSuffix(key, "-snippet") && !c.isOn("allow-snippet-annotations", "0.0", "1.9") {
			return key + " annotation cannot be used. Snippet directives are disabled by the Ingress administrator"
		}
	}
	return ""
}

func (c *controller) overlap(ingress *networkingv1.Ingress) string {
	for _, taken := range locationsOf(c.own()...) {
		for _, wanted := range locationsOf(ingress) {
			if store.KeyOf(taken.ingress) != store.KeyOf(ingress) && isCanary(taken.ingress) == isCanary(ingress) && taken.host == wanted.host && taken.Path == wanted.Path {
				return fmt.Sprintf("host %q and path %q is already defined in ingress %s", cmp.Or(wanted.host, "_"), wanted.Path, store.KeyOf(taken.ingress))
			}
		}
	}
	return ""
}
