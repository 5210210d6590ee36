package proc

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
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
		return p.ownFile("mounts")
	case "/proc/sys/kernel/hostname":
		return Input(m.Hostname + "\n")
	case "/proc/sys/kernel/random/uuid":
		return Input(string(m.Random().UID()) + "\n")
	case "/sys/fs/cgroup/memory.max":
		if m.MemoryLimit == 0 {
			return Input("max\n")
		}
		return Input(fmt.Sprintln(m.MemoryLimit))
	}
	dir, file := path.Split(strings.Replace(name, "/self/", "/"+strconv.Itoa(p.PID)+"/", 1))
	for _, other := range m.Processes() {
		if dir == "/proc/"+strconv.Itoa(other.PID)+"/" {
			return other.ownFile(file)
		}
	}
	return nil
}

func (p *Process) ownFile(name string) *Stream {
	switch name {
	case "cmdline":
		return Input(p.Title + strings.Join(p.Args, "\x00") + "\x00")
	case "environ":
		return Input(strings.Join(p.Environ(), "\x00") + "\x00")
	case "mounts":
		var text strings.Builder
		for _, mount := range p.Machine.Mounts() {
			fmt.Fprintf(&text, "%s %s %[1]s %[3]s 0 0\n", mount.Type(), mount.Path, mount.Access())
		}
		return Input(text.String())
	case "comm":
		return Input(p.Name() + "\n")
	case "status":
		return Input(p.statusFile())
	}
	return nil
}

func (p *Process) statusFile() string {
	user := &p.Machine.User
	var held files.Capabilities
	if user.UID == 0 {
		held = user.Bounding()
	}
	groups := slices.Compact(slices.Sorted(slices.Values(append(slices.Clip(user.Groups), user.GID))))
	bit := map[bool]int{true: 1}
	return fmt.Sprintf("Name:\t%s\nUmask:\t%04o\nState:\tS (sleeping)\nPid:\t%d\nPPid:\t%d\n", p.Name(), uint32(p.Umask()), p.PID, p.ParentPID()) +
		fmt.Sprintf("Uid:\t%d\t%[1]d\t%[1]d\t%[1]d\nGid:\t%d\t%[2]d\t%[2]d\t%[2]d\nGroups:\t%s \n", user.UID, user.GID, strings.Trim(fmt.Sprint(groups), "[]")) +
		fmt.Sprintf("CapInh:\t%016x\nCapPrm:\t%016x\nCapEff:\t%016[2]x\nCapBnd:\t%016x\nCapAmb:\t%016[1]x\n", 0, held, user.Bounding()) +
		fmt.Sprintf("NoNewPrivs:\t%d\nSeccomp:\t%d\n", bit[user.NoNewPrivileges], 2*bit[user.Filtered])
}

// RootOf implements files.Neighbours.
func (m *Machine) RootOf(pid string) *files.View {
	for _, other := range m.Processes() {
		if view, ok := other.Machine.Files.(*files.View); ok && pid == strconv.Itoa(other.PID) && (m.User.UID == 0 || m.User.UID == other.Machine.User.UID) {
			return view
		}
	}
	return nil
}
