package kubelet

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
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
	syncDelay      = time.Second
	initialBackoff = 10 * time.Second
	maxBackoff     = 5 * time.Minute
)

// The exit codes of a container that got SIGKILL, and of one that ended with its node.
const (
	exitKilled  = 128 + 9
	exitUnknown = 255
)

// Kubelets is the kubelets of all nodes. They share a queue, since each pod is reconciled by itself.
type Kubelets struct {
	Images  *images.Catalog
	Network *network.Fabric
	// Token returns the token of a pod's service account.
	Token func(pod *corev1.Pod, projection *corev1.ServiceAccountTokenProjection) string
	// Programs holds those of the images' programs that talk to the cluster, and so need to know their pod.
	Programs map[string]func(*corev1.Pod, *proc.Process) int
	// StaticPods returns the manifests that a control-plane node has on its disk, by file name.
	StaticPods func(*corev1.Node) map[string][]byte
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
	links      map[string]namespaceLinks // by namespace
	// reporting is the pod whose status is being written. That write need not queue the pod again.
	reporting types.UID
	// draft is where a status is put together. Writing it makes a copy.
	draft corev1.Pod
	replicaCache
	memory
}

// memory is what the kubelets know beyond the objects. It is saved as JSON.
type memory struct {
	Machines  map[string]*machine
	PodStates podStates `json:"Runs"`
	// Disks holds the content of the persistent volumes that are not on a node's own disk.
	Disks map[types.UID]*files.Volume
	// SecretMakers holds, by namespace, an assumed workload that has run with the right to create Secrets there.
	SecretMakers map[string]string `json:",omitempty"`
}

// Start runs the kubelets. admit is their check of a pod that arrives.
func Start(
	env *control.Env, storage *storage.Storage, fabric *network.Fabric, admit func(*corev1.Pod) (reason, message string),
) *Kubelets {
	k := &Kubelets{
		Images:     &images.Catalog{},
		Programs:   map[string]func(*corev1.Pod, *proc.Process) int{},
		Network:    fabric,
		Token:      env.API.Tokens.ForPod,
		env:        env,
		storage:    storage,
		admit:      admit,
		pods:       control.ViewOf[*corev1.Pod](env, kinds.Pod),
		nodes:      control.ViewOf[*corev1.Node](env, kinds.Node),
		services:   control.ViewOf[*corev1.Service](env, kinds.Service),
		configMaps: control.ViewOf[*corev1.ConfigMap](env, kinds.ConfigMap),
		secrets:    control.ViewOf[*corev1.Secret](env, kinds.Secret),
		links:      map[string]namespaceLinks{},
		memory:     memory{Machines: map[string]*machine{}, PodStates: podStates{}, Disks: map[types.UID]*files.Volume{}},
	}
	env.Memory["kubelets"] = &k.memory
	env.Memory["images"] = k.Images
	k.queue = env.Loop.Register("kubelet", k.reconcile)
	k.queue.Prefetch = k.prefetch
	k.pods.Observe(func(old, pod *corev1.Pod) {
		if subject := control.LastKnown(old, pod); subject.Spec.NodeName != "" && subject.UID != k.reporting {
			k.queue.Add(store.KeyOf(subject))
		}
	})
	k.watchDeferredResizes()
	k.watchConfig()
	k.watchStorage()
	return k
}

// watchConfig queues the pods that read a ConfigMap or Secret when it changes, and drops what was cached of them.
func (k *Kubelets) watchConfig() {
	readersOf := k.pods.SpecIndex(referencedConfig)
	for _, kind := range []*kinds.Kind{kinds.ConfigMap, kinds.Secret} {
		k.env.Store.Table(kind.Resource()).Observe(func(old, obj store.Object) {
			k.configCache = configCache{}
			k.enqueue(readersOf(store.KeyOf(control.LastKnown(old, obj)).String()))
		})
	}
	k.services.Observe(func(old, service *corev1.Service) {
		k.configCache = configCache{}
		k.trackLinks(old, service)
	})
}

