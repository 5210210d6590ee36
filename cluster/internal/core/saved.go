package core

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/cluster/internal/addons/system"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/profile"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/sim/dice"
)

// State is a whole cluster as plain data.
type State struct {
	Now             time.Time
	ResourceVersion uint64
	Dice            *dice.Dice
	Tables          []savedTable
	Memory          map[string]json.RawMessage
	Timers          []control.SavedTimer
	Preset          system.Preset `json:",omitempty"`
	Controllers     string        `json:",omitempty"`
	// Version and UsualVersion are zero in a state from before they could be chosen.
	Version, UsualVersion profile.Profile
}

type savedTable struct {
	schema.GroupResource
	Objects []json.RawMessage
}

// Save returns the cluster's state, which shares nothing with it.
func (p *Parts) Save() (*State, error) {
	p.Events.CatchUp()
	state := &State{
		Now: p.Clock.Now(), ResourceVersion: p.Store.Version(), Dice: p.Dice.Clone(), Memory: map[string]json.RawMessage{}, Timers: p.Loop.Save(),
		Version: p.API.Catalog.Profile(), UsualVersion: p.usualVersion, Preset: p.Preset, Controllers: p.controllers,
	}
	var err error
	for name, memory := range p.Memory {
		if state.Memory[name], err = json.Marshal(memory); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, table := range p.Store.Tables() {
		saved := savedTable{GroupResource: table.Resource, Objects: make([]json.RawMessage, table.Len())}
		for i, obj := range table.List("") {
			if saved.Objects[i], err = json.Marshal(obj); err != nil {
				return nil, err
			}
		}
		if table.Len() > 0 {
			state.Tables = append(state.Tables, saved)
		}
	}
	return state, nil
}

// Load builds the cluster that a state describes.
func Load(state *State, api APIHandler) (*Cluster, error) {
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
			if err := json.Unmarshal(saved, p.Memory[name]); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		for _, table := range state.Tables {
			if err := restore(p.Store.Table(table.GroupResource), table.Objects); err != nil {
				return fmt.Errorf("%v: %w", table.GroupResource, err)
			}
		}
		if err := p.Loop.Load(state.Timers); err != nil {
			return err
		}
		return p.Kubelets.Resume()
	})
}

func restore(table *store.Table, objects []json.RawMessage) error {
	builtin := slices.IndexFunc(kinds.Builtin, func(kind *kinds.Kind) bool { return kind.Conversion == nil && kind.Resource() == table.Resource })
	for _, data := range objects {
		var obj kinds.Object = &unstructured.Unstructured{}
		if builtin >= 0 {
			obj = kinds.Builtin[builtin].New()
		}
		if err := json.Unmarshal(data, obj); err != nil {
			return err
		}
		table.Restore(obj)
	}
	return nil
}
