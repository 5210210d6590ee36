// Package images holds the models that stand in for container images: a default command, a user, and files.
package images

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/distribution/reference"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/sim/memo"
	"github.com/starkube/starkube/cluster/internal/sim/task"
	"github.com/starkube/starkube/internal/imagefacts"
)

// Model is what a container gets from its image.
type Model struct {
	Entrypoint, Command []string
	Env                 []string
	WorkingDir          string
	// User is a name or a number; empty means root.
	User   string
	Flavor proc.Flavor
	// Root holds the image's files, frozen.
	Root *files.Node
	Size int64

	// Assumed says that nothing is known of the image. It stands in for any program that it is asked to run.
	Assumed bool
	// IsComponent marks a part of the cluster itself, whose work the simulator does.
	IsComponent bool
	// HasMain says that a function stands for the entrypoint.
	HasMain bool
	// HasUsersHandler says that Handler is a function which a saved state will lack.
	HasUsersHandler bool
	// Program returns the function that an executable stands for, or nil if it is one of the built-in programs.
	Program func(name string) proc.Program
	// IsRead says that the files are from an archive, a Dockerfile or a lock file, apart from UnknownPaths.
	IsRead       bool
	UnknownPaths []string
	// Exposed is where the image says that it listens.
	Exposed []int32
	Behaviour
}

// Behaviour is what the stand-in for an unknown program does.
type Behaviour struct {
	// StartupTime passes before it listens.
	StartupTime time.Duration `json:",omitempty"`
	// With an ExitCode it ends after RunTime. Without one it serves until it is stopped.
	RunTime  time.Duration `json:",omitempty"`
	ExitCode *int          `json:",omitempty"`
	Ports    []int32       `json:",omitempty"`
	// Paths, if there are any, are the only ones that it serves.
	Paths []string `json:",omitempty"`
	// Needs lists the variables and files, and Writes the writable folders, without which it exits with 1.
	Needs, Writes []string `json:",omitempty"`
	// MilliCPU and Memory are what a container uses at rest.
	MilliCPU, Memory int64 `json:",omitempty"`
	// Handler answers requests in place of the default, which gives the pod's name. It is not saved.
	Handler proc.Handler `json:"-"`
}

// Declaration is what a user has said about an image.
type Declaration struct {
	Like    string   `json:",omitempty"`
	Command []string `json:",omitempty"`
	Missing bool     `json:",omitempty"`
	Contents
	Code
	Behaviour
}

// Catalog is the registry of one cluster. Its exported fields but API are its whole state.
type Catalog struct {
	// Declared is keyed by a full name, which without a tag covers every tag, or by a glob.
	Declared map[string]Declaration
	// Library holds the declarations that have been taken from the library, under the name that it was asked for.
	Library map[string]map[string]Declaration `json:",omitempty"`
	// Read holds the facts of real images, under the same kind of keys.
	Read map[string]*imagefacts.Facts `json:",omitempty"`
	// Unpublished holds the full names of the images that have been loaded onto nodes, and are in no registry.
	Unpublished map[string]bool `json:",omitempty"`
	// Assumed lists the images that have run without a model, in order of first use.
	Assumed []string
	// Assumptions is all that has been taken on trust, oldest first. Assume adds to it.
	Assumptions []Assumption `json:",omitempty"`
	// Strict refuses to assume.
	Strict bool
	// API answers the requests that reach the API server's image.
	API proc.Handler `json:"-"`

	// recorded counts Assumptions: each by itself, and under its object alone.
	recorded map[Assumption]int

	// Tools are the programs that have been added to the built-in ones.
	Tools map[string]proc.Program `json:"-"`

	find  Finder
	asked map[string]bool
	// defined is broadcast when a declaration has been added.
	defined task.Signal

	added      []builtin
	references memo.Cache[string, Reference]
	// models and pulled are keyed by full names.
	models, pulled memo.Cache[string, *Model]
}

