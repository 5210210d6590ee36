package files

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/starkube/starkube/cluster/internal/sim/clock"
)

const maxLinks = 40

// Mount shows a volume, or a part of one, at a path.
type Mount struct {
	Path    string
	Volume  *Volume
	SubPath string
	// Held, if set, is the part that is shown. Like a bind mount, it stays the same file whatever happens to its name.
	Held     *Node
	ReadOnly bool
}

// Top is what is mounted. A host path that has been removed shows as an empty folder.
func (m Mount) Top() *Node {
	if m.Held != nil {
		return m.Held
	}
	if top := m.Volume.Root().Find(m.SubPath); top != nil {
		return top
	}
	return Dir(0o755)
}

// Access is "ro" or "rw".
func (m Mount) Access() string {
	if m.ReadOnly {
		return "ro"
	}
	return "rw"
}

// Type is the file system that a container sees there.
func (m Mount) Type() string {
	if m.Path == "/" {
		return "overlay"
	}
	return "tmpfs"
}

// View is the file system of one container.
type View struct {
	// Neighbours, if set, gives meaning to /proc/PID/root.
	Neighbours Neighbours
	// Failed, if set, is told of each operation that fails.
	Failed func(Failure)
	// Cautioned, if set, is given each [Volume.Caution] that a write brings.
	Cautioned func(text string)

	// Lookups, if set, is shared with the views that have the same mount points and user.
	Lookups *Lookups

	mounts   []Mount
	user     User
	clock    *clock.Clock
	onChange func()
}

// Mount makes v a view of the mounts, of which the first is at "/". It calls onChange after every write to one of
// their volumes, through any view, until it is closed.
func (v *View) Mount(mounts []Mount, user User, c *clock.Clock, onChange func()) {
	*v = View{mounts: mounts, user: user, clock: c, onChange: onChange}
	for _, mount := range mounts {
		if views := mount.Volume.views; len(views) == 0 || views[len(views)-1] != v {
			mount.Volume.views = append(views, v)
		}
	}
}

// Close unmounts the volumes.
func (v *View) Close() {
	for _, mount := range v.mounts {
		mount.Volume.views = slices.DeleteFunc(mount.Volume.views, func(other *View) bool { return other == v })
	}
}

// Mounts lists what is mounted. The list must not be changed.
func (v *View) Mounts() []Mount { return v.mounts }

// IsReadOnly reports whether a path is on a read-only mount.
func (v *View) IsReadOnly(name string) bool {
	if found, ok := v.plain(name); ok {
		return found.mount.ReadOnly
	}
	return v.at(v.Resolve(name)).mount.ReadOnly
}

// place is where a path leads once its links are followed.
type place struct {
	path  string
	mount *Mount
	// node is nil if only the last element of the path is missing.
	node *Node
}

func (p place) isMountPoint() bool { return p.path == p.mount.Path }

// at looks up a path that has no links in it.
func (v *View) at(clean string) place {
	p := place{path: clean, mount: &v.mounts[0]}
	leadsToMount := false
	for i := range v.mounts {
		mount := &v.mounts[i]
		if IsWithin(clean, mount.Path) && len(mount.Path) >= len(p.mount.Path) {
			p.mount = mount
		}
		leadsToMount = leadsToMount || IsWithin(mount.Path, clean)
	}
	p.node = p.mount.Top().Find(p.inMount())
	if p.node == nil && leadsToMount {
		p.node = Dir(0o755) // a runtime makes the folders that its mounts need
	}
	return p
}

func (p place) inMount() string { return strings.TrimPrefix(p.path, p.mount.Path) }

// IsWithin reports whether a clean path is a folder's own, or below it.
func IsWithin(name, dir string) bool {
	return dir == "/" || (len(name) == len(dir) || len(name) > len(dir) && name[len(dir)] == '/') && name[:len(dir)] == dir
}

// Untouched returns the image's own tree at a path, or nil if anything in it has been changed or mounted over.
func (v *View) Untouched(name string) *Node {
	if found, ok := v.plain(name); ok && name != "/" && found.node != nil && found.node.frozen {
		return found.node
	}
	return nil
}

// resolve walks a path as the kernel does. It follows a link in the last element only if asked to.
func (v *View) resolve(name string, followLast bool) (place, error) {
	if found, plain := v.plain(name); plain {
		if found.path != name {
			return found, ErrNotExist
		}
		return found, nil
	}
	here, rest, links := v.at("/"), strings.FieldsFunc(name, isSlash), 0
	for len(rest) > 0 {
		switch {
		case here.node == nil:
			return here, ErrNotExist
		case !here.node.Mode.IsDir():
			return here, ErrNotDir
		case !v.may(here.node, mayExecute):
			return here, ErrPermission
		}
		next := v.at(path.Join(here.path, rest[0]))
		rest = rest[1:]
		if next.node == nil || next.node.Mode.Type() != fs.ModeSymlink || len(rest) == 0 && !followLast {
			here = next
			continue
		}
		if links++; links > maxLinks {
			return here, ErrLoop
		}
		target := string(next.node.Data)
		if rest = append(strings.FieldsFunc(target, isSlash), rest...); path.IsAbs(target) {
			here = v.at("/")
		}
	}
	return here, nil
}

// Resolve returns a path without its links, as far as they lead.
func (v *View) Resolve(name string) string {
	if p, err := v.resolve(name, true); err == nil {
		return p.path
	}
	return path.Clean(name)
}

func (v *View) existing(name string, followLast bool) (place, error) {
	p, err := v.resolve(name, followLast)
	if err == nil && p.node == nil {
		err = ErrNotExist
	}
	return p, err
}

// The permission bits for others; those of the group and the owner are three and six bits higher.
const (
	mayExecute fs.FileMode = 1 << iota
	mayWrite
	mayRead
)

func (v *View) may(node *Node, access fs.FileMode) bool {
	return v.user.Permits(Info{Mode: node.Mode, UID: node.UID, GID: node.GID}, access)
}

// Stat implements System.
func (v *View) Stat(name string) (Info, error) { return v.stat(name, true) }

// Lstat implements System.
func (v *View) Lstat(name string) (Info, error) { return v.stat(name, false) }

func (v *View) stat(name string, followLast bool) (_ Info, err error) {
	defer v.report(name, false, &err)
	v, name = v.enter(name)
	p, err := v.existing(name, followLast || strings.HasSuffix(name, "/"))
	if err != nil {
		return Info{}, err
	}
	return p.node.info(), nil
}

// ReadDir implements System.
func (v *View) ReadDir(name string) (_ []string, err error) {
	defer v.report(name, false, &err)
	v, name = v.enter(name)
	p, err := v.existing(name, true)
	switch {
	case err != nil:
		return nil, err
	case !p.node.Mode.IsDir():
		return nil, ErrNotDir
	case !v.may(p.node, mayRead):
		return nil, ErrPermission
	}
	return v.entries(p), nil
}

// entries lists a folder, with the mounts in it.
func (v *View) entries(p place) []string {
	names := slices.Collect(maps.Keys(p.node.Children))
	for _, mount := range v.mounts {
		if mount.Path != p.path && IsWithin(mount.Path, p.path) {
			names = append(names, strings.FieldsFunc(mount.Path[len(p.path):], isSlash)[0])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
