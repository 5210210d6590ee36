package clustertest_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/starkube/starkube/cluster/clustertest"
)

// The function is the body of a test. Unlike under envtest, its pod is scheduled and runs.
func ExampleNew() {
	runAsTest(func(t testing.TB) {
		c, config := clustertest.New(t)
		pods := kubernetes.NewForConfigOrDie(config).CoreV1().Pods("default")

		web := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "web"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "nginx", Image: "nginx:1.27"}}},
		}
		if _, err := pods.Create(t.Context(), web, metav1.CreateOptions{}); err != nil {
			t.Fatal(err)
		}
		if err := c.Settle(t.Context()); err != nil {
			t.Fatal(err)
		}
		web, err := pods.Get(t.Context(), "web", metav1.GetOptions{})
		if err != nil {
			t.Fatal(err)
		}
		fmt.Println(web.Status.Phase)
	})
	// Output: Running
}

// exampleTest stands in for the *testing.T that an example does not get.
type exampleTest struct {
	testing.TB
	cleanups []func()
}

func (*exampleTest) Helper()                  {}
func (*exampleTest) Context() context.Context { return context.Background() }
func (*exampleTest) Fatal(args ...any)        { log.Fatal(args...) }
func (t *exampleTest) Cleanup(cleanup func()) { t.cleanups = append(t.cleanups, cleanup) }

func runAsTest(body func(testing.TB)) {
	t := &exampleTest{}
	body(t)
	for _, cleanup := range t.cleanups {
		cleanup()
	}
}
