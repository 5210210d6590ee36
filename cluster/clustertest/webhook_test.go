package clustertest_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/clustertest"
)

func guardConfigMapsAndSecrets(t *testing.T, c *cluster.Cluster, client registrationv1.WebhookClientConfig) {
	t.Helper()
	_, err := c.Create(t.Context(), &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "guard"},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name:                    "guard.example.com",
			SideEffects:             new(registrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
			ClientConfig:            client,
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps", "secrets"}},
			}},
		}},
	}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
}

// auditor refuses each ConfigMap, after it has created a Secret, which it is asked about too.
type auditor struct{ client kubernetes.Interface }

func (a *auditor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if json.NewDecoder(r.Body).Decode(&review) != nil {
		return
	}
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: review.Request.Kind.Kind == "Secret"}
	if !review.Response.Allowed {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: review.Request.Name}}
		_, err := a.client.CoreV1().Secrets(review.Request.Namespace).Create(r.Context(), secret, metav1.CreateOptions{})
		review.Response.Result = &metav1.Status{Message: fmt.Sprint("audited at ", r.URL.Path, ": ", err)}
	}
	_ = json.NewEncoder(w).Encode(review)
}

func wantRefusal(t *testing.T, c *cluster.Cluster, want string) {
	t.Helper()
	_, err := c.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "x"}}, metav1.CreateOptions{})
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q in it", err, want)
	}
}

func TestWebhookOnLoopback(t *testing.T) {
	handler := &auditor{}
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	bundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	trusted := registrationv1.WebhookClientConfig{URL: new(server.URL + "/check"), CABundle: bundle}
	for want, client := range map[string]registrationv1.WebhookClientConfig{
		"denied the request: audited at /check: <nil>":  trusted,
		"x509: certificate signed by unknown authority": {URL: trusted.URL},
		"unable to parse bytes as PEM block":            {URL: trusted.URL, CABundle: []byte("\n")},
		"only at a loopback address":                    {URL: new("https://hook.invalid/check"), CABundle: bundle},
	} {
		c, config := clustertest.New(t)
		handler.client = kubernetes.NewForConfigOrDie(config)
		guardConfigMapsAndSecrets(t, c, client)
		wantRefusal(t, c, want)
	}

	sealed, err := cluster.New()
	if err != nil {
		t.Fatal(err)
	}
	defer sealed.Close()
	guardConfigMapsAndSecrets(t, sealed, trusted)
	wantRefusal(t, sealed, "calling a webhook outside the cluster is not simulated")
}

func TestWebhookInProcess(t *testing.T) {
	handler := &auditor{}
	c, config := clustertest.New(t, cluster.WithWebhookHandler(handler))
	handler.client = kubernetes.NewForConfigOrDie(config)
	service := &registrationv1.ServiceReference{Namespace: "system", Name: "webhook-service", Path: new("/check")}
	guardConfigMapsAndSecrets(t, c, registrationv1.WebhookClientConfig{Service: service})
	wantRefusal(t, c, "audited at /check: <nil>")
}

// rename converts between a version with the field v1 and one with the field v2.
func rename(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	if json.NewDecoder(r.Body).Decode(&review) != nil {
		return
	}
	from, to := `v1"`, `v2"`
	if strings.HasSuffix(review.Request.DesiredAPIVersion, "v1") {
		from, to = to, from
	}
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, obj := range review.Request.Objects {
		converted := runtime.RawExtension{Raw: []byte(strings.ReplaceAll(string(obj.Raw), from, to))}
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, converted)
	}
	_ = json.NewEncoder(w).Encode(review)
}

const convertedDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {plural: gadgets, kind: Gadget}
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "https://hook.invalid"}}}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {v1: {type: integer}}}}}
  - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, properties: {v2: {type: integer}}}}}
`

// defineGadgets returns a client for each version.
func defineGadgets(t *testing.T, c *cluster.Cluster, config *rest.Config) func(version string) dynamic.ResourceInterface {
	t.Helper()
	var definition apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal([]byte(convertedDefinition), &definition); err != nil {
		t.Fatal(err)
	}
	if _, err := c.Create(t.Context(), &definition, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	return func(version string) dynamic.ResourceInterface {
		return dynamic.NewForConfigOrDie(config).Resource(schema.GroupVersionResource{Group: "example.com", Version: version, Resource: "gadgets"})
	}
}

func TestWatchAndApplyAreConverted(t *testing.T) {
	c, config := clustertest.New(t, cluster.WithWebhookHandler(http.HandlerFunc(rename)))
	gadgets := defineGadgets(t, c, config)
	watch, err := gadgets("v2").Watch(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer watch.Stop()
	versions := []string{"v1", "v2", "v1", "v2"}
	for i, version := range versions {
		gadget := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/" + version, "kind": "Gadget", version: int64(i)}}
		gadget.SetName("g")
		if _, err := gadgets(version).Apply(t.Context(), "g", gadget, metav1.ApplyOptions{FieldManager: "test"}); err != nil {
			t.Fatal(err)
		}
	}
	for i := range versions {
		if seen, _ := (<-watch.ResultChan()).Object.(*unstructured.Unstructured); seen == nil || seen.Object["v2"] != int64(i) {
			t.Fatalf("event %d has %v", i, seen)
		}
	}
}

func TestWatchEndsWhenAConversionFails(t *testing.T) {
	c, config := clustertest.New(t, cluster.WithWebhookHandler(http.NotFoundHandler()))
	gadgets := defineGadgets(t, c, config)
	watch, err := gadgets("v2").Watch(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer watch.Stop()
	gadget := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Gadget"}}
	gadget.SetName("g")
	if _, err := gadgets("v1").Create(t.Context(), gadget, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	const want = "conversion webhook for example.com/v1, Kind=Gadget failed: the server could not find the requested resource"
	if status, _ := (<-watch.ResultChan()).Object.(*metav1.Status); status == nil || status.Message != want {
		t.Errorf("the watch got %v, want %q", status, want)
	}
	if _, err := gadgets("v2").List(t.Context(), metav1.ListOptions{}); err == nil || apierrors.IsNotFound(err) {
		t.Errorf("the list gave %v, want the server's own error", err)
	}
}