// Reference is a parsed image name.
type Reference struct {
	// Repository is the full name without a tag, and Full the one that a runtime reports.
	Repository, Tag, Full string
	// Familiar is the name as people write it.
	Familiar string
	// ID is the digest as a runtime reports it.
	ID string
}

// Parse reads an image's name as a container runtime does.
func Parse(image string) (Reference, error) {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return Reference{}, err
	}
	ref := Reference{Repository: named.Name(), Full: reference.TagNameOnly(named).String(), Familiar: reference.FamiliarString(named)}
	if tagged, ok := named.(reference.Tagged); ok {
		ref.Tag = tagged.Tag()
	}
	ref.ID = fmt.Sprintf("%s@sha256:%x", ref.Repository, sha256.Sum256([]byte(ref.Full)))
	return ref, nil
}

// Parse is the function of that name, with a memory.
func (c *Catalog) Parse(image string) (ref Reference, err error) {
	ref, known := c.references.Peek(image)
	if !known {
		if ref, err = Parse(image); err == nil {
			c.references.Put(image, ref)
		}
	}
	return ref, err
}

// Declare adds or replaces a declaration.
func (c *Catalog) Declare(image string, declaration Declaration) error {
	key, err := declarationKey(image)
	if err != nil {
		return err
	}
	if declaration.Like != "" && declaration.Like != likeNothing {
		if like, err := Parse(declaration.Like); err != nil || c.builtinFor(like) == nil {
			return fmt.Errorf("like: %q is not a built-in image; those are %s", declaration.Like, strings.Join(builtinNames(), ", "))
		}
	}
	if c.Declared == nil {
		c.Declared = map[string]Declaration{}
	}
	c.Declared[key] = declaration
	c.changed()
	return nil
}

func (c *Catalog) declaration(ref Reference) (Declaration, bool) {
	if declaration, declared := c.match(c.Declared, ref); declared {
		return declaration, true
	}
	facts := c.factsOf(ref)
	if facts != nil && facts.Missing {
		return Declaration{Missing: true}, true
	}
	declaration, inLibrary := c.libraryDeclaration(ref)
	return declaration, inLibrary || facts != nil && c.builtinFor(ref) == nil
}

func (c *Catalog) match(among map[string]Declaration, ref Reference) (Declaration, bool) {
	declaration, declared := among[ref.Full]
	if !declared {
		declaration, declared = among[ref.Repository]
	}
	if !declared {
		return c.globDeclaration(among, ref)
	}
	return declaration, declared
}

// IsDeclared reports whether the user has said that the image exists, which makes it present on every node that
// may not pull it.
func (c *Catalog) IsDeclared(ref Reference) bool {
	declaration, declared := c.match(c.Declared, ref)
	return declared && !declaration.Missing
}

// Model returns the model of an image that has been pulled. It is shared.
func (c *Catalog) Model(ref Reference) *Model {
	return c.models.Get(ref.Full, func() *Model {
		declaration, declared := c.declaration(ref)
		if known := c.builtinFor(ref); known != nil && !declared {
			model := known.model(ref.Tag)
			c.addCode(&model, declaration, ref)
			if known.name == apiServerName {
				model.Handler = c.API
			}
			return &model
		}
		return new(c.declaredModel(declaration, ref))
	})
}

// Pull returns the model of an image, or the error that pulling it gives.
func (c *Catalog) Pull(ref Reference) (*Model, error) {
	if model, known := c.pulled.Peek(ref.Full); known {
		return model, nil
	}
	model, err := c.pull(ref)
	if err == nil {
		c.pulled.Put(ref.Full, &model)
	}
	return &model, err
}

