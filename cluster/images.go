package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/core"
	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// Image is a model of a container image, for [Cluster.DefineImage]. Only Name is required.
type Image struct {
	// Name is the image's name. Without a tag, it covers every tag. It may be a glob, whose * matches slashes too.
	Name string
	// Like names a built-in image, such as "nginx", whose files and command this one has. "scratch" has none.
	Like string
	// Command replaces the default command. Without one, the image is a server that answers with its pod's name.
	Command []string
	// Entrypoint comes before Command, or before the pod's arguments.
	Entrypoint []string
	WorkingDir string
	// Missing makes the image fail to pull.
	Missing bool
	// User is a name or a number, perhaps with a group after a colon.
	User string
	// Env holds the image's variables. Files holds contents by absolute path; one that starts with #! is executable.
	Env, Files map[string]string

	// StartupTime passes before the server listens.
	StartupTime time.Duration
	// With an ExitCode, the container ends after RunTime.
	RunTime  time.Duration
	ExitCode *int
	// Ports are where it listens. The default is the container's declared ports, or else its probed ones.
	Ports []int32
	// Paths, if there are any, are those that the server has. Any other gets 404.
	Paths []string
	// Needs lists variables and absolute paths of files, and Writes the folders that its user must be able to write.
	// Without one of them, the entrypoint logs why and exits with 1.
	Needs, Writes []string
	// MilliCPU and Memory, in bytes, are what a container uses at rest. One that is over its memory limit is killed.
	MilliCPU, Memory int64
	// Handler answers the server's requests, probes included. It may use the cluster, and wait on it with ctx.
	Handler func(ctx context.Context, pod Ref, request *Request) *Response

	// Main is the entrypoint's program, in place of that server. It returns the exit status.
	Main func(context.Context, *Process) int
	// Programs are its other programs, by name or absolute path. A nil one is starkube's own of that name, such as curl.
	Programs map[string]func(context.Context, *Process) int
}

// DefineImage adds or replaces the model of an image. Containers that are running keep the model that they have.
func (c *Cluster) DefineImage(image Image) error {
	if err := image.check(); err != nil {
		return err
	}
	return c.core().Do(func(p *core.Parts) error { return p.Kubelets.Images.Declare(image.Name, c.declaration(image)) })
}

func (image *Image) check() error {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(image.Files)), image.Paths, image.Writes) {
		if !path.IsAbs(name) {
			return fmt.Errorf("an image's files, paths and writes start with a slash, and %q does not", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(image.Files)) {
		if name == "/" || path.Clean(name) != name {
			return fmt.Errorf("%q is not the plain path of a file", name)
		}
		for folder := path.Dir(name); folder != "/"; folder = path.Dir(folder) {
			if _, isFile := image.Files[folder]; isFile {
				return fmt.Errorf("%s cannot be both a file and the folder of %s", folder, name)
			}
		}
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(image.Env)), image.Needs) {
		if !path.IsAbs(name) && (name == "" || strings.ContainsAny(name, "=/")) {
			return fmt.Errorf("%q is neither the name of a variable nor an absolute path", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(image.Programs)) {
		if name == "/" || path.Clean(name) != name || strings.Contains(name, "/") && !path.IsAbs(name) || path.Base(name)[0] == '.' {
			return fmt.Errorf("%q is neither the name of a program nor an absolute path", name)
		}
	}
	switch {
	case image.Main != nil && (image.Handler != nil || image.ExitCode != nil || image.RunTime > 0 || len(image.Paths) > 0):
		return errors.New("an image with a main function answers and ends as that does, and has no handler, paths, exit code or run time")
	case strings.HasPrefix(image.User, "-") || strings.HasPrefix(image.User, ":") || strings.ContainsAny(image.User, " \n"):
		return fmt.Errorf("a user is a name or a number that is not negative, not %q", image.User)
	case image.StartupTime < 0 || image.RunTime < 0 || image.MilliCPU < 0 || image.Memory < 0:
		return errors.New("an image's times and amounts cannot be negative")
	case image.ExitCode != nil && (*image.ExitCode < 0 || *image.ExitCode > 255):
		return fmt.Errorf("an exit code is between 0 and 255, not %d", *image.ExitCode)
	case slices.ContainsFunc(image.Ports, func(port int32) bool { return port < 1 || port > 65535 }):
		return fmt.Errorf("a port is between 1 and 65535, not as in %v", image.Ports)
	}
	return nil
}

func (image *Image) contents() images.Contents {
	contents := images.Contents{
		User:       image.User,
		Entrypoint: slices.Clone(image.Entrypoint),
		WorkingDir: image.WorkingDir,
		Files:      map[string][]byte{},
	}
	for _, name := range slices.Sorted(maps.Keys(image.Env)) {
		contents.Env = append(contents.Env, name+"="+image.Env[name])
	}
	for name, content := range image.Files {
		contents.Files[name] = []byte(content)
	}
	return contents
}

func (c *Cluster) declaration(image Image) images.Declaration {
	behaviour := images.Behaviour{
		StartupTime: image.StartupTime,
		RunTime:     image.RunTime,
		Ports:       slices.Clone(image.Ports),
		Paths:       slices.Clone(image.Paths),
		Needs:       slices.Clone(image.Needs),
		Writes:      slices.Clone(image.Writes),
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
	return images.Declaration{
		Like:      image.Like,
		Command:   slices.Clone(image.Command),
		Missing:   image.Missing,
		Behaviour: behaviour,
		Contents:  image.contents(),
		Code:      c.code(image),
	}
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
