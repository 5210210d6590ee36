package cluster_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster"
)

// requireNoBug makes a cluster, runs a pod of the image shop, and accepts any orderly refusal.
func requireNoBug(t *testing.T, options ...cluster.Option) {
	c, err := cluster.New(options...)
	if err == nil {
		defer c.Close()
		spec := corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "shop"}}}
		must(c.Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "shop"}, Spec: spec}, metav1.CreateOptions{}))
		err = c.Settle(t.Context())
	}
	if err != nil && strings.Contains(err.Error(), "a bug in starkube") {
		t.Error(err)
	}
}

func FuzzKindConfig(f *testing.F) {
	f.Add(`{apiVersion: kind.x-k8s.io/v1alpha4, kind: Cluster, name: a, networking: {ipFamily: ipv4}, nodes: [
{role: control-plane, image: "kindest/node:v1.28.0", labels: {a: b}, extraPortMappings: [{containerPort: 80, hostPort: 81, protocol: TCP}],
 kubeadmConfigPatches: ["{kind: InitConfiguration, nodeRegistration: {taints: [], kubeletExtraArgs: {node-labels: 'c=d'}}}"]}, {role: worker}]}`)
	f.Fuzz(func(t *testing.T, config string) { requireNoBug(t, cluster.WithKindConfig([]byte(config))) })
}

func FuzzImageLock(f *testing.F) {
	f.Add(`{"StarkubeImages": 1, "Images": {"docker.io/library/shop": {"From": "busybox", "User": "a:b", "WorkingDir": "/w", "Command": ["/bin/x"],
"Env": ["A=b"], "Ports": [80], "Unknown": ["/opt"], "Files": {"/bin/x": {"Mode": 134218239, "Text": "y"}, "/bin/y": {"Mode": 493}}}}}`)
	f.Add(`{"StarkubeImages": 1, "Images": {"docker.io/library/shop": {"Files": {"/bin/x": {"Mode": 493}}}}}`)
	f.Fuzz(func(t *testing.T, lock string) {
		requireNoBug(t, cluster.WithWorkers(0), cluster.WithImageLock([]byte(lock)))
	})
}
