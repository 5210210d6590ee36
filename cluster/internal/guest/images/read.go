package images

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/internal/imagefacts"
)

// maxBases ends a circle of images that are built from each other.
const maxBases = 16

// SetFacts records what has been read of an image. A declaration of the same name goes on top of it.
func (c *Catalog) SetFacts(image string, facts *imagefacts.Facts) error {
	key, err := declarationKey(image)
	if err != nil {
		return err
	}
	if c.Read == nil {
		c.Read = map[string]*imagefacts.Facts{}
	}
	c.Read[key] = facts
	c.models.Forget()
	c.pulled.Forget()
	return nil
}

func (c *Catalog) factsOf(ref Reference) *imagefacts.Facts {
	facts := cmp.Or(c.Read[ref.Full], c.Read[ref.Repository])
	for _, name := range slices.Sorted(maps.Keys(c.Read)) {
		if facts == nil && isGlob(name) && matches(name, ref) {
			facts = c.Read[name]
		}
	}
	return facts
}

// readModel builds a model from facts. No program of the image runs: those that starkube simulates are its own, and
// every other is the stand-in.
func (c *Catalog) readModel(facts *imagefacts.Facts, depth int) Model {
	model := c.baseModel(facts.From, depth)
	model.IsRead = true
	if !model.Assumed {
		model.User = cmp.Or(model.User, "0")
	}
	model.User = cmp.Or(facts.User, model.User)
	model.WorkingDir = cmp.Or(facts.WorkingDir, model.WorkingDir)
	model.Env = slices.Concat(model.Env, facts.Env)
	model.Exposed = slices.Concat(model.Exposed, facts.Ports)
	model.UnknownPaths = slices.Concat(model.UnknownPaths, facts.Unknown)
	if facts.Entrypoint != nil || facts.Command != nil && model.Assumed {
		model.Entrypoint = facts.Entrypoint
	}
	if facts.Command != nil {
		model.Command = facts.Command
	}
	root := model.Root.Thawed()
	for _, name := range slices.Sorted(maps.Keys(facts.Files)) {
		putFile(root, name, facts.Files[name])
	}
	for _, name := range facts.Unknown {
		model.putUnknown(root, name)
	}
	if facts.From == "" && root.Find("/bin/busybox") == nil {
		model.Flavor = proc.GNU
	}
	if model.Assumed || slices.Contains(model.UnknownPaths, "/") {
		model.prepareForUser(root, nil)
	}
	model.Root = root.Freeze(buildTime)
	return model
}

var distroless = regexp.MustCompile(`/distroless/(static|base|base-nossl|cc)(-debian\d+)?$`)

// baseModel is the model of the image in a Dockerfile's FROM, or of an empty one.
func (c *Catalog) baseModel(from string, depth int) Model {
	root, flavor := scratch()
	if from == "" {
		return Model{Root: root}
	}
	ref, err := Parse(from)
	if err != nil || depth > maxBases {
		return standIn()
	}
	if known := c.builtinFor(ref); known != nil {
		return known.model(ref.Tag)
	}
	if facts := c.factsOf(ref); facts != nil && !facts.Missing {
		return c.readModel(facts, depth+1)
	}
	if !distroless.MatchString(ref.Repository) || strings.Contains(ref.Tag, "debug") {
		return standIn()
	}
	model := Model{Root: skeleton("/sbin/nologin", "bin lib run"), Flavor: flavor}
	addUser(model.Root, "nonroot", 65532, 65532)
	if strings.Contains(ref.Tag, "nonroot") {
		model.User = "65532"
	}
	return model
}

var programFolders = strings.Fields("/bin /sbin /usr/bin /usr/sbin")

// simulatedPrograms are those of a system's own folders that keep their behaviour.
var simulatedPrograms = strings.Fields(everywhere + " " + onlyBusyBox + " bash dash env getent curl envsubst dig")

func putFile(root *files.Node, name string, file imagefacts.File) {
	dir, base := path.Split(path.Clean("/" + name))
	dir = root.Resolve(dir)
	parent := root.Find(dir)
	if base == "" || parent != nil && !parent.Mode.IsDir() || files.IsWithin(dir, "/dev") {
		return
	}
	name = path.Join(dir, base)
	node := &files.Node{Mode: file.Mode, UID: file.UID, GID: file.GID, Data: []byte(file.Text)}
	isProgram := file.Mode.IsRegular() && file.Mode&0o111 != 0
	switch old := root.Find(name); {
	case file.Mode.IsDir() && old != nil && old.Mode.Type() == fs.ModeSymlink:
		return
	case file.Mode.IsDir() && old != nil && old.Mode.IsDir():
		folder := root.Ensure(name)
		if file.UID != 0 || file.Mode.Perm() != 0o755 { // a WORKDIR or a COPY leaves an existing folder as it is
			folder.Mode, folder.UID, folder.GID = file.Mode, file.UID, file.GID
		}
		return
	case !file.Mode.IsDir() && slices.Contains(programFolders, dir) && slices.Contains(simulatedPrograms, base):
		node = &files.Node{Mode: 0o755, Program: base}
	case isProgram:
		node.Program = StandIn
	}
	root.Put(name, node)
}

// putUnknown adds what another stage of a build has made. It is a program, unless something shows it to be a folder.
func (m *Model) putUnknown(root *files.Node, name string) {
	isBelow := func(other string) bool { return strings.HasPrefix(other, name+"/") }
	switch {
	case root.Find(root.Resolve(name)) != nil:
	case name == m.WorkingDir || slices.ContainsFunc(slices.Concat(m.Entrypoint, m.Command, m.UnknownPaths), isBelow):
		putFile(root, name, imagefacts.File{Mode: fs.ModeDir | 0o755})
	default:
		putFile(root, name, imagefacts.File{Mode: 0o755})
	}
}

// MayHave reports whether a program that cannot be found could be in a part of the image that was not read. file is
// its absolute path, or empty if it was looked for along the PATH.
func (m *Model) MayHave(file string) bool {
	return slices.ContainsFunc(m.UnknownPaths, func(unknown string) bool {
		if file == "" {
			return unknown == "/" || strings.HasSuffix(unknown, "bin")
		}
		return files.IsWithin(file, unknown)
	})
}

// runsStandIn reports whether the image's own command is a program that starkube does not simulate, or starts one.
func (m *Model) runsStandIn() bool {
	command := slices.Concat(m.Entrypoint, m.Command)
	return len(command) > 0 && !slices.Contains([]string{"nginx", "httpd-foreground"}, command[0])
}
