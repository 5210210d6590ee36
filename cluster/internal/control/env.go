package control

import (
	"github.com/starkube/starkube/cluster/internal/apiserver"
	"github.com/starkube/starkube/cluster/internal/clock"
	"github.com/starkube/starkube/cluster/internal/dice"
	"github.com/starkube/starkube/cluster/internal/events"
	"github.com/starkube/starkube/cluster/internal/store"
	"github.com/starkube/starkube/cluster/internal/task"
)

// Env is the cluster as a controller sees it. It reads Store, and writes through API.
type Env struct {
	Store  *store.Store
	API    *apiserver.Server
	Clock  *clock.Clock
	Dice   *dice.Dice
	Events *events.Recorder
	Loop   *Loop
	Tasks  *task.Scheduler

	// Memory holds, by name, pointers to whatever controllers know that is not in an object. Each is saved and
	// loaded as JSON, before the objects. What can be derived from objects is rebuilt by observers instead.
	Memory map[string]any
}
