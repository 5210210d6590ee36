package httpapi_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/httpapi"
)

func TestAMappedPortReachesAPod(t *testing.T) {
	taken := must(net.Listen("tcp", "127.0.0.1:0"))
	port := taken.Addr().(*net.TCPAddr).Port
	c := must(cluster.New(cluster.WithKindConfig(fmt.Appendf(nil, `{kind: Cluster, apiVersion: kind.x-k8s.io/v1alpha4,
nodes: [{role: control-plane, extraPortMappings: [{containerPort: 80, hostPort: %d}]}]}`, port))))
	t.Cleanup(c.Close)
	if _, err := httpapi.Listen(c, 0); err == nil || !strings.Contains(err.Error(), fmt.Sprint("maps host port ", port)) {
		t.Fatalf("while the port is taken: %v", err)
	}
	_ = taken.Close()
	listener := must(httpapi.Listen(c, 0))
	t.Cleanup(func() { _ = listener.Close() })

	url := fmt.Sprint("http://127.0.0.1:", port)
	if response, err := http.Get(url); err == nil {
		_ = response.Body.Close()
		t.Fatalf("with nothing behind the port, the answer is %s", response.Status)
	}
	must(c.Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: corev1.PodSpec{
		Containers: []corev1.Container{{Name: "c", Image: "nginx", Ports: []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}}},
	}}, metav1.CreateOptions{}))
	if err := c.Settle(t.Context()); err != nil {
		t.Fatal(err)
	}
	response := must(http.Get(url))
	defer func() { _ = response.Body.Close() }()
	if body := string(must(io.ReadAll(response.Body))); !strings.Contains(body, "Welcome to nginx") {
		t.Errorf("got %s: %s", response.Status, body)
	}
}
