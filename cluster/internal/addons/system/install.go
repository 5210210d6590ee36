package system

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/access"
	"github.com/starkube/starkube/cluster/internal/api/apiserver"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/controllers/apiservice"
	"github.com/starkube/starkube/cluster/internal/node/kubelet"
)

// Install furnishes an empty cluster. The first of the nodes is a control plane.
func Install(env *control.Env, kubelets *kubelet.Kubelets, preset Preset, nodes []Node) (err error) {
	create := func(kind *kinds.Kind, obj kinds.Object) {
		_, createErr := env.API.Create(kind, obj, apiserver.Options{})
		err = errors.Join(err, createErr)
	}
	err = createEssentials(env)
	access.Install(env.Store, env.Clock, env.Dice)
	apiservice.Install(env)
	create(kinds.PriorityClass, &schedulingv1.PriorityClass{
		ObjectMeta: metav1.ObjectMeta{Name: "system-cluster-critical"}, Value: 2_000_000_000,
		Description: "Used for system critical pods that must run in the cluster, but can be moved to another node if necessary.",
	})
	create(kinds.PriorityClass, &schedulingv1.PriorityClass{
		ObjectMeta: metav1.ObjectMeta{Name: "system-node-critical"}, Value: 2_000_001_000,
		Description: "Used for system critical pods that must not be moved from their current node.",
	})
	for _, name := range []string{"controller-manager", "scheduler", "etcd-0"} {
		healthy := corev1.ComponentCondition{Type: corev1.ComponentHealthy, Status: corev1.ConditionTrue, Message: "ok"}
		create(kinds.ComponentStatus, &corev1.ComponentStatus{ObjectMeta: metav1.ObjectMeta{Name: name}, Conditions: []corev1.ComponentCondition{healthy}}) //nolint:staticcheck // still served
	}
	create(kinds.StorageClass, preset.storageClass())
	create(kinds.Service, dnsService())
	for _, node := range nodes {
		if _, err := AddNode(env, kubelets, node); err != nil {
			return err
		}
	}
	if preset == Killercoda {
		kubelets.Network.LogInTo(nodes[0].Name)
	}
	env.Loop.Drain() // pods need their namespace's service account
	create(kinds.ConfigMap, dnsConfig())
	create(kinds.Deployment, coreDNS())
	create(kinds.ConfigMap, kubeProxyConfig())
	create(kinds.DaemonSet, kubeProxy(preset, env.API.Catalog.Profile().String()))
	return err
}
