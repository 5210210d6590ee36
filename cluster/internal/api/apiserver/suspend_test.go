package apiserver_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/httpapi"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

// latency is how long every webhook here takes, in virtual time.
const latency = 2 * time.Second

var settings = cluster.Ref{Kind: kinds.ConfigMap.GroupVersionKind, Namespace: "default", Name: "settings"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newCluster(t *testing.T) *cluster.Cluster {
	c := must(cluster.New())
	t.Cleanup(c.Close)
	return c
}

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func label(ctx context.Context, c *cluster.Cluster, key, value string) (cluster.Object, error) {
	patch := fmt.Appendf(nil, `{"metadata": {"labels": {%q: %q}}}`, key, value)
	return c.Patch(ctx, settings, types.MergePatchType, patch, metav1.PatchOptions{})
}

// slowWebhook is a webhook in a pod of its own. It sleeps, then runs answer. It does not see the writes that answer makes.
type slowWebhook struct {
	name, resource string
	validating     bool
	answer         func(ctx context.Context, call int) (patch string)

	calls     int
	answering bool
}

func (w *slowWebhook) review(ctx context.Context, c *cluster.Cluster, request *cluster.Request) *cluster.Response {
	var review admissionv1.AdmissionReview
	if json.Unmarshal(request.Body, &review) != nil {
		return nil
	}
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	if !w.answering {
		w.calls++
		if c.Advance(ctx, latency) != nil {
			return nil
		}
		w.answering = true
		if patch := w.answer(ctx, w.calls); patch != "" {
			review.Response.Patch = []byte(patch)
			review.Response.PatchType = new(admissionv1.PatchTypeJSONPatch)
		}
		w.answering = false
	}
	return &cluster.Response{Body: must(json.Marshal(review))}
}

func (w *slowWebhook) install(t *testing.T, c *cluster.Cluster) *slowWebhook {
	err := c.DefineImage(cluster.Image{
		Name:  w.name,
		Ports: []int32{443},
		Handler: func(ctx context.Context, _ cluster.Ref, r *cluster.Request) *cluster.Response {
			return w.review(ctx, c, r)
		},
	})
	server := metav1.ObjectMeta{Namespace: "kube-public", Name: w.name, Labels: map[string]string{"app": w.name}}
	pod := &corev1.Pod{ObjectMeta: server, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: w.name}}}}
	must(c.Create(t.Context(), pod, metav1.CreateOptions{}))
	service := &corev1.Service{ObjectMeta: server, Spec: corev1.ServiceSpec{Selector: server.Labels, Ports: []corev1.ServicePort{{Port: 443}}}}
	must(c.Create(t.Context(), service, metav1.CreateOptions{}))
	if err := errors.Join(err, c.Settle(t.Context())); err != nil {
		t.Fatal(err)
	}
	hook := registrationv1.MutatingWebhook{
		Name:                    w.name + ".example.com",
		SideEffects:             new(registrationv1.SideEffectClassNone),
		AdmissionReviewVersions: []string{"v1"},
		ClientConfig:            registrationv1.WebhookClientConfig{Service: &registrationv1.ServiceReference{Namespace: server.Namespace, Name: w.name}},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{registrationv1.OperationAll},
			Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{w.resource}},
		}},
	}
	named := metav1.ObjectMeta{Name: w.name}
	var configuration cluster.Object = &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: named, Webhooks: []registrationv1.MutatingWebhook{hook},
	}
	if w.validating {
		configuration = &registrationv1.ValidatingWebhookConfiguration{
			ObjectMeta: named, Webhooks: []registrationv1.ValidatingWebhook{kinds.CommonToWebhooks(hook)},
		}
	}
	must(c.Create(t.Context(), configuration, metav1.CreateOptions{}))
	return w
}

