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

// creator returns a function that creates an object, and adds any error to err.
func creator(env *control.Env, err *error) func(*kinds.Kind, kinds.Object) {
	return func(kind *kinds.Kind, obj kinds.Object) {
		_, createErr := env.API.Create(kind, obj, apiserver.Options{})
		*err = errors.Join(*err, createErr)
	}
}

// InstallAPIServer gives an empty cluster what an API server creates by itself.
func InstallAPIServer(env *control.Env) (err error) {
	create := creator(env, &err)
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
	return err
}

// Install furnishes an empty cluster. The first of the nodes is a control plane.
func Install(env *control.Env, kubelets *kubelet.Kubelets, preset Preset, nodes []Node) error {
	err := InstallAPIServer(env)
	create := creator(env, &err)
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
	role, binding := dnsAccess()
	create(kinds.ClusterRole, role)
	create(kinds.ClusterRoleBinding, binding)
	create(kinds.ConfigMap, dnsConfig())
	create(kinds.Deployment, coreDNS())
	create(kinds.ConfigMap, kubeProxyConfig())
	create(kinds.DaemonSet, kubeProxy(preset, env.API.Catalog.Profile().String()))
	return err
}
