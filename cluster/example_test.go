package cluster_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster"
)

// A write runs the controllers at once. Pods take time to start, which Settle lets pass.
func Example() {
	ctx := context.Background()
	c, err := cluster.New()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	labels := map[string]string{"app": "web"}
	web := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(3)),
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "nginx", Image: "nginx:1.27"}}},
			},
		},
	}
	if _, err := c.Create(ctx, web, metav1.CreateOptions{}); err != nil {
		log.Fatal(err)
	}
	report := func() {
		obj, err := c.Get(ctx, cluster.Ref{Kind: appsv1.SchemeGroupVersion.WithKind("Deployment"), Namespace: "default", Name: "web"})
		if err != nil {
			log.Fatal(err)
		}
		status := obj.(*appsv1.Deployment).Status
		fmt.Printf("%d of %d pods are ready\n", status.ReadyReplicas, status.Replicas)
	}

	report()
	if err := c.Settle(ctx); err != nil {
		log.Fatal(err)
	}
	report()
	// Output:
	// 0 of 3 pods are ready
	// 3 of 3 pods are ready
}

// Time is virtual, so a pod that sleeps for an hour is done at once.
func ExampleCluster_Advance() {
	ctx := context.Background()
	c, err := cluster.New()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	nap := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "nap"},
		Spec: corev1.PodSpec{
			RestartPolicy: corev1.RestartPolicyNever,
			Containers:    []corev1.Container{{Name: "nap", Image: "busybox", Command: []string{"sleep", "3600"}}},
		},
	}
	if _, err := c.Create(ctx, nap, metav1.CreateOptions{}); err != nil {
		log.Fatal(err)
	}
	for range 2 {
		if err := c.Advance(ctx, 45*time.Minute); err != nil {
			log.Fatal(err)
		}
		obj, err := c.Get(ctx, cluster.Ref{Kind: corev1.SchemeGroupVersion.WithKind("Pod"), Namespace: "default", Name: "nap"})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(c.Now().Format(time.TimeOnly), obj.(*corev1.Pod).Status.Phase)
	}
	// Output:
	// 00:45:00 Running
	// 01:30:00 Succeeded
}

// A watch collects changes until they are read.
func ExampleCluster_Watch() {
	ctx := context.Background()
	c, err := cluster.New()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	configMaps := corev1.SchemeGroupVersion.WithKind("ConfigMap")
	watch, err := c.Watch(ctx, configMaps, "default", metav1.ListOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer watch.Stop()

	if _, err := c.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}}, metav1.CreateOptions{}); err != nil {
		log.Fatal(err)
	}
	if err := c.Delete(ctx, cluster.Ref{Kind: configMaps, Namespace: "default", Name: "settings"}, metav1.DeleteOptions{}); err != nil {
		log.Fatal(err)
	}

	changes, err := watch.Changes()
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range changes {
		fmt.Println(change.Type, change.Object.GetName())
	}
	// Output:
	// ADDED settings
	// DELETED settings
}

func ExampleCluster_Exec() {
	ctx := context.Background()
	c, err := cluster.New()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	web := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "nginx", Image: "nginx:1.27"}}},
	}
	if _, err := c.Create(ctx, web, metav1.CreateOptions{}); err != nil {
		log.Fatal(err)
	}
	if err := c.Settle(ctx); err != nil {
		log.Fatal(err)
	}

	status, err := c.Exec(ctx, cluster.Exec{
		Pod:     "web",
		Command: []string{"sh", "-c", "hostname; curl -s localhost | grep title"},
		Stdout:  os.Stdout,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("exit status", status)
	// Output:
	// web
	// <title>Welcome to nginx!</title>
	// exit status 0
}

// A loaded cluster has the saved one's objects and clock.
func ExampleLoad() {
	ctx := context.Background()
	c, err := cluster.New()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	if _, err := c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}, metav1.CreateOptions{}); err != nil {
		log.Fatal(err)
	}
	if err := c.Advance(ctx, time.Hour); err != nil {
		log.Fatal(err)
	}
	var state bytes.Buffer
	if err := c.Save(&state); err != nil {
		log.Fatal(err)
	}

	loaded, err := cluster.Load(&state)
	if err != nil {
		log.Fatal(err)
	}
	defer loaded.Close()
	shop, err := loaded.Get(ctx, cluster.Ref{Kind: corev1.SchemeGroupVersion.WithKind("Namespace"), Name: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(shop.GetName(), "is", loaded.Now().Sub(shop.GetCreationTimestamp().Time), "old")
	// Output: shop is 1h0m0s old
}
