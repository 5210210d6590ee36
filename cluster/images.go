package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/starkube/starkube/cluster/internal/core"
	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// Image is a model of a container image, for [Cluster.DefineImage]. Only Name is required.
type Image struct {
	// Name is the image's name. Without a tag, it covers every tag.
	Name string
	// Like names a built-in image, such as "nginx", whose files and command this one has.
	Like string
	// Command replaces the default command. Without one, the image is a server that answers with its pod's name.
	Command []string
	// Missing makes the image fail to pull.
	Missing bool

	// StartupTime passes before the server listens.
	StartupTime time.Duration
	// With an ExitCode, the container ends after RunTime.
	RunTime  time.Duration
	ExitCode *int
	// Ports are where it listens. The default is the container's declared ports, or else its probed ones.
	Ports []int32
	// MilliCPU and Memory, in bytes, are what a container uses at rest. One that is over its memory limit is killed.
	MilliCPU, Memory int64
	// Handler answers the server's requests, probes included. It may use the cluster, and wait on it with ctx.
	Handler func(ctx context.Context, pod Ref, request *Request) *Response
}

// DefineImage adds or replaces the model of an image. Containers that are running keep the model that they have.
func (c *Cluster) DefineImage(image Image) error {
	switch {
	case image.StartupTime < 0 || image.RunTime < 0 || image.MilliCPU < 0 || image.Memory < 0:
		return errors.New("an image's times and amounts cannot be negative")
	case image.ExitCode != nil && (*image.ExitCode < 0 || *image.ExitCode > 255):
		return fmt.Errorf("an exit code is between 0 and 255, not %d", *image.ExitCode)
	case slices.ContainsFunc(image.Ports, func(port int32) bool { return port < 1 || port > 65535 }):
		return fmt.Errorf("a port is between 1 and 65535, not as in %v", image.Ports)
	}
	behaviour := images.Behaviour{
		StartupTime: image.StartupTime,
		RunTime:     image.RunTime,
		Ports:       slices.Clone(image.Ports),
		MilliCPU:    image.MilliCPU,
		Memory:      image.Memory,
	}
	if image.ExitCode != nil || image.RunTime > 0 {
		behaviour.ExitCode = new(int)
	}
	if image.ExitCode != nil {
		*behaviour.ExitCode = *image.ExitCode
	}
	if image.Handler != nil {
		behaviour.Handler = outsideHandler(image.Handler)
	}
	return c.core().Do(func(p *core.Parts) error {
		return p.Kubelets.Images.Declare(image.Name, images.Declaration{
			Like:      image.Like,
			Command:   slices.Clone(image.Command),
			Missing:   image.Missing,
			Behaviour: behaviour,
		})
	})
}

func outsideHandler(handler func(context.Context, Ref, *Request) *Response) proc.Handler {
	return func(client *proc.Process, connection *proc.Connection, request *proc.Request) *proc.Response {
		var response *Response
		client.Task.Outside(func() {
			response = handler(client.Task.Context(context.Background()), podRef(connection.Pod),
				&Request{Method: request.Method, URL: request.URL(), Header: request.Header.Clone(), Body: request.Body})
		})
		if response == nil {
			return nil
		}
		return &proc.Response{Status: max(response.Status, http.StatusOK), Header: response.Header, Body: response.Body}
	}
}

// AssumedImages lists the images that have run without a model, in the order of their first use.
// Each was assumed to work, so results that depend on them were not simulated.
func (c *Cluster) AssumedImages() []string {
	assumed, _ := core.Get(c.core(), func(p *core.Parts) ([]string, error) {
		return slices.Clone(p.Kubelets.Images.Assumed), nil
	})
	return assumed
}
