package admission_test

import (
	"slices"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/warning"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/internal/api/admission"
	"github.com/starkube/starkube/cluster/internal/core"
)

type warnings []string

func (w *warnings) AddWarning(_, text string) { *w = append(*w, text) }

func TestServedWebhookPatchesWarnsAndRefuses(t *testing.T) {
	c, err := cluster.New()
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	named := metav1.ObjectMeta{Name: "guard"}
	for _, obj := range []cluster.Object{
		&corev1.Service{ObjectMeta: named, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 443}}}},
		&registrationv1.MutatingWebhookConfiguration{ObjectMeta: named, Webhooks: []registrationv1.MutatingWebhook{{
			Name: "guard.example.com", SideEffects: new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
			ClientConfig: registrationv1.WebhookClientConfig{Service: &registrationv1.ServiceReference{Namespace: "default", Name: "guard"}},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}},
			}},
		}}},
	} {
		if _, err := c.Create(t.Context(), obj, metav1.CreateOptions{}); err != nil {
			t.Fatal(err)
		}
	}
	_ = core.Of(c).Do(func(p *core.Parts) error {
		guard := func(request *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
			return &admissionv1.AdmissionResponse{
				Allowed: request.Object.Object.(*corev1.ConfigMap).Name != "bad", Result: &metav1.Status{Message: "choose another name"},
				Patch: []byte(`[{"op": "add", "path": "/data", "value": {"a": "b"}}]`), Warnings: []string{"by " + request.UserInfo.Username},
			}, nil
		}
		p.API.Admission.AddWebhookCaller(admission.WebhookCaller{
			Find: func(registrationv1.WebhookClientConfig) admission.Webhook { return guard },
		})
		return nil
	})

	var heard warnings
	created, err := c.Create(warning.WithWarningRecorder(t.Context(), &heard), &corev1.ConfigMap{ObjectMeta: named}, metav1.CreateOptions{})
	if err != nil || created.(*corev1.ConfigMap).Data["a"] != "b" || !slices.Equal(heard, warnings{"by kubernetes-admin"}) {
		t.Errorf("got %v, %v and the warnings %q", created, err, heard)
	}
	_, err = c.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "bad"}}, metav1.CreateOptions{})
	if want := `admission webhook "guard.example.com" denied the request: choose another name`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
