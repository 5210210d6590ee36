// Package addon is the interface between a cluster and a model, in Go, of software that people install in one.
//
// Every cluster starts every add-on, and an add-on does nothing until a pod runs one of its images, or its kinds are
// defined. So upstream's own manifests install it, and deleting them removes it.
package addon

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/api/admission"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/node/network"
)

// Addon is one model.
type Addon struct {
	// Name is the key of its memory in a saved state, so it never changes.
	Name string
	// Images can be pulled in every cluster.
	Images images.Set
	// Start sets the add-on up in one cluster. It may register reconcilers and observers with env, and record
	// assumptions in the catalog.
	Start func(env *control.Env, fabric *network.Fabric, catalog *images.Catalog) Instance
}

// Instance is an add-on in one cluster. Any part may be left out.
type Instance struct {
	// Programs are what the executables in its images do, by name.
	Programs map[string]func(*corev1.Pod, *proc.Process) int
	// Webhooks reach the admission webhooks that its pods serve.
	Webhooks []admission.WebhookCaller
	// Memory points to what it knows beyond the objects, which is saved and loaded as JSON.
	Memory any
}
