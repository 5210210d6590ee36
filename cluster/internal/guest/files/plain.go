package files

import (
	"io/fs"
	"path"
	"strings"

	"github.com/starkube/starkube/cluster/internal/sim/memo"
)

// Lookups remembers where paths lead in an image that has not been written to. Replicas all ask about the same ones.
type Lookups struct {
	root  *Node
	paths memo.Cache[string, plainPath]
}

// plainPath is as much of a path as exists, with its node. It is empty for a path that is not plain.
type plainPath struct {
	path string
	node *Node
}

// plain resolves a clean path that meets no link, mount or obstacle on its way, as most do. It stops at the first element
// that is missing.
func (v *View) plain(name string) (_ place, ok bool) {
	var found plainPath
	if root := v.mounts[0].Volume.Root(); v.Lookups != nil && root.frozen {
		if v.Lookups.root != root {
			*v.Lookups = Lookups{root: root}
		}
		found = v.Lookups.paths.Get(name, func() plainPath { return v.walkPlain(name) })
	} else {
		found = v.walkPlain(name)
	}
	return place{path: found.path, mount: &v.mounts[0], node: found.node}, found.path != ""
}

func (v *View) walkPlain(name string) plainPath {
	if !path.IsAbs(name) || name != "/" && strings.HasSuffix(name, "/") || v.mounts[0].SubPath != "" {
		return plainPath{}
	}
	for i := 1; i < len(v.mounts); i++ {
		if at := v.mounts[i].Path; IsWithin(name, at) || name != "/" && IsWithin(at, name) {
			return plainPath{}
		}
	}
	node := v.mounts[0].Volume.Root()
	for rest := name[1:]; rest != ""; {
		if node == nil {
			return v.walkPlain(name[:len(name)-len(rest)-1]) // it may lead to a mount
		}
		var element string
		element, rest, _ = strings.Cut(rest, "/")
		if element == "" || element == "." || element == ".." || !node.Mode.IsDir() || !v.may(node, mayExecute) {
			return plainPath{}
		}
		node = node.Children[element]
	}
	if node != nil && node.Mode.Type() == fs.ModeSymlink {
		return plainPath{}
	}
	return plainPath{path: name, node: node}
}
