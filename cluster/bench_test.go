package cluster_test

import (
	"testing"
	"time"

	"github.com/starkube/starkube/cluster"
)

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		c, err := cluster.New()
		if err != nil {
			b.Fatal(err)
		}
		c.Close()
	}
}

func BenchmarkDayOfIdleProbedPods(b *testing.B) {
	for b.Loop() {
		c := newCluster(b)
		create(b, c, deployment("web", 50, "image: nginx, readinessProbe: {httpGet: {port: 80}}, livenessProbe: {tcpSocket: {port: 80}}"),
			deployment("box", 50, `image: busybox, command: [sh, -c, "touch /tmp/ok; while true; do sleep 5; done"], livenessProbe: {exec: {command: [cat, /tmp/ok]}}`))
		advance(b, c, 24*time.Hour)
		for _, pod := range pods(b, c) {
			if status := pod.Status.ContainerStatuses[0]; !status.Ready || status.RestartCount > 0 {
				b.Fatalf("%s has not stayed up", pod.Name)
			}
		}
	}
}
