package containers

import (
	"encoding/json"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// idleCommand is a first process that has nothing left to do but sleep or serve.
type idleCommand struct {
	Args []string `pack:"shared"`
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

// Pack returns what is saved of the container: all but the place that its running programs have reached.
func (c *Container) Pack() any {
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
	return &saved
}

// Unpack loads what Pack returned. The container is of no use until it is given to Resume.
func (c *Container) Unpack(read func(any) error) error {
	saved := savedContainer{plainContainer: (*plainContainer)(c)}
	err := read(&saved)
	c.root, c.resumed, c.recent = saved.Root, saved.Idle, saved.Recent
	c.heap = saved.Heap
	return err
}

// MarshalJSON is Pack as JSON.
func (c *Container) MarshalJSON() ([]byte, error) { return json.Marshal(c.Pack()) }

// UnmarshalJSON is Unpack from JSON.
func (c *Container) UnmarshalJSON(data []byte) error {
	return c.Unpack(func(saved any) error { return json.Unmarshal(data, saved) })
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
