package cluster_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/starkube/starkube/cluster"
)

func TestMainCallsTheAPIAsItsPod(t *testing.T) {
	c, err := cluster.New(cluster.WithWorkers(0))
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	main := func(ctx context.Context, p *cluster.Process) int {
		client := corev1client.NewForConfigOrDie(&rest.Config{Host: "https://kubernetes.default.svc", Transport: p, QPS: -1})
		_, listErr := client.Secrets("default").List(ctx, metav1.ListOptions{})
		_, watchErr := p.Watch(ctx, corev1.SchemeGroupVersion.WithKind("Node"), "", metav1.ListOptions{})
		fmt.Fprintln(p.Stdout, p.Args[1:], listErr, watchErr)
		return 0
	}
	if err := c.DefineImage(cluster.Image{Name: "*/operator", Main: main}); err != nil {
		t.Fatal(err)
	}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "operator"},
		Spec: corev1.PodSpec{
			RestartPolicy: corev1.RestartPolicyNever,
			Containers:    []corev1.Container{{Name: "c", Image: "example.com/operator:1", Args: []string{"run"}}},
		},
	}
	if _, err := c.Create(t.Context(), pod, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	if err := c.Advance(t.Context(), time.Minute); err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	if err := c.Logs(t.Context(), "default", "operator", corev1.PodLogOptions{}, &log); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"[run]", `default:default" cannot list resource "secrets"`, `cannot watch resource "nodes"`} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %q:\n%s", want, &log)
		}
	}
}
