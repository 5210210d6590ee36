package system

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/node/kubelet"
)

// StartStaticPods keeps the mirror pods of the control plane's components on each control-plane node.
// They are there to be seen: the cluster works the same without them.
func StartStaticPods(env *control.Env, kubelets *kubelet.Kubelets) {
	kubelets.StaticPods = manifests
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
	pod := c.staticPod(node)
	pod.Name += "-" + node.Name
	pod.Annotations = map[string]string{
		corev1.MirrorPodAnnotationKey: node.Status.NodeInfo.MachineID,
		"kubernetes.io/config.source": "file",
	}
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID, Controller: new(true)}}
	pod.Spec.NodeName = node.Name
	pod.Spec.AutomountServiceAccountToken = new(false)
	pod.Spec.EnableServiceLinks = new(false)
	pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute}}
	return pod
}

// manifests returns the files of a control-plane node's static pods, by name.
func manifests(node *corev1.Node) map[string][]byte {
	byName := map[string][]byte{}
	for _, c := range components {
		byName[c.name+".yaml"], _ = yaml.Marshal(c.staticPod(node)) // a Pod always can be
	}
	return byName
}
