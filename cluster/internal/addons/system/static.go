package system

import (
	"cmp"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/node/kubelet"
)

// component is a part of the control plane. Without a tag of its own, it has the node's version.
type component struct{ name, tag, cpu string }

var components = []component{
	{name: "etcd", tag: "3.6.4-0", cpu: "100m"},
	{name: "kube-apiserver", cpu: "250m"},
	{name: "kube-controller-manager", cpu: "200m"},
	{name: "kube-scheduler", cpu: "100m"},
}

// StartStaticPods keeps the mirror pods of the control plane's components on each control-plane node.
// They are there to be seen: the cluster works the same without them.
func StartStaticPods(env *control.Env, kubelets *kubelet.Kubelets) {
	nodes, pods := control.ViewOf[*corev1.Node](env, kinds.Node), control.ViewOf[*corev1.Pod](env, kinds.Pod)
	queue := env.Loop.Register("static-pods", func(key store.Key) (_ control.Result, err error) {
		node, exists := nodes.Get(key)
		if !exists || !kubelets.IsControlPlane(node.Name) {
			return control.Result{}, nil
		}
		for _, c := range components {
			if _, exists := pods.Named(metav1.NamespaceSystem, c.name+"-"+node.Name); !exists {
				_, createErr := pods.Create(c.mirrorPod(node))
				err = errors.Join(err, createErr)
			}
		}
		return control.Result{}, err
	})
	nodes.Observe(func(old, node *corev1.Node) {
		if old == nil {
			queue.Add(store.KeyOf(node))
		}
	})
	pods.Observe(func(old, pod *corev1.Pod) {
		if pod == nil && old.Annotations[corev1.MirrorPodAnnotationKey] != "" {
			queue.Add(store.Key{Name: old.Spec.NodeName})
		}
	})
}

func (c component) mirrorPod(node *corev1.Node) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: metav1.NamespaceSystem, Name: c.name + "-" + node.Name,
			Labels:          map[string]string{"component": c.name, "tier": "control-plane"},
			Annotations:     map[string]string{corev1.MirrorPodAnnotationKey: node.Status.NodeInfo.MachineID, "kubernetes.io/config.source": "file"},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID, Controller: ptr.To(true)}},
		},
		Spec: corev1.PodSpec{
			NodeName: node.Name, HostNetwork: true, PriorityClassName: "system-node-critical", AutomountServiceAccountToken: ptr.To(false),
			EnableServiceLinks: ptr.To(false),
			Tolerations:        []corev1.Toleration{{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute}},
			Containers: []corev1.Container{{
				Name: c.name, Image: "registry.k8s.io/" + c.name + ":" + cmp.Or(c.tag, node.Status.NodeInfo.KubeletVersion),
				Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(c.cpu)}},
			}},
		},
	}
}
