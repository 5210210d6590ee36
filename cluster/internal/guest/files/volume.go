package files

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	// MaxVolumeSize bounds what processes can write to one volume, or to one container's own files.
	MaxVolumeSize = 64 << 20
	// entrySize is what a file costs before it has content, so that empty files are bounded too.
	entrySize = 256
)

// Node is a file, a folder, a symbolic link or a device.
type Node struct {
	Mode     fs.FileMode
	UID, GID int64            `json:",omitempty"`
	ModTime  time.Time        `json:",omitzero"`
	Data     []byte           `json:",omitempty"` // for a link its target, and for a device its name
	Program  string           `json:",omitempty"`
	Children map[string]*Node `json:",omitempty"`

	// frozen marks an image's node, which containers share until one of them writes.
	frozen bool
	// removed marks a folder that only a mount still holds. Nothing can be made in it.
	removed bool
}

// Dir returns an empty folder.
func Dir(mode fs.FileMode) *Node { return &Node{Mode: fs.ModeDir | mode} }

// File returns a regular file.
func File(mode fs.FileMode, content string) *Node { return &Node{Mode: mode, Data: []byte(content)} }

// Link returns a symbolic link.
func Link(target string) *Node { return &Node{Mode: fs.ModeSymlink | 0o777, Data: []byte(target)} }

// Device returns /dev/null, /dev/zero or /dev/urandom, by that last name.
func Device(name string) *Node {
	return &Node{Mode: fs.ModeDevice | fs.ModeCharDevice | 0o666, Data: []byte(name)}
}

// Put places child at a path below n, and makes the folders on the way.
func (n *Node) Put(at string, child *Node) {
	parent, name := path.Split(path.Clean("/" + at))
	n.Ensure(parent).set(name, child)
}

// Ensure returns what is at a path below n, which is a new folder if there was nothing.
func (n *Node) Ensure(at string) *Node {
	for name := range strings.FieldsFuncSeq(at, isSlash) {
		if n.Children[name] == nil {
			n.set(name, &Node{Mode: fs.ModeDir | 0o755, ModTime: n.ModTime})
		}
		n = n.thaw(name)
	}
	return n
}

// Find returns what is at a path below n, or nil. It does not follow links.
func (n *Node) Find(at string) *Node {
	for name := range strings.FieldsFuncSeq(at, isSlash) {
		if n = n.Children[name]; n == nil {
			break
		}
	}
	return n
}

// Follow is Find, through the links that stay below n. It also returns the path without links, as far as the first
// element that is missing or is in the way.
func (n *Node) Follow(at string) (found *Node, reached string, err error) {
	found, reached, _, err = n.follow(at)
	return found, reached, err
}

// Resolve returns a path below n without the links on its way, whether or not its end exists.
func (n *Node) Resolve(at string) string {
	_, reached, rest, _ := n.follow(at)
	return path.Join(reached, rest)
}

func (n *Node) follow(at string) (found *Node, reached, rest string, err error) {
	if !path.IsAbs(at) {
		at = "/" + at
	}
	whole := path.Clean(at)
	found = n
	for end, links := 0, 0; end < len(whole)-1; {
		if !found.Mode.IsDir() {
			return nil, whole[:max(end, 1)], whole[end:], ErrNotDir
		}
		name, _, _ := strings.Cut(whole[end+1:], "/")
		parent := whole[:end]
		end += 1 + len(name)
		found = found.Children[name]
		if found == nil {
			return nil, whole[:end], whole[end:], ErrNotExist
		}
		if found.Mode.Type() != fs.ModeSymlink {
			continue
		}
		target := path.Join("."+parent, string(found.Data))
		links++
		if links > maxLinks || path.IsAbs(string(found.Data)) || IsWithin(target, "..") {
			return nil, whole[:end], whole[end:], ErrCrossMount
		}
		whole = path.Join("/", target, whole[end:])
		found, end = n, 0
	}
	return found, whole, "", nil
}

// Freeze lets any number of volumes, in any number of clusters, start from the tree.
func (n *Node) Freeze(modTime time.Time) *Node {
	if !n.frozen {
		n.frozen, n.ModTime = true, modTime
		for _, child := range n.Children {
			child.Freeze(modTime)
		}
	}
	return n
}

