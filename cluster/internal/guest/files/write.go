package files

import (
	"io/fs"
	"path"
	"slices"
)

// own returns the node at p, copied out of the image if need be so that it can be changed.
func (v *View) own(p place) *Node {
	volume := p.mount.Volume
	if volume.Caution != nil && v.Cautioned != nil {
		if text := volume.Caution(path.Join("/", p.mount.SubPath, p.inMount())); text != "" {
			v.Cautioned(text)
		}
	}
	if p.mount.Held != nil {
		return p.mount.Held.Ensure(p.inMount())
	}
	volume.root = volume.Root().Thawed()
	return volume.root.Ensure(p.mount.SubPath + "/" + p.inMount())
}

// EnsureDir makes a folder and those above it, as a runtime does: whatever the user may do, and before the root is
// made read-only. If it fails, it returns the one that it could not make.
func (v *View) EnsureDir(name string) (failed string, err error) {
	if name == "/" {
		return "", nil
	}
	if failed, err := v.EnsureDir(path.Dir(name)); err != nil {
		return failed, err
	}
	switch p := v.at(v.Resolve(name)); {
	case p.node == nil && p.mount.ReadOnly && p.mount != &v.mounts[0]:
		return name, ErrReadOnly
	case p.node == nil:
		v.own(p)
	case p.node.Mode.IsRegular():
		return name, ErrNotDir
	}
	return "", nil
}

// parentToChange returns the folder that holds p, if the user may add and remove its entries.
func (v *View) parentToChange(p place) (*Node, error) {
	parent := v.at(path.Dir(p.path))
	switch {
	case parent.node.removed:
		return nil, ErrNotExist
	case parent.mount.ReadOnly:
		return nil, ErrReadOnly
	case !v.may(parent.node, mayWrite):
		return nil, ErrPermission
	case p.isMountPoint():
		return nil, ErrBusy
	case p.node != nil && parent.node.Mode&fs.ModeSticky != 0 && !v.owns(p.node) && !v.owns(parent.node):
		return nil, ErrNotOwner
	}
	return v.own(parent), nil
}

func (v *View) owns(node *Node) bool { return node.UID == v.user.UID || v.user.Can(CapFOwner) }

func (v *View) create(p place, node *Node) error {
	if p.node != nil {
		return ErrExist
	}
	parent, err := v.parentToChange(p)
	if err != nil {
		return err
	}
	if err := p.mount.Volume.growWithin(MaxVolumeSize, entrySize); err != nil {
		return err
	}
	node.UID, node.GID, node.ModTime = v.user.UID, v.user.GID, v.clock.Now()
	if parent.Mode&fs.ModeSetgid != 0 {
		if node.GID = parent.GID; node.Mode.IsDir() {
			node.Mode |= fs.ModeSetgid
		}
	}
	parent.set(path.Base(p.path), node)
	parent.ModTime = node.ModTime
	p.mount.Volume.changed()
	return nil
}

func (v *View) createAt(name string, node *Node) (err error) {
	defer v.report(name, !node.Mode.IsDir(), &err)
	v, name = v.enter(name)
	p, err := v.resolve(name, false)
	if err != nil {
		return err
	}
	return v.create(p, node)
}

// Mkdir implements System.
func (v *View) Mkdir(name string, perm fs.FileMode) error { return v.createAt(name, Dir(perm)) }

// Symlink implements System.
func (v *View) Symlink(target, name string) error { return v.createAt(name, Link(target)) }

// Remove implements System.
func (v *View) Remove(name string) (err error) {
	defer v.report(name, true, &err)
	v, name = v.enter(name)
	p, err := v.existing(name, false)
	if err != nil {
		return err
	}
	parent, err := v.parentToChange(p)
	if err != nil {
		return err
	}
	if len(v.entries(p)) > 0 {
		return ErrNotEmpty
	}
	if !p.node.frozen {
		p.node.removed = true
	}
	delete(parent.Children, path.Base(p.path))
	defer p.mount.Volume.changed()
	return p.mount.Volume.grow(-entrySize - int64(len(p.node.Data)))
}

// Rename implements System.
func (v *View) Rename(from, to string) (err error) {
	defer v.report(from, true, &err)
	source, err := v.existing(from, false)
	if err != nil {
		return err
	}
	target, err := v.resolve(to, false)
	switch {
	case err != nil || source.path == target.path:
		return err
	case source.mount != target.mount && !source.isMountPoint() && !target.isMountPoint():
		return ErrCrossMount
	case IsWithin(target.path, source.path):
		return ErrInvalid
	}
	oldParent, err := v.parentToChange(source)
	if err != nil {
		return err
	}
	newParent, err := v.parentToChange(target)
	if err == nil && target.node != nil {
		err = v.Remove(target.path)
	}
	if err != nil {
		return err
	}
	delete(oldParent.Children, path.Base(source.path))
	newParent.set(path.Base(target.path), source.node)
	source.mount.Volume.changed()
	return nil
}

// Chmod implements System.
func (v *View) Chmod(name string, mode fs.FileMode) error {
	return v.alter(name, CapFOwner, ErrNotOwner, func(node *Node) bool { return node.UID == v.user.UID },
		func(node *Node) { node.Mode = node.Mode.Type() | mode })
}

// Chown implements System.
func (v *View) Chown(name string, uid, gid int64) error {
	return v.alter(name, CapChown, ErrNotOwner, func(node *Node) bool {
		return node.UID == v.user.UID && (uid < 0 || uid == node.UID) && (gid < 0 || gid == v.user.GID || slices.Contains(v.user.Groups, gid))
	}, func(node *Node) {
		if uid >= 0 {
			node.UID = uid
		}
		if gid >= 0 {
			node.GID = gid
		}
	})
}

// Touch implements System.
func (v *View) Touch(name string) error {
	return v.alter(name, CapFOwner, ErrPermission, func(node *Node) bool { return node.UID == v.user.UID || v.may(node, mayWrite) },
		func(node *Node) { node.ModTime = v.clock.Now() })
}

// alter changes a file's attributes, if the user has the capability or allowed says so.
func (v *View) alter(name string, capability Capabilities, refusal Error, allowed func(*Node) bool, change func(*Node)) (err error) {
	defer v.report(name, true, &err)
	v, name = v.enter(name)
	p, err := v.existing(name, true)
	switch {
	case err != nil:
		return err
	case p.mount.ReadOnly:
		return ErrReadOnly
	case !v.user.Can(capability) && !allowed(p.node):
		return refusal
	}
	change(v.own(p))
	p.mount.Volume.changed()
	return nil
}
