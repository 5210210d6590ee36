package httpapi_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/httpapi"
)

// client-go reaches the cluster without a socket.
func ExampleConfig() {
	c, err := cluster.New(cluster.WithNodes("control", "worker"))
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	client, err := kubernetes.NewForConfig(httpapi.Config(c))
	if err != nil {
		log.Fatal(err)
	}
	nodes, err := client.CoreV1().Nodes().List(context.Background(), metav1.ListOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, node := range nodes.Items {
		fmt.Println(node.Name)
	}
	// Output:
	// control
	// worker
}

func ExampleHandler() {
	c, err := cluster.New()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	response := httptest.NewRecorder()
	httpapi.Handler(c).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/readyz", nil))
	fmt.Println(response.Code, response.Body)
	// Output: 200 ok
}

// Another program, such as kubectl, would be given the listener's Kubeconfig.
func ExampleListen() {
	c, err := cluster.New(cluster.WithKubernetesVersion("1.33"))
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	listener, err := httpapi.Listen(c, 0)
	if err != nil {
		log.Fatal(err)
	}
	client, err := kubernetes.NewForConfig(listener.Config())
	if err != nil {
		log.Fatal(err)
	}
	version, err := client.Discovery().ServerVersion()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(version.Major, version.Minor)
	if err := listener.Close(); err != nil {
		log.Fatal(err)
	}
	// Output: 1 33
}
