package core

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/cluster/internal/addons/system"
	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/profile"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/sim/dice"
)

// State is a whole cluster as plain data. Its objects and its controllers' memories are each an Encoded.
type State[Encoded any] struct {
	Now             time.Time
	ResourceVersion uint64
	Dice            *dice.Dice
	Tables          []savedTable[Encoded]
	Memory          map[string]Encoded
	Timers          []control.SavedTimer
	Preset          system.Preset `json:",omitempty"`
	Controllers     string        `json:",omitempty"`
	// Version and UsualVersion are zero in a state from before they could be chosen.
	Version, UsualVersion profile.Profile
	// Unread holds the backlog of events that nobody has read yet. Format 2 has it in Backlog.
	Unread  *Encoded       `json:",omitempty"`
	Backlog events.Backlog `json:",omitempty"`
}

type savedTable[Encoded any] struct {
	schema.GroupResource
	Objects []Encoded
}

// Save returns the cluster's state, which may be used only as long as the parts may. It calls the two functions at the
// same time: encodeObject gets what never changes, on a goroutine of its own.
func Save[Encoded any](p *Parts, encodeMemory, encodeObject func(any) (Encoded, error)) (state *State[Encoded], err error) {
	state = &State[Encoded]{
		Now:             p.Clock.Now(),
		ResourceVersion: p.Store.Version(),
		Dice:            p.Dice,
		Memory:          map[string]Encoded{},
		Timers:          p.Loop.Save(),
		Preset:          p.Preset,
		Controllers:     p.controllers,
		Version:         p.API.Catalog.Profile(),
		UsualVersion:    p.usualVersion,
	}
	backlog := p.Events.TakeBacklog()
	defer p.Events.SetBacklog(backlog)
	var contents [][]store.Item
	for _, table := range p.Store.Tables() {
		if table.Len() > 0 {
			state.Tables = append(state.Tables, savedTable[Encoded]{GroupResource: table.Resource})
			contents = append(contents, table.Items())
		}
	}
	objectsErr := make(chan error, 1)
	go func() { objectsErr <- state.addObjects(contents, backlog, encodeObject) }()
	defer func() { err = errors.Join(err, <-objectsErr) }()
	for _, name := range slices.Sorted(maps.Keys(p.Memory)) {
		state.Memory[name], err = encodeMemory(p.Memory[name])
		if err != nil {
			return state, fmt.Errorf("%s: %w", name, err)
		}
	}
	return state, nil
}

// addObjects encodes the contents of each of the state's tables, and the backlog.
func (s *State[Encoded]) addObjects(contents [][]store.Item, backlog events.Backlog, encode func(any) (Encoded, error)) error {
	for i, items := range contents {
		for _, item := range items {
			encoded, err := encode(item.Object())
			if err != nil {
				return err
			}
			s.Tables[i].Objects = append(s.Tables[i].Objects, encoded)
		}
	}
	if len(backlog) == 0 {
		return nil
	}
	unread, err := encode(backlog)
	s.Unread = &unread
	return err
}

// Load builds the cluster that a state describes. What decodeObject gives is never changed, and so may share its parts.
func Load[Encoded any](state *State[Encoded], decodeMemory, decodeObject func(Encoded, any) error, api APIHandler) (*Cluster, error) {
	c := assemble(state.Now, state.Dice.Clone(), state.ResourceVersion, api)
	return c, c.Do(func(p *Parts) error {
		p.API.Catalog.SetProfile(cmp.Or(state.Version, profile.Libraries()))
		p.usualVersion = cmp.Or(state.UsualVersion, profile.Default())
		p.Preset = state.Preset
		if err := p.chooseControllers(state.Controllers); err != nil {
			return err
		}
		for name, saved := range state.Memory {
			if p.Memory[name] == nil {
				return fmt.Errorf("it holds the memory of an unknown controller, %q", name)
			}
			if err := decodeMemory(saved, p.Memory[name]); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		for _, table := range state.Tables {
			if err := restore(p.Store.Table(table.GroupResource), table.Objects, decodeObject); err != nil {
				return fmt.Errorf("%v: %w", table.GroupResource, err)
			}
		}
		if state.Unread != nil {
			if err := decodeObject(*state.Unread, &state.Backlog); err != nil {
				return fmt.Errorf("events: %w", err)
			}
		}
		p.Events.SetBacklog(state.Backlog)
		if err := p.Loop.Load(state.Timers); err != nil {
			return err
		}
		return p.Kubelets.Resume()
	})
}

func restore[Encoded any](table *store.Table, objects []Encoded, decode func(Encoded, any) error) error {
	builtin := slices.IndexFunc(kinds.Builtin, func(kind *kinds.Kind) bool {
		return kind.Conversion == nil && kind.Resource() == table.Resource
	})
	var latest blueprint
	for _, encoded := range objects {
		var obj kinds.Object = &unstructured.Unstructured{}
		if builtin >= 0 {
			obj = kinds.Builtin[builtin].New()
		}
		if err := decode(encoded, obj); err != nil {
			return err
		}
		if pod, isPod := obj.(*corev1.Pod); isPod {
			latest.share(pod)
		}
		table.Restore(obj)
	}
	return nil
}

// blueprint is the spec that a run of loaded replicas has in common.
type blueprint struct {
	spec corev1.PodSpec
	// previous is the last of them as it was decoded. The next shares its parts, and so is quickly compared with it.
	previous corev1.Pod
}

// share gives a pod the containers and volumes of the one before it if they are replicas, and else its own.
// The scheduler and the kubelet take pods that have those in common to be alike in all else.
func (b *blueprint) share(pod *corev1.Pod) {
	previous := &b.previous
	previous.Spec.NodeName = pod.Spec.NodeName
	isReplica := pod.Namespace == previous.Namespace && len(pod.OwnerReferences) > 0 &&
		reflect.DeepEqual(pod.OwnerReferences, previous.OwnerReferences) &&
		store.SameLabels(pod, previous) && maps.Equal(pod.Annotations, previous.Annotations) &&
		reflect.DeepEqual(&pod.Spec, &previous.Spec)
	if !isReplica {
		b.spec = pod.Spec
		b.spec.Containers = slices.Clone(pod.Spec.Containers)
		b.spec.InitContainers = slices.Clone(pod.Spec.InitContainers)
		b.spec.EphemeralContainers = slices.Clone(pod.Spec.EphemeralContainers)
		b.spec.Volumes = slices.Clone(pod.Spec.Volumes)
	}
	b.previous = *pod
	b.spec.NodeName = pod.Spec.NodeName
	pod.Spec = b.spec
}
