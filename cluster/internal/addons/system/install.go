package system

import (
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/access"
	"github.com/starkube/starkube/cluster/internal/api/apiserver"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/controllers/apiservice"
	"github.com/starkube/starkube/cluster/internal/node/kubelet"
	"github.com/starkube/starkube/cluster/internal/node/network"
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
	create(kinds.Deployment, coreDNS())
	return err
}

func dnsLabels() map[string]string { return map[string]string{"k8s-app": "kube-dns"} }

func dnsService() *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "kube-dns", Labels: map[string]string{
			"k8s-app": "kube-dns", "kubernetes.io/cluster-service": "true", "kubernetes.io/name": "CoreDNS",
		}},
		Spec: corev1.ServiceSpec{ClusterIP: network.NameServer, Selector: dnsLabels(), Ports: []corev1.ServicePort{
			{Name: "dns", Port: 53, Protocol: corev1.ProtocolUDP}, {Name: "dns-tcp", Port: 53}, {Name: "metrics", Port: 9153},
		}},
	}
}

func coreDNS() *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "coredns", Labels: dnsLabels()},
		Spec: appsv1.DeploymentSpec{
			Replicas: ptr.To[int32](2), Selector: &metav1.LabelSelector{MatchLabels: dnsLabels()},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: dnsLabels()}, Spec: corev1.PodSpec{
				NodeSelector: map[string]string{ControlPlaneRole: ""}, PriorityClassName: "system-cluster-critical", DNSPolicy: corev1.DNSDefault,
				Tolerations:                  []corev1.Toleration{{Key: ControlPlaneRole, Effect: corev1.TaintEffectNoSchedule}},
				AutomountServiceAccountToken: ptr.To(false),
				Containers: []corev1.Container{{
					Name: "coredns", Image: "registry.k8s.io/coredns/coredns:v1.12.1",
					Ports: []corev1.ContainerPort{
						{Name: "dns", ContainerPort: 53, Protocol: corev1.ProtocolUDP}, {Name: "dns-tcp", ContainerPort: 53}, {Name: "metrics", ContainerPort: 9153},
					},
					Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
						corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("70Mi"),
					}},
				}},
			}},
		},
	}
}
