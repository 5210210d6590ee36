package kubelet

import (
	"encoding/json"
	"maps"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/guest/containers"
	"github.com/starkube/starkube/cluster/internal/node/network"
)

// podRun is what a kubelet knows of a pod beyond its object.
type podRun struct {
	Key      store.Key
	UID      types.UID
	Admitted time.Time
	// SandboxAt is when the pod's network will be set up, once its volumes are.
	SandboxAt     time.Time `json:",omitzero"`
	SetUpFailures int       `json:",omitempty"`
	// Address is valid from then on.
	Address netip.Addr
	Volumes []*mountedVolume
	Slots   []*slot
	// Ending is when the pod began to stop for good, and Ended when its last container had.
	Ending, Ended time.Time `json:",omitzero"`
	// Overdue says that it was for activeDeadlineSeconds.
	Overdue bool `json:",omitempty"`
	// Interrupted says that the node went down, and the sandbox with it.
	Interrupted bool `json:",omitempty"`

	kubelets *Kubelets
	// latest is the pod as the kubelet last saw it.
	latest  *corev1.Pod
	sandbox *containers.Sandbox
	host    *network.Host
	// changes counts the writes to files and the changes of listeners, which are what can alter a probe's answer.
	changes uint64
}

// runs is saved as a list.
type runs map[store.Key]*podRun

func (r runs) sorted() []*podRun {
	return slices.SortedFunc(maps.Values(r), func(a, b *podRun) int { return store.CompareKeys(a.Key, b.Key) })
}

func (r runs) MarshalJSON() ([]byte, error) { return json.Marshal(r.sorted()) }

func (r runs) UnmarshalJSON(data []byte) error {
	var list []*podRun
	err := json.Unmarshal(data, &list)
	for _, run := range list {
		r[run.Key] = run
	}
	return err
}

func (k *Kubelets) runOf(pod *corev1.Pod) *podRun {
	if run := k.Runs[store.KeyOf(pod)]; run != nil && run.UID == pod.UID {
		return run
	}
	return nil
}

func (r *podRun) slot(name string) *slot {
	for _, s := range r.Slots {
		if s.For == name {
			return s
		}
	}
	r.Slots = append(r.Slots, &slot{For: name})
	return r.Slots[len(r.Slots)-1]
}

func (r *podRun) volume(name string) *mountedVolume {
	for _, v := range r.Volumes {
		if v.Name == name {
			return v
		}
	}
	return nil
}

// halt kills the pod's containers, and gives up its address.
func (r *podRun) halt(code int, reason string) {
	for _, s := range r.Slots {
		if s.Current.IsRunning() {
			s.Current.End(code, reason, "")
		}
	}
	if r.host != nil {
		r.sandbox.Close()
		r.host.Remove()
		r.host = nil
	}
}
