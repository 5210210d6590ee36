package cluster_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster"
)

// podsPerNode is the density of Kubernetes' stated limit, 150,000 pods on 5,000 nodes.
const podsPerNode = 30

// fullCluster runs nginx on every node, in Deployments of a given size. With services, each has one.
func fullCluster(b *testing.B, nodes, replicas int, services bool) *cluster.Cluster {
	c := must(cluster.New(cluster.WithWorkers(nodes)))
	for i := range nodes * podsPerNode / replicas {
		name := fmt.Sprint("web-", i)
		if create(b, c, deployment(name, replicas, "image: 'nginx:1.27', resources: {requests: {cpu: 100m}}")); services {
			create(b, c, fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {selector: {app: %[1]s}, ports: [{port: 80}]}}`, name))
		}
	}
	if err := c.Settle(b.Context()); err != nil {
		b.Fatal(err)
	}
	ready := 0
	for _, obj := range must(c.List(b.Context(), deploymentKind, "default", metav1.ListOptions{})) {
		ready += int(obj.(*appsv1.Deployment).Status.ReadyReplicas)
	}
	if ready != nodes*podsPerNode {
		b.Fatalf("%d pods are ready", ready)
	}
	return c
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkScale takes a cluster from nothing to all pods ready. Of each pair, the second is ten times the first.
func BenchmarkScale(b *testing.B) {
	for _, shape := range []string{"one", "many"} {
		for _, nodes := range []int{500, 5000} {
			b.Run(fmt.Sprintf("%s/%d", shape, nodes), func(b *testing.B) {
				replicas := nodes * podsPerNode
				if shape == "many" {
					replicas = 10 * podsPerNode
				}
				for b.Loop() {
					c := fullCluster(b, nodes, replicas, shape == "many")
					b.StopTimer()
					b.ReportMetric(liveHeap()/(1<<20), "MiB-live")
					c.Close()
					b.StartTimer()
				}
			})
		}
	}
}

// BenchmarkServices brings up 150,000 pods in one Deployment and in many with Services by turns, so that a busy machine
// slows both alike.
func BenchmarkServices(b *testing.B) {
	const nodes = 5000
	timed := func(replicas int, services bool) time.Duration {
		runtime.GC()
		start := time.Now()
		defer fullCluster(b, nodes, replicas, services).Close()
		return time.Since(start)
	}
	timed(nodes*podsPerNode, false) // only the first has to get its memory from the system
	var one, many time.Duration
	for b.Loop() {
		one += timed(nodes*podsPerNode, false)
		many += timed(10*podsPerNode, true)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(many.Seconds()/one.Seconds(), "many/one")
}

// BenchmarkWrite times single writes, with all that controllers do about them at once, in an empty and a full cluster.
func BenchmarkWrite(b *testing.B) {
	for _, nodes := range []int{0, 5000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			var c *cluster.Cluster
			if nodes == 0 {
				c = must(cluster.New())
				create(b, c, deployment("web", 1, "image: 'nginx:1.27'"))
				_ = c.Settle(b.Context())
			} else {
				c = fullCluster(b, nodes, nodes*podsPerNode, false)
			}
			defer c.Close()
			serial, replica := 0, cluster.Ref{Kind: podKind, Namespace: "default", Name: pods(b, c)[0].Name}
			name := func() metav1.ObjectMeta { serial++; return metav1.ObjectMeta{Name: fmt.Sprint("probe-", serial)} }
			createAndDelete := func(b *testing.B, kind schema.GroupVersionKind, obj cluster.Object) {
				must(c.Create(b.Context(), obj, metav1.CreateOptions{}))
				if err := c.Delete(b.Context(), cluster.Ref{Kind: kind, Namespace: "default", Name: obj.GetName()}, *metav1.NewDeleteOptions(0)); err != nil {
					b.Fatal(err)
				}
			}
			b.Run("create and delete a ConfigMap", func(b *testing.B) {
				for b.Loop() {
					createAndDelete(b, corev1.SchemeGroupVersion.WithKind("ConfigMap"), &corev1.ConfigMap{ObjectMeta: name()})
				}
			})
			b.Run("label a replica", func(b *testing.B) {
				for b.Loop() {
					must(c.Patch(b.Context(), replica, types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{"n":%q}}}`, name().Name), metav1.PatchOptions{}))
				}
			})
			b.Run("create and delete a pod", func(b *testing.B) {
				for b.Loop() {
					createAndDelete(b, podKind, &corev1.Pod{ObjectMeta: name(), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "nginx:1.27"}}}})
				}
			})
		})
	}
}
