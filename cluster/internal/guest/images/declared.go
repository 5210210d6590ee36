package images

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
)

// Contents is what a user has said is in an image. It goes on top of what the image's base has.
type Contents struct {
	// User is a name or a number, perhaps with a group after a colon.
	User string `json:",omitempty"`
	// Entrypoint comes before the command, or before the pod's arguments.
	Entrypoint []string `json:",omitempty"`
	WorkingDir string   `json:",omitempty"`
	// Env holds NAME=value pairs.
	Env   []string          `json:",omitempty"`
	Files map[string][]byte `json:",omitempty"`
}

// likeNothing is the base of an image that has no system, and so no shell.
const likeNothing = "scratch"

func empty() Model {
	root, flavor := scratch()
	return Model{Entrypoint: []string{StandIn}, Root: root.Freeze(buildTime), Flavor: flavor, Size: 5_000_000}
}

// addContents changes a model as a declaration says. The model's own files stay shared.
func (m *Model) addContents(d Declaration) {
	m.User = cmp.Or(d.User, m.User)
	m.WorkingDir = cmp.Or(d.WorkingDir, m.WorkingDir)
	m.Env = slices.Concat(m.Env, d.Env)
	if d.User == "" && len(d.Files) == 0 && len(d.Writes) == 0 {
		return
	}
	root := m.Root.Thawed()
	for _, name := range slices.Sorted(maps.Keys(d.Files)) {
		mode := fs.FileMode(0o644)
		if strings.HasPrefix(string(d.Files[name]), "#!") {
			mode = 0o755
		}
		root.Put(root.Resolve(path.Dir(name))+"/"+path.Base(name), &files.Node{Mode: mode, Data: d.Files[name]})
	}
	if m.Assumed || d.Like != "" {
		m.prepareForUser(root, d.Writes)
	}
	m.Root = root.Freeze(buildTime)
}

// prepareForUser does what the image's Dockerfile must have done: it adds the user, and gives it the folders that it writes.
func (m *Model) prepareForUser(root *files.Node, writes []string) {
	const firstUser = 1000
	name, _, _ := strings.Cut(m.User, ":")
	uid, err := strconv.ParseInt(name, 10, 64)
	if err != nil && name != "" {
		passwd := root.Ensure("/etc").Find("passwd")
		if passwd == nil {
			passwd = files.File(0o644, "")
		}
		account, exists := files.FindAccount(passwd.Data, name)
		uid = account.ID
		if !exists {
			uid = firstUser
			root.Put("/etc/passwd", files.File(0o644, fmt.Sprintf("%s%s:x:%d:%[3]d::/:/bin/false\n", passwd.Data, name, uid)))
		}
	}
	for _, name := range writes {
		folder := root.Ensure(root.Resolve(name))
		folder.UID = uid
		if m.User == "" && m.Assumed {
			folder.Mode |= 0o222 // whose it is is not known
		}
	}
}

// IsEntrypoint reports whether a program's name is that of the image's own command.
func (m *Model) IsEntrypoint(name string) bool {
	for _, words := range [][]string{m.Entrypoint, m.Command} {
		if len(words) > 0 && path.Base(words[0]) == path.Base(name) {
			return true
		}
	}
	return false
}

// IsOtherProgram reports whether a program is known not to be the one that the image's ports, paths, needs and writes describe.
func (m *Model) IsOtherProgram(name string) bool {
	isDescribed := len(m.Ports)+len(m.Paths)+len(m.Needs)+len(m.Writes) > 0 || m.HasMain
	return isDescribed && !m.IsEntrypoint(StandIn) && !m.IsEntrypoint(name)
}
