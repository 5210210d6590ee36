package containers

import (
	"encoding/json"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// idleCommand is a first process that has nothing left to do but sleep or serve.
type idleCommand struct {
	Args []string
	proc.Linger
}

type plainContainer Container

type savedContainer struct {
	*plainContainer
	// Root is absent while the container's files are those of its image.
	Root   *files.Volume `json:",omitempty"`
	Idle   *idleCommand  `json:",omitempty"`
	Recent proc.Recent   `json:",omitzero"`
	Heap   proc.Heap     `json:",omitzero"`
}

// MarshalJSON saves the container, apart from the place that its running programs have reached.
func (c *Container) MarshalJSON() ([]byte, error) {
	saved := savedContainer{plainContainer: (*plainContainer)(c)}
	if c.IsRunning() {
		saved.Heap = c.Machine.Heap
		if !c.Machine.IsSteady() {
			saved.Recent = c.Machine.Recent
		}
		if !c.root.IsPristine() {
			saved.Root = c.root
		}
		if saved.Idle = c.resumed; c.main.Lingering() != nil && len(c.Machine.Own()) == 1 {
			saved.Idle = &idleCommand{c.main.Args, *c.main.Lingering()}
		}
	}
	return json.Marshal(saved)
}

// UnmarshalJSON loads what MarshalJSON saved. The container is of no use until it is given to Resume.
func (c *Container) UnmarshalJSON(data []byte) error {
	saved := savedContainer{plainContainer: (*plainContainer)(c)}
	err := json.Unmarshal(data, &saved)
	c.root, c.resumed, c.recent = saved.Root, saved.Idle, saved.Recent
	c.heap = saved.Heap
	return err
}

// Resume takes in a loaded container. If it was running, an idle command goes on as if nothing had happened, and
// any other starts again from its beginning.
func (s *Sandbox) Resume(c *Container, model *images.Model) {
	c.sandbox, c.Model, c.Log.clock = s, model, s.Clock
	if c.root == nil {
		c.root = files.VolumeOf(model.Root)
	}
	if c.RanUnknown {
		c.noteUnknownProgram()
	}
	switch {
	case !c.IsRunning():
	case c.resumed != nil:
		c.boot(c.resumed.Args, true)
	default:
		c.boot(c.Args, true)
	}
}