// watchStorage queues the pods that mount a claim when it changes or is attached, and drops the content of deleted volumes.
func (k *Kubelets) watchStorage() {
	k.storage.Claims.Observe(func(old, claim *corev1.PersistentVolumeClaim) {
		k.enqueue(k.env.PodsUsing(store.KeyOf(control.LastKnown(old, claim)).String()))
	})
	k.storage.Volumes.Observe(func(old, volume *corev1.PersistentVolume) {
		if volume != nil {
			return
		}
		delete(k.Disks, old.UID)
		if folder := storage.ProvisionedFolder(old); folder != "" && old.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain {
			for _, m := range k.Machines {
				m.Disk.RemoveAll(folder)
			}
		}
	})
	k.storage.Attachments.Observe(func(old, attachment *storagev1.VolumeAttachment) {
		if old != nil {
			return
		}
		volume, ok := k.storage.Volumes.Named("", ptr.Deref(attachment.Spec.Source.PersistentVolumeName, ""))
		if !ok || volume.Spec.ClaimRef == nil {
			return
		}
		for _, pod := range k.env.PodsUsing(volume.Spec.ClaimRef.Namespace + "/" + volume.Spec.ClaimRef.Name) {
			if pod.Spec.NodeName == attachment.Spec.NodeName && !podstate.IsFinished(pod) {
				k.queue.Add(store.KeyOf(pod))
			}
		}
	})
}

func (k *Kubelets) enqueue(pods []*corev1.Pod) {
	for _, pod := range pods {
		k.queue.Add(store.KeyOf(pod))
	}
}

// reconcile admits a pod that is new to its kubelet, and syncs it. The pods of a node that is down are left as they
// are.
func (k *Kubelets) reconcile(key store.Key) (control.Result, error) {
	pod, exists := k.pods.Get(key)
	state := k.PodStates[key]
	if state != nil && (!exists || state.UID != pod.UID) { // it was force-deleted, or has finished deletion
		state.kill(exitKilled, "")
		delete(k.PodStates, key)
		state = nil
	}
	if !exists {
		return control.Result{}, nil
	}
	if up, _ := k.IsUp(pod.Spec.NodeName); !up {
		return control.Result{}, nil
	}
	if state == nil && podstate.IsFinished(pod) {
		return control.Result{}, k.finishDeletion(pod)
	}
	if state == nil {
		reason, message := k.admitPod(pod)
		if reason != "" && pod.DeletionTimestamp == nil {
			return control.Result{}, k.reject(pod, reason, message)
		}
		state = &podState{Key: key, UID: pod.UID, Admitted: k.env.Clock.Now()}
		k.PodStates[key] = state
	}
	s := k.newPodSync(pod, state)
	err := s.syncPod()
	return s.result, err
}

// reject fails a pod that was not admitted. It stays, as a real one does, until something deletes it.
func (k *Kubelets) reject(pod *corev1.Pod, reason, message string) error {
	k.env.Events.From("kubelet").On(pod.Spec.NodeName).Warning(pod, reason, message)
	rejected := *pod
	rejected.Status = corev1.PodStatus{
		Phase:              corev1.PodFailed,
		Reason:             reason,
		Message:            "Pod was rejected: " + message,
		StartTime:          ptr.To(k.env.Clock.Stamp()),
		QOSClass:           pod.Status.QOSClass,
		ObservedGeneration: pod.Generation,
	}
	return k.pods.UpdateStatus(&rejected)
}

// admitPod returns why the node cannot run a pod that has arrived, or nothing.
func (k *Kubelets) admitPod(pod *corev1.Pod) (reason, message string) {
	reason, message = admitSysctls(pod)
	if reason != "" {
		return reason, message
	}
	if system, set := pod.Labels[corev1.LabelOSStable]; set && system != string(corev1.Linux) {
		return "PodOSSelectorNodeLabelDoesNotMatch", "Failed to admit pod as the `kubernetes.io/os` label doesn't match node label"
	}
	if pod.Spec.OS != nil && pod.Spec.OS.Name != corev1.Linux {
		return "PodOSNotSupported", "Failed to admit pod as the OS field doesn't match node OS"
	}
	return k.admit(pod)
}

// finishDeletion removes a deleted pod that has nothing running, by deleting it again without a grace period.
func (k *Kubelets) finishDeletion(pod *corev1.Pod) error {
	if ptr.Deref(pod.DeletionGracePeriodSeconds, 0) == 0 {
		return nil
	}
	return k.pods.DeleteWith(pod, metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](0)})
}