// Thawed returns n, or if it is frozen a copy that may be changed.
func (n *Node) Thawed() *Node {
	if !n.frozen {
		return n
	}
	own := *n
	own.frozen, own.Data, own.Children = false, slices.Clone(n.Data), maps.Clone(n.Children)
	return &own
}

func (n *Node) thaw(name string) *Node {
	n.Children[name] = n.Children[name].Thawed()
	return n.Children[name]
}

func (n *Node) set(name string, child *Node) {
	if n.Children == nil {
		n.Children = map[string]*Node{}
	}
	n.Children[name] = child
}

func (n *Node) info() Info {
	info := Info{Mode: n.Mode, Size: int64(len(n.Data)), UID: n.UID, GID: n.GID, ModTime: n.ModTime, Program: n.Program}
	switch n.Mode.Type() {
	case fs.ModeDir:
		info.Size = 4096
	case fs.ModeSymlink:
		info.Target = string(n.Data)
	case fs.ModeDevice | fs.ModeCharDevice:
		info.Size = 0
	}
	return info
}

func isSlash(r rune) bool { return r == '/' }

// Volume is a tree that views can mount. It is built when it is first read, since most never are.
type Volume struct {
	// Limit is the size, if that is less than MaxVolumeSize and above zero.
	Limit int64
	// Caution, if set, returns what the writer of a path should be told, if anything. It is not saved.
	Caution func(path string) string

	root    *Node
	build   func() *Node
	written int64
	views   []*View
}

// NewVolume returns a volume whose first content is what build returns.
func NewVolume(build func() *Node) *Volume { return &Volume{build: build} }

// VolumeOf returns a volume whose first content is a tree.
func VolumeOf(root *Node) *Volume { return &Volume{root: root} }

// Root is the top of the tree.
func (v *Volume) Root() *Node {
	if v.root == nil {
		v.root, v.build = v.build(), nil
	}
	return v.root
}

// Replace gives the volume new content.
func (v *Volume) Replace(build func() *Node) {
	v.root, v.build = nil, build
	v.changed()
}

// RemoveAll deletes what is at a path. It leaves alone a volume that nobody has read yet.
func (v *Volume) RemoveAll(at string) {
	if v.root == nil || v.root.Find(at) == nil {
		return
	}
	parent := v.root.Ensure(path.Dir(at))
	v.written = max(v.written-parent.Children[path.Base(at)].size(), 0)
	delete(parent.Children, path.Base(at))
	v.changed()
}

func (n *Node) size() int64 {
	size := entrySize + int64(len(n.Data))
	for _, child := range n.Children {
		size += child.size()
	}
	return size
}

func (v *Volume) changed() {
	for _, view := range v.views {
		view.onChange()
	}
}

func (v *Volume) grow(bytes int64) error { return v.growWithin(v.Size(), bytes) }

func (v *Volume) growWithin(size, bytes int64) error {
	if bytes > 0 && v.written+bytes > size {
		return ErrNoSpace
	}
	v.written = max(v.written+bytes, 0)
	return nil
}

// Size is how much can be written to the volume.
func (v *Volume) Size() int64 { return min(cmp.Or(v.Limit, MaxVolumeSize), MaxVolumeSize) }

// Written is how much of that is used.
func (v *Volume) Written() int64 { return v.written }

// IsPristine reports whether the volume is still an image that nothing has written to.
func (v *Volume) IsPristine() bool { return v.Root().frozen }

type savedVolume struct {
	Root           *Node
	Written, Limit int64 `json:",omitempty"`
}

// Pack returns what is saved of the volume, which is the whole tree.
func (v *Volume) Pack() any { return &savedVolume{Root: v.Root(), Written: v.written, Limit: v.Limit} }

// Unpack loads what Pack returned.
func (v *Volume) Unpack(read func(any) error) error {
	saved := savedVolume{Root: &Node{}}
	err := read(&saved)
	v.root, v.written, v.Limit = saved.Root, saved.Written, saved.Limit
	return err
}

// MarshalJSON is Pack as JSON.
func (v *Volume) MarshalJSON() ([]byte, error) { return json.Marshal(v.Pack()) }

// UnmarshalJSON is Unpack from JSON.
func (v *Volume) UnmarshalJSON(data []byte) error {
	return v.Unpack(func(saved any) error { return json.Unmarshal(data, saved) })
}
