// Package usershell is the machine that the user's own shell runs on: the host's files and, where allowed, its
// programs, together with the cluster's tools and its simulated network.
package usershell

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/files"
	"github.com/starkube/starkube/cluster/internal/proc"
	"github.com/starkube/starkube/cluster/internal/programs"
)

// ownPrograms are never the host's: they wait, tell the time, use the network or start other programs.
var ownPrograms = strings.Fields("sh bash sleep usleep date env nohup timeout watch xargs which curl wget nc")

// errNoHost explains why a program that the host may well have was not run.
const errNoHost files.Error = "not built into starkube, and programs of the host run only with --allow-host"

// Machine is the user's machine.
type Machine struct {
	*proc.Machine
	// Tools are found before any other program.
	Tools map[string]proc.Program
	// Host allows the host's programs, and with them its network.
	Host bool
	// Context is that of the command line being run. Its end interrupts a program of the host.
	Context context.Context

	resolve func(path string) (string, error)
	temp    string
}

// New returns a machine with no processes. resolve says which of the host's files it may use; nil allows all.
func New(env *control.Env, network proc.Network, resolve func(path string) (string, error)) *Machine {
	m := &Machine{Tools: map[string]proc.Program{}, resolve: resolve}
	m.Machine = &proc.Machine{
		Tasks: env.Tasks, Clock: env.Clock, Network: network, Hostname: "localhost", Flavor: proc.GNU, Interactive: true,
		Files: hostFiles{m.Resolve}, Find: m.find, Provides: m.provides, Real: m.findReal, TempDir: m.tempDir,
		Chance: env.Dice.Fixed("shell"), Table: &proc.Table{},
	}
	return m
}

// Resolve returns the host's path for an absolute one, or why it may not be used.
func (m *Machine) Resolve(name string) (string, error) {
	if m.resolve == nil || m.temp != "" && strings.HasPrefix(path.Clean(name), m.temp+"/") {
		return name, nil
	}
	return m.resolve(name)
}

// Allow lets the machine use files wherever they are, until undo is called.
func (m *Machine) Allow(names []string) (undo func()) {
	resolve := m.resolve
	if resolve != nil {
		m.resolve = func(name string) (string, error) {
			if slices.Contains(names, name) {
				return name, nil
			}
			return resolve(name)
		}
	}
	return func() { m.resolve = resolve }
}

func (m *Machine) tempDir() (_ string, err error) {
	if m.temp == "" {
		m.temp, err = os.MkdirTemp("", "starkube-")
	}
	return m.temp, err
}

// Close kills the background jobs, and removes the temporary files.
func (m *Machine) Close() {
	if m.Halt(); m.temp != "" {
		_ = os.RemoveAll(m.temp)
		m.temp = ""
	}
}

func (m *Machine) provides(name string) bool {
	return m.Tools[name] != nil || slices.Contains(ownPrograms, name) || !m.Host && programs.IsTool(name)
}

func (m *Machine) find(p *proc.Process, name string) (proc.Program, error) {
	if dir, base := path.Split(name); dir == "/bin/" || dir == "/usr/bin/" {
		if slices.Contains(ownPrograms, base) {
			name = base
		}
	}
	switch {
	case m.Tools[name] != nil:
		return m.Tools[name], nil
	case m.provides(name):
		return programs.Named(name), nil
	case strings.Contains(name, "/") && isShellScript(p, name):
		return func(p *proc.Process) int { return p.Exec(programs.Named("bash"), append([]string{"bash"}, p.Args...)) }, nil
	}
	return m.findReal(p, name)
}

// isShellScript holds for a script that the user runs by its path, so that the kubectl in it is the cluster's.
func isShellScript(p *proc.Process, name string) bool {
	file, _, err := p.LookPath(name)
	if err != nil {
		return false
	}
	script, err := p.Machine.Files.Open(file, os.O_RDONLY, 0)
	if err != nil {
		return false
	}
	defer script.Close() //nolint:errcheck // it was only read
	head := make([]byte, 64)
	n, _ := script.Read(head)
	line, _, _ := strings.Cut(string(head[:n]), "\n")
	return strings.HasPrefix(line, "#!") && slices.ContainsFunc(strings.Fields(line), func(word string) bool {
		return path.Base(word) == "sh" || path.Base(word) == "bash"
	})
}

func (m *Machine) findReal(p *proc.Process, name string) (proc.Program, error) {
	if !m.Host {
		return nil, errNoHost
	}
	file, _, err := p.LookPath(name)
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		err = files.ErrNotExist
	}
	return func(p *proc.Process) int { return m.runReal(p, file) }, err
}
