package httpapi_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/httpapi"
)

// clusterWithBot has a service account "bot" that may use some verbs on ConfigMaps.
func clusterWithBot(t *testing.T, verbs ...string) *cluster.Cluster {
	c, err := cluster.New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	bot := metav1.ObjectMeta{Name: "bot"}
	for _, obj := range []cluster.Object{
		&corev1.ServiceAccount{ObjectMeta: bot},
		&rbacv1.Role{ObjectMeta: bot, Rules: []rbacv1.PolicyRule{{Verbs: verbs, APIGroups: []string{""}, Resources: []string{"configmaps"}}}},
		&rbacv1.RoleBinding{ObjectMeta: bot, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "bot"}, Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: "bot"}}},
	} {
		if _, err := c.Create(t.Context(), obj, metav1.CreateOptions{}); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

func botToken(t *testing.T, administrator *rest.Config) string {
	issued, err := typedcorev1.NewForConfigOrDie(administrator).ServiceAccounts("default").
		CreateToken(t.Context(), "bot", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return issued.Status.Token
}

func clientWithToken(config *rest.Config, token string) *typedcorev1.CoreV1Client {
	config.BearerToken = token
	return typedcorev1.NewForConfigOrDie(config)
}

func TestSocketTakesOnlyTokensThatTheSeedDoesNotGiveAway(t *testing.T) {
	c := clusterWithBot(t, "list")
	predictable := botToken(t, httpapi.Config(c))
	listener, err := httpapi.Listen(c, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close() //nolint:errcheck // nothing is written
	list := func(config *rest.Config, token, namespace string) metav1.StatusReason {
		_, err := clientWithToken(config, token).ConfigMaps(namespace).List(t.Context(), metav1.ListOptions{})
		if err == nil {
			return "OK"
		}
		return apierrors.ReasonForError(err)
	}
	secret := botToken(t, listener.Config())
	for _, test := range []struct {
		name      string
		got, want metav1.StatusReason
	}{
		{"a token issued while serving", list(listener.Config(), secret, "default"), "OK"},
		{"the same, in another namespace", list(listener.Config(), secret, "kube-system"), metav1.StatusReasonForbidden},
		{"the same, cut short", list(listener.Config(), secret[:len(secret)-1], "default"), metav1.StatusReasonUnauthorized},
		{"no token", list(listener.Config(), "", "default"), metav1.StatusReasonUnauthorized},
		{"an earlier token", list(listener.Config(), predictable, "default"), metav1.StatusReasonUnauthorized},
		{"an earlier token, in process", list(httpapi.Config(c), predictable, "default"), "OK"},
	} {
		if test.got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, test.got, test.want)
		}
	}
}

func TestTokenExpiresOnTheVirtualClock(t *testing.T) {
	c := clusterWithBot(t, "list")
	configMaps := clientWithToken(httpapi.Config(c), botToken(t, httpapi.Config(c))).ConfigMaps("default")
	for _, expired := range []bool{false, true} {
		if err := c.Advance(t.Context(), 40*time.Minute); err != nil {
			t.Fatal(err)
		}
		if _, err := configMaps.List(t.Context(), metav1.ListOptions{}); apierrors.IsUnauthorized(err) != expired {
			t.Errorf("at %v: got %v", c.Now(), err)
		}
	}
}

func TestOtherVerbsDoNotServeToCreate(t *testing.T) {
	c := clusterWithBot(t, "watch", "patch")
	client := clientWithToken(httpapi.Config(c), botToken(t, httpapi.Config(c)))
	manifest := []byte(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "new"}}`)
	_, err := client.ConfigMaps("default").Patch(t.Context(), "new", types.ApplyPatchType, manifest, metav1.PatchOptions{FieldManager: "bot"})
	if !apierrors.IsForbidden(err) {
		t.Errorf("applying a new object: got %v, want Forbidden", err)
	}
	err = client.RESTClient().Verb(http.MethodPost).AbsPath("/api/v1/watch/namespaces/default/configmaps").Body(manifest).Do(t.Context()).Error()
	if !apierrors.IsNotFound(err) {
		t.Errorf("posting to the watch path: got %v, want NotFound", err)
	}
}

func TestTheHandlerTakesACallerWithoutATokenForTheAdministrator(t *testing.T) {
	handler := httpapi.Handler(inProcess(t).cluster)
	for header, want := range map[string]int{"": http.StatusOK, "Bearer forged": http.StatusUnauthorized} {
		request, recorder := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/api/v1/secrets", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", header)
		if handler.ServeHTTP(recorder, request); recorder.Code != want {
			t.Errorf("with %q, got %d: %s", header, recorder.Code, recorder.Body)
		}
	}
}
