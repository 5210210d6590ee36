package proc

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/files"
)

// Mounts lists what is mounted in a container. The user's own machine shows none.
func (m *Machine) Mounts() []files.Mount {
	if view, ok := m.Files.(*files.View); ok {
		return view.Mounts()
	}
	return nil
}

// kernelFile returns one of the few files under /proc and /sys that are simulated, or nil.
func (p *Process) kernelFile(name string) *Stream {
	m := p.Machine
	if m.Interactive || !strings.HasPrefix(name, "/proc/") && !strings.HasPrefix(name, "/sys/") {
		return nil
	}
	switch name {
	case "/proc/mounts":
		var text strings.Builder
		for _, mount := range m.Mounts() {
			fmt.Fprintf(&text, "tmpfs %s tmpfs %s 0 0\n", mount.Path, mount.Access())
		}
		return Input(text.String())
	case "/sys/fs/cgroup/memory.max":
		if m.MemoryLimit == 0 {
			return Input("max\n")
		}
		return Input(fmt.Sprintln(m.MemoryLimit))
	}
	dir, file := path.Split(strings.Replace(name, "/self/", "/"+strconv.Itoa(p.PID)+"/", 1))
	for _, other := range m.Processes() {
		if words := map[string][]string{"cmdline": other.Args, "environ": other.Environ()}[file]; words != nil && dir == "/proc/"+strconv.Itoa(other.PID)+"/" {
			return Input(strings.Join(words, "\x00") + "\x00")
		}
	}
	return nil
}