func TestTwoWebhooksWaitAndUseTheAPI(t *testing.T) {
	c := newCluster(t)
	(&slowWebhook{name: "a", resource: "configmaps", answer: func(ctx context.Context, _ int) string {
		must(c.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "audit"}}, metav1.CreateOptions{}))
		return `[{"op": "add", "path": "/data", "value": {"by": "a"}}]`
	}}).install(t, c)
	(&slowWebhook{name: "b", resource: "configmaps", answer: func(ctx context.Context, _ int) string {
		secrets := must(c.List(ctx, kinds.Secret.GroupVersionKind, "default", metav1.ListOptions{}))
		return fmt.Sprintf(`[{"op": "add", "path": "/data/secrets", "value": "%d"}]`, len(secrets))
	}}).install(t, c)

	start := c.Now()
	request := httptest.NewRequest(http.MethodPost, "/api/v1/namespaces/default/configmaps", strings.NewReader(`{"metadata": {"name": "x"}}`))
	response := httptest.NewRecorder()
	httpapi.Handler(c).ServeHTTP(response, request)
	if want := `"data":{"by":"a","secrets":"1"}`; !strings.Contains(response.Body.String(), want) {
		t.Errorf("got %s, want %s in it", response.Body, want)
	}
	if took := c.Now().Sub(start); took != 2*latency {
		t.Errorf("the write took %v, want %v", took, 2*latency)
	}
}

func TestObjectChangesUnderASuspendedWrite(t *testing.T) {
	ctx := t.Context()
	mine := func(version string) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: settings.Name, ResourceVersion: version, Labels: map[string]string{"me": "1"}}}
	}
	for _, test := range []struct {
		name  string
		write func(c *cluster.Cluster, version string) error
		// labels are those of the object afterwards.
		labels   string
		calls    int
		conflict bool
	}{
		{name: "a patch is made again", labels: "map[me:1 other:1]", calls: 2, write: func(c *cluster.Cluster, _ string) error {
			_, err := label(ctx, c, "me", "1")
			return err
		}},
		{name: "an apply is made again", labels: "map[me:1 other:1]", calls: 2, write: func(c *cluster.Cluster, _ string) error {
			patch := `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings", "labels": {"me": "1"}}}`
			_, err := c.Patch(ctx, settings, types.ApplyPatchType, []byte(patch), metav1.PatchOptions{})
			return err
		}},
		{name: "an unconditional update is made again", labels: "map[me:1]", calls: 2, write: func(c *cluster.Cluster, _ string) error {
			_, err := c.Update(ctx, mine(""), metav1.UpdateOptions{})
			return err
		}},
		{name: "an update of a version", labels: "map[other:1]", calls: 1, conflict: true, write: func(c *cluster.Cluster, version string) error {
			_, err := c.Update(ctx, mine(version), metav1.UpdateOptions{})
			return err
		}},
		{name: "a deletion of a version", labels: "map[other:1]", calls: 1, conflict: true, write: func(c *cluster.Cluster, version string) error {
			return c.Delete(ctx, settings, *metav1.NewRVDeletionPrecondition(version))
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := newCluster(t)
			version := must(c.Create(ctx, configMap(settings.Name), metav1.CreateOptions{})).GetResourceVersion()
			webhook := (&slowWebhook{name: "a", resource: "configmaps", validating: true, answer: func(ctx context.Context, call int) string {
				if call == 1 {
					must(label(ctx, c, "other", "1"))
				}
				return ""
			}}).install(t, c)
			err := test.write(c, version)
			if apierrors.IsConflict(err) != test.conflict || err != nil && !test.conflict {
				t.Errorf("got the error %v; want a conflict: %t", err, test.conflict)
			}
			if labels := fmt.Sprint(must(c.Get(ctx, settings)).GetLabels()); labels != test.labels || webhook.calls != test.calls {
				t.Errorf("got %s after %d calls, want %s after %d", labels, webhook.calls, test.labels, test.calls)
			}
		})
	}
}

func TestWriteThatIsAlwaysOvertakenEndsInAConflict(t *testing.T) {
	c := newCluster(t)
	must(c.Create(t.Context(), configMap(settings.Name), metav1.CreateOptions{}))
	(&slowWebhook{name: "a", resource: "configmaps", answer: func(ctx context.Context, call int) string {
		must(label(ctx, c, "other", fmt.Sprint(call)))
		return ""
	}}).install(t, c)
	if _, err := label(t.Context(), c, "me", "1"); !apierrors.IsConflict(err) {
		t.Errorf("got %v, want a conflict", err)
	}
}