func (c *Catalog) pull(ref Reference) (Model, error) {
	declaration, declared := c.declaration(ref)
	known := c.builtinFor(ref)
	switch {
	case declaration.Missing || strings.Contains(ref.Tag, "missing") || !declared && known != nil && !known.hasTag(ref.Tag):
		return Model{}, pullError(ref, "rpc error: code = NotFound desc = ", ref.Full+": not found")
	case c.Unpublished[ref.Full] && !isPublic(ref):
		return Model{}, pullError(ref, "rpc error: code = NotFound desc = ", ref.Full+": not found")
	case c.Unpublished[ref.Full]:
		return Model{}, pullError(ref, "", accessDenied)
	case declared && !c.isOnlyOutlined(declaration, ref):
		return c.declaredModel(declaration, ref), nil
	case known != nil:
		return known.model(ref.Tag), nil
	case isPublic(ref) && isMisspelled(ref):
		return Model{}, pullError(ref, "", accessDenied)
	case c.Strict:
		return Model{}, fmt.Errorf("image %q has no model, and --strict-images refuses to assume one; declare it with image()", ref.Familiar)
	}
	if !slices.Contains(c.Assumed, ref.Familiar) {
		c.Assumed = append(c.Assumed, ref.Familiar)
	}
	return standIn(), nil
}

// declaredModel keeps the program of a built-in image, unless the declaration says how the container ends or answers.
func (c *Catalog) declaredModel(d Declaration, ref Reference) Model {
	own := ref
	if d.Like != "" {
		ref, _ = Parse(d.Like)
	}
	var model Model
	if known := c.builtinFor(ref); known != nil {
		model = known.model(ref.Tag)
	} else if facts := c.factsOf(ref); facts != nil && !facts.Missing {
		model = c.readModel(facts, 0)
	} else {
		model = standIn()
	}
	if d.Like == likeNothing {
		model = empty()
	}
	model.Behaviour = d.Behaviour
	model.addContents(d)
	switch {
	case len(d.Entrypoint)+len(d.Command) > 0:
		model.Entrypoint, model.Command = d.Entrypoint, d.Command
	case model.IsRead && model.runsStandIn():
	case d.HasMain() && d.Like != "" || d.ExitCode != nil || d.HasHandler || len(d.Ports) > 0 || len(d.Paths) > 0:
		model.Entrypoint, model.Command = []string{StandIn}, nil
	}
	c.addCode(&model, d, own)
	return model
}

const accessDenied = "pull access denied, repository does not exist or may require authorization: " +
	"server message: insufficient_scope: authorization failed"

func pullError(ref Reference, prefix, cause string) error {
	return fmt.Errorf("%sfailed to pull and unpack image %q: failed to resolve reference %q: %s", prefix, ref.Full, ref.Full, cause)
}

// official is the short name of an image from Docker Hub's library or a mirror of it, or "".
func official(ref Reference) string {
	if dir, name := path.Split(ref.Repository); path.Base(dir) == "library" {
		return name
	}
	return ""
}

// builtinFor returns the built-in image or add-on's image that a name stands for, or nil.
func (c *Catalog) builtinFor(ref Reference) *builtin {
	_, within, _ := strings.Cut(ref.Repository, "/")
	name := cmp.Or(official(ref), within)
	known := cmp.Or(find(builtins, name), find(c.added, name), find(c.added, "*/"+path.Base(name)))
	switch {
	case known == nil:
	case !known.hasTag(ref.Tag) && !isPublic(ref):
		return nil // someone's own image, which only shares the name
	case known.ofKubernetes && known.isStandIn() && strings.HasPrefix(ref.Repository, "docker.io/"):
		return nil // not the cluster's own component, whose work the cluster does
	}
	return known
}

func (b *builtin) isStandIn() bool { return slices.Equal(b.Entrypoint, []string{StandIn}) }

// isPublic reports whether an image comes from a registry whose names and tags are known.
func isPublic(ref Reference) bool {
	registry, _, _ := strings.Cut(ref.Repository, "/")
	return registry == "docker.io" || registry == "registry.k8s.io" || registry == "k8s.gcr.io"
}

func find(images []builtin, name string) *builtin {
	if i := slices.IndexFunc(images, func(b builtin) bool { return b.name == name }); i >= 0 {
		return &images[i]
	}
	return nil
}

func builtinNames() (names []string) {
	for _, b := range builtins {
		if !b.ofKubernetes {
			names = append(names, b.name)
		}
	}
	return names
}
