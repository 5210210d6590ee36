package main

import (
	"bytes"
	"context"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

func envtestAssets(t testing.TB, args ...string) string {
	t.Helper()
	command := starkube(t, append([]string{"envtest"}, args...)...)
	home := t.TempDir()
	command.Env = append(command.Env, "HOME="+home, "XDG_CACHE_HOME="+home, "LocalAppData="+home)
	folder, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(folder))
}

func startEnvtest(t *testing.T, environment *envtest.Environment, args ...string) *rest.Config {
	t.Helper()
	t.Setenv("KUBEBUILDER_ASSETS", envtestAssets(t, args...))
	environment.UseExistingCluster = new(false)
	config, err := environment.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := environment.Stop(); err != nil {
			t.Error(err)
		}
	})
	return config
}

func nginxPod() *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "nginx"}}},
	}
}

func TestEnvtestIsAnAPIServerAlone(t *testing.T) {
	environment := &envtest.Environment{}
	environment.ControlPlane.GetAPIServer().Configure().Set("feature-gates", "Some=true")
	config := startEnvtest(t, environment, "--kubernetes-version", "1.31")
	var warnings bytes.Buffer
	config.WarningHandler = rest.NewWarningWriter(&warnings, rest.WarningWriterOptions{})
	client := kubernetes.NewForConfigOrDie(config)

	pod, err := client.CoreV1().Pods("default").Create(t.Context(), nginxPod(), metav1.CreateOptions{})
	if err != nil || pod.Spec.ServiceAccountName != "" {
		t.Fatalf("got %v and %v, want a pod without a service account", pod, err)
	}
	if want := "Warning: starkube ignores kube-apiserver's --feature-gates=Some=true\n"; warnings.String() != want {
		t.Errorf("got the warnings %q, want %q", warnings.String(), want)
	}
	if version, _ := client.Discovery().ServerVersion(); version.Minor != "31" {
		t.Errorf("got the version %v", version)
	}
	admin, err := environment.AddUser(envtest.User{Name: "admin", Groups: []string{"system:masters"}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	kubectl, err := admin.Kubectl()
	if err != nil {
		t.Fatal(err)
	}
	stdout, _, err := kubectl.Run("--cache-dir", t.TempDir(), "get", "nodes,pods,services,serviceaccounts,storageclasses", "-A",
		"-o", `jsonpath={range .items[*]}{.metadata.name}={.spec.clusterIP}{.spec.nodeName} {end}`)
	if got, _ := io.ReadAll(stdout); err != nil || string(got) != "web= kubernetes=10.0.0.1 " {
		t.Errorf("kubectl printed %q: %v", got, err)
	}
}

func TestEnvtestKnowsItsUsers(t *testing.T) {
	environment := &envtest.Environment{}
	config := startEnvtest(t, environment)
	jane, err := environment.AddUser(envtest.User{Name: "jane"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	accounts := kubernetes.NewForConfigOrDie(config).CoreV1().ServiceAccounts("default")
	_, _ = accounts.Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "robot"}}, metav1.CreateOptions{})
	token, err := accounts.CreateToken(t.Context(), "robot", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	withToken := func(token string) *rest.Config {
		bearer := rest.AnonymousClientConfig(config)
		bearer.BearerToken = token
		return bearer
	}
	list := func(config *rest.Config) error {
		_, err := kubernetes.NewForConfigOrDie(config).CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{})
		return err
	}
	for name, config := range map[string]*rest.Config{
		"jane":                                jane.Config(),
		"system:anonymous":                    withToken(""),
		"system:serviceaccount:default:robot": withToken(token.Status.Token),
	} {
		if err := list(config); !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), `User "`+name+`"`) {
			t.Errorf("%s got %v", name, err)
		}
	}
	stranger := rest.CopyConfig(config)
	other := startEnvtest(t, &envtest.Environment{})
	stranger.CertData, stranger.KeyData = other.CertData, other.KeyData
	for name, config := range map[string]*rest.Config{"a wrong token": withToken("x"), "another authority's certificate": stranger} {
		if err := list(config); !apierrors.IsUnauthorized(err) {
			t.Errorf("%s got %v", name, err)
		}
	}
}

func TestEnvtestWithControllers(t *testing.T) {
	t.Setenv("STARKUBE_CONTROLLERS", "all")
	pods := kubernetes.NewForConfigOrDie(startEnvtest(t, &envtest.Environment{})).CoreV1().Pods("default")
	if _, err := pods.Create(t.Context(), nginxPod(), metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	err := wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		pod, err := pods.Get(ctx, "web", metav1.GetOptions{})
		return pod.Spec.NodeName != "", err
	})
	if err != nil {
		t.Errorf("the pod was not scheduled: %v", err)
	}
}

// BenchmarkEnvtest starts and stops an environment. If KUBEBUILDER_ASSETS names the real programs, it does those too.
func BenchmarkEnvtest(b *testing.B) {
	for _, assets := range [][2]string{{"starkube", envtestAssets(b)}, {"real", os.Getenv("KUBEBUILDER_ASSETS")}} {
		b.Run(assets[0], func(b *testing.B) {
			if assets[1] == "" {
				b.Skip("KUBEBUILDER_ASSETS is not set")
			}
			b.Setenv("KUBEBUILDER_ASSETS", assets[1])
			for b.Loop() {
				environment := &envtest.Environment{UseExistingCluster: new(false)}
				if _, err := environment.Start(); err != nil {
					b.Fatal(err)
				}
				if err := environment.Stop(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