func TestSuspendedCreationIsCheckedAgain(t *testing.T) {
	service := func(name string) *corev1.Service {
		return &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name},
			Spec:       corev1.ServiceSpec{ClusterIP: "10.96.5.5", Ports: []corev1.ServicePort{{Port: 80}}},
		}
	}
	for want, meanwhile := range map[metav1.StatusReason]func(context.Context, *cluster.Cluster) error{
		metav1.StatusReasonAlreadyExists: func(ctx context.Context, c *cluster.Cluster) error {
			_, err := c.Create(ctx, service("web"), metav1.CreateOptions{})
			return err
		},
		metav1.StatusReasonConflict: func(ctx context.Context, c *cluster.Cluster) error {
			_, err := c.Create(ctx, service("same-address"), metav1.CreateOptions{})
			return err
		},
		metav1.StatusReasonForbidden: func(ctx context.Context, c *cluster.Cluster) error {
			return c.Delete(ctx, cluster.Ref{Kind: kinds.Namespace.GroupVersionKind, Name: "shop"}, metav1.DeleteOptions{})
		},
	} {
		c := newCluster(t)
		shop := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop", Finalizers: []string{"example.com/hold"}}}
		must(c.Create(t.Context(), shop, metav1.CreateOptions{}))
		(&slowWebhook{name: "a", resource: "services", validating: true, answer: func(ctx context.Context, _ int) string {
			if err := meanwhile(ctx, c); err != nil {
				t.Error(err)
			}
			return ""
		}}).install(t, c)
		if _, err := c.Create(t.Context(), service("web"), metav1.CreateOptions{}); apierrors.ReasonForError(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestClientThatGivesUpWritesNothing(t *testing.T) {
	c := newCluster(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	(&slowWebhook{name: "a", resource: "configmaps", answer: func(context.Context, int) string {
		cancel()
		return ""
	}}).install(t, c)
	_, err := c.Create(ctx, configMap(settings.Name), metav1.CreateOptions{})
	_, missing := c.Get(t.Context(), settings)
	if !errors.Is(err, context.Canceled) || !apierrors.IsNotFound(missing) {
		t.Errorf("the write gave %v, and reading it %v", err, missing)
	}
}

func TestControllerWaitsForAWebhook(t *testing.T) {
	c := newCluster(t)
	(&slowWebhook{name: "a", resource: "pods", answer: func(ctx context.Context, call int) string {
		must(c.Create(ctx, configMap(fmt.Sprint("seen-", call)), metav1.CreateOptions{}))
		return `[{"op": "add", "path": "/metadata/labels/injected", "value": "yes"}]`
	}}).install(t, c)
	start := c.Now()
	for _, name := range []string{"one", "two"} {
		labels := map[string]string{"app": name}
		must(c.Create(t.Context(), &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: appsv1.ReplicaSetSpec{
			Replicas: new(int32(2)),
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "nginx"}}},
			},
		}}, metav1.CreateOptions{}))
	}
	var saved bytes.Buffer
	if err := errors.Join(c.Save(&saved), c.Settle(t.Context())); err != nil {
		t.Fatal(err)
	}
	var created []time.Duration
	for _, pod := range must(c.List(t.Context(), kinds.Pod.GroupVersionKind, "default", metav1.ListOptions{LabelSelector: "injected"})) {
		if pod.(*corev1.Pod).Status.Phase == corev1.PodRunning {
			created = append(created, pod.GetCreationTimestamp().Sub(start.Truncate(time.Second)))
		}
	}
	slices.Sort(created)
	if want := []time.Duration{latency, 2 * latency, 3 * latency, 4 * latency}; !slices.Equal(created, want) {
		t.Errorf("the running pods were created after %v, want %v", created, want)
	}

	// The state was saved in the middle of the first call. The loaded cluster has no handler, so the webhook has to go.
	loaded := must(cluster.Load(&saved))
	defer loaded.Close()
	webhook := cluster.Ref{Kind: kinds.MutatingWebhookConfiguration.GroupVersionKind, Name: "a"}
	if err := errors.Join(loaded.Delete(t.Context(), webhook, metav1.DeleteOptions{}), loaded.Settle(t.Context())); err != nil {
		t.Fatal(err)
	}
	if pods := must(loaded.List(t.Context(), kinds.Pod.GroupVersionKind, "default", metav1.ListOptions{})); len(pods) != 4 {
		t.Errorf("the loaded cluster has %d pods, want 4", len(pods))
	}
}
