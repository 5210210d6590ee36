// Package kubelet runs the pods that are bound to simulated nodes, and reports their status.
package kubelet

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/storage"
	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/node/network"
	"github.com/starkube/starkube/internal/podstate"
)

// The pace of a kubelet, close to that of kind's. Together they have an ordinary pod running within three seconds.
const (
	tick = 100 * time.Millisecond
	// reportDelay passes before a started container shows, so one that exits at once never looks ready.
	reportDelay = tick
	// syncDelay passes before the kubelet acts on a failure that it has reported.
	syncDelay    = time.Second
	firstBackoff = 10 * time.Second
	maxBackoff   = 5 * time.Minute
)

// Kubelets is the kubelets of all nodes. They share a queue, since each pod is reconciled by itself.
type Kubelets struct {
	Images  *images.Catalog
	Network *network.Fabric
	// Token returns the token of a pod's service account.
	Token func(pod *corev1.Pod, projection *corev1.ServiceAccountTokenProjection) string
	// Programs holds those of the images' programs that talk to the cluster, and so need to know their pod.
	Programs map[string]func(*corev1.Pod, *proc.Process) int
	// UsageChanged, if set, is told of a pod whose use of CPU or memory is changing.
	UsageChanged func(pod store.Key)

	env        *control.Env
	storage    *storage.Storage
	admit      func(*corev1.Pod) (reason, message string)
	queue      *control.Queue
	pods       control.View[*corev1.Pod]
	nodes      control.View[*corev1.Node]
	services   control.View[*corev1.Service]
	configMaps control.View[*corev1.ConfigMap]
	secrets    control.View[*corev1.Secret]
	// reporting is the pod whose status is being written, which is no news to the kubelet.
	reporting types.UID
	// draft is where a status is put together. Writing it makes a copy.
	draft corev1.Pod
	shared
	memory
}

type memory struct {
	Machines map[string]*machine
	Runs     runs
	// Disks holds the content of the persistent volumes that are not on a node's own disk.
	Disks map[types.UID]*files.Volume
}

// Start runs the kubelets. admit is their check of a pod that arrives.
func Start(env *control.Env, storage *storage.Storage, fabric *network.Fabric, admit func(*corev1.Pod) (reason, message string)) *Kubelets {
	k := &Kubelets{
		Images: &images.Catalog{}, Programs: map[string]func(*corev1.Pod, *proc.Process) int{}, Network: fabric, Token: env.API.Tokens.ForPod, env: env, storage: storage, admit: admit,
		pods: control.ViewOf[*corev1.Pod](env, kinds.Pod), nodes: control.ViewOf[*corev1.Node](env, kinds.Node),
		services:   control.ViewOf[*corev1.Service](env, kinds.Service),
		configMaps: control.ViewOf[*corev1.ConfigMap](env, kinds.ConfigMap), secrets: control.ViewOf[*corev1.Secret](env, kinds.Secret),
		memory: memory{Machines: map[string]*machine{}, Runs: runs{}, Disks: map[types.UID]*files.Volume{}},
	}
	env.Memory["kubelets"], env.Memory["images"] = &k.memory, k.Images
	k.queue = env.Loop.Register("kubelet", k.reconcile)
	k.pods.Observe(func(old, pod *corev1.Pod) {
		if subject := control.LastKnown(old, pod); subject.Spec.NodeName != "" && subject.UID != k.reporting {
			k.queue.Add(store.KeyOf(subject))
		}
	})
	k.followResizes()
	readersOf := k.pods.SpecIndex(configurationOf)
	for _, kind := range []*kinds.Kind{kinds.ConfigMap, kinds.Secret} {
		env.Store.Table(kind.Resource()).Observe(func(old, obj store.Object) {
			k.resolved = resolved{}
			k.wake(readersOf(store.KeyOf(control.LastKnown(old, obj)).String()))
		})
	}
	k.services.Table.Observe(func(_, _ store.Object) { k.resolved = resolved{} })
	storage.Claims.Observe(func(old, claim *corev1.PersistentVolumeClaim) {
		k.wake(env.PodsUsing(store.KeyOf(control.LastKnown(old, claim)).String()))
	})
	storage.Volumes.Observe(func(old, volume *corev1.PersistentVolume) {
		if volume == nil {
			delete(k.Disks, old.UID)
		}
	})
	return k
}

func (k *Kubelets) wake(pods []*corev1.Pod) {
	for _, pod := range pods {
		k.queue.Add(store.KeyOf(pod))
	}
}

func (k *Kubelets) reconcile(key store.Key) (control.Result, error) {
	pod, exists := k.pods.Get(key)
	run := k.Runs[key]
	if run != nil && (!exists || run.UID != pod.UID) {
		run.halt(137, "")
		delete(k.Runs, key)
		run = nil
	}
	if !exists || k.Machines[pod.Spec.NodeName] == nil || k.Machines[pod.Spec.NodeName].Down {
		return control.Result{}, nil
	}
	if run == nil && podstate.IsFinished(pod) {
		return control.Result{}, k.release(pod)
	}
	if run == nil {
		reason, message := admitSysctls(pod)
		if reason == "" {
			reason, message = k.admit(pod)
		}
		if reason != "" && pod.DeletionTimestamp == nil {
			return control.Result{}, k.reject(pod, reason, message)
		}
		run = &podRun{Key: key, UID: pod.UID, Admitted: k.env.Clock.Now()}
		k.Runs[key] = run
	}
	s := k.newSync(pod, run)
	err := s.advance()
	return s.again, err
}

func (k *Kubelets) reject(pod *corev1.Pod, reason, message string) error {
	k.env.Events.From("kubelet").On(pod.Spec.NodeName).Warning(pod, reason, message)
	rejected := *pod
	rejected.Status = corev1.PodStatus{
		Phase: corev1.PodFailed, Reason: reason, Message: "Pod was rejected: " + message,
		StartTime: ptr.To(k.env.Clock.Stamp()), QOSClass: pod.Status.QOSClass, ObservedGeneration: pod.Generation,
	}
	return k.pods.UpdateStatus(&rejected)
}

// release removes a deleted pod that has nothing running.
func (k *Kubelets) release(pod *corev1.Pod) error {
	if ptr.Deref(pod.DeletionGracePeriodSeconds, 0) == 0 {
		return nil
	}
	return k.pods.DeleteWith(pod, metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](0)})
}
