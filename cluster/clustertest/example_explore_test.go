package clustertest_test

import (
	"context"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/clustertest"
)

// The operator gives each namespace of a team a Secret and a ConfigMap. It takes the first as proof of the second.
func ExampleExplore() {
	operator := func(ctx context.Context, config *rest.Config) error {
		clients := kubernetes.NewForConfigOrDie(config)
		ofTeams := informers.WithTweakListOptions(func(options *metav1.ListOptions) { options.LabelSelector = "team" })
		namespaces := informers.NewSharedInformerFactoryWithOptions(clients, 0, ofTeams).Core().V1().Namespaces().Informer()
		_, err := namespaces.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(obj any) {
			namespace := obj.(*corev1.Namespace).Name
			name := metav1.ObjectMeta{Name: "team"}
			_, err := clients.CoreV1().Secrets(namespace).Create(ctx, &corev1.Secret{ObjectMeta: name}, metav1.CreateOptions{})
			if err == nil {
				_, _ = clients.CoreV1().ConfigMaps(namespace).Create(ctx, &corev1.ConfigMap{ObjectMeta: name}, metav1.CreateOptions{})
			}
		}})
		if err == nil {
			namespaces.RunWithContext(ctx)
		}
		return err
	}
	addTeam := func(ctx context.Context, c *cluster.Cluster, _ *rest.Config) error {
		shop := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: map[string]string{"team": "sales"}}}
		_, err := c.Create(ctx, shop, metav1.CreateOptions{})
		return err
	}

	t := new(testing.T) // a test passes its own, whose name completes the command
	fmt.Println(clustertest.Explore(t, clustertest.Scenario{Operator: operator, Steps: []clustertest.Step{addTeam}}))
	// Output:
	// the schedule restart:1 ends differently from a clean run
	//     the operator is restarted after write 1: create secrets/team
	//     ConfigMap shop/team is missing
	//     replay: STARKUBE_FAULTS=restart:1 go test -run '^$'
}
