package clustertest_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/clustertest"
	"github.com/starkube/starkube/cluster/httpapi"
)

// A program of an image scripts the replies of exec. client-go dials for exec by itself, so it needs a listener.
func ExampleNew_exec() {
	runAsTest(func(t testing.TB) {
		check := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		c, _ := clustertest.New(t)
		check(c.DefineImage(cluster.Image{Name: "example.com/db", Programs: map[string]func(context.Context, *cluster.Process) int{
			"dbctl": func(_ context.Context, p *cluster.Process) int {
				fmt.Fprint(p.Stdout, "asked for ", p.Args[1])
				fmt.Fprint(p.Stderr, "no quorum")
				return 3
			},
		}}))
		listener, err := httpapi.Listen(c, 0)
		check(err)
		t.Cleanup(func() { check(listener.Close()) })
		config := listener.Config()

		api := kubernetes.NewForConfigOrDie(config).CoreV1()
		_, err = api.Pods("default").Create(t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "db"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "db", Image: "example.com/db"}}},
		}, metav1.CreateOptions{})
		check(err)
		check(c.Settle(t.Context()))

		// This is what an operator does.
		options := &corev1.PodExecOptions{Command: []string{"dbctl", "status"}, Stdout: true, Stderr: true}
		request := api.RESTClient().Post().Namespace("default").Resource("pods").Name("db").SubResource("exec")
		executor, err := remotecommand.NewSPDYExecutor(config, "POST", request.VersionedParams(options, scheme.ParameterCodec).URL())
		check(err)
		var stdout, stderr strings.Builder
		err = executor.StreamWithContext(t.Context(), remotecommand.StreamOptions{Stdout: &stdout, Stderr: &stderr})
		fmt.Printf("%s\n%s\n%v\n", &stdout, &stderr, err)
	})
	// Output:
	// asked for status
	// no quorum
	// command terminated with exit code 3
}
