package proc

import (
	"encoding/json"
	"maps"
)

// Heap is what a machine's servers hold in memory. It is saved with the cluster, and lost with the process.
type Heap struct {
	live   map[string]any
	loaded map[string]json.RawMessage
}

// Keep has a value saved for as long as the process lives. In a cluster that was just loaded, it first restores the value.
func (p *Process) Keep(name string, pointer any) (restored bool) {
	heap := &p.Machine.Heap
	if saved, found := heap.loaded[name]; found {
		restored = json.Unmarshal(saved, pointer) == nil
		delete(heap.loaded, name)
	}
	if heap.live == nil {
		heap.live = map[string]any{}
	}
	heap.live[name] = pointer
	p.AtExit(func() { delete(heap.live, name) })
	return restored
}

// IsZero reports whether there is nothing to save.
func (h Heap) IsZero() bool { return len(h.live)+len(h.loaded) == 0 }

// MarshalJSON saves the values, with those that were loaded and have not been asked for yet.
func (h Heap) MarshalJSON() ([]byte, error) {
	all := map[string]any{}
	for name, saved := range h.loaded {
		all[name] = saved
	}
	maps.Copy(all, h.live)
	return json.Marshal(all)
}

// UnmarshalJSON holds the values until Keep asks for them.
func (h *Heap) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &h.loaded) }
