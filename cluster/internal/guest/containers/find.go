package containers

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/programs"
)

// find returns the program that a name means in this container.
func (c *Container) find(p *proc.Process, name string) (proc.Program, error) {
	defer func() { p.MissingFile = "" }() // a search of the PATH misses many
	if name == images.Unmodelled {
		return c.standIn, nil
	}
	if program := c.findModelled(p, name); program != nil {
		return program, nil
	}
	if name == images.StandIn {
		return c.standIn, nil
	}
	program, err := c.findInstalled(p, name, 0)
	if c.Model.IsRead {
		if err == nil {
			return program, nil
		}
		if program, decided, err := c.findInReadImage(p, name, err); decided {
			return program, err
		}
	}
	if !c.Model.Assumed || strings.ContainsAny(name, " \t\n") {
		return program, err
	}
	// An assumed image is taken to have whatever it is asked to run.
	switch _, info, lookErr := p.LookPath(name); {
	case lookErr == nil && info.Program == "" && !errors.Is(err, fs.ErrNotExist), errors.Is(lookErr, fs.ErrPermission):
		return program, err
	case programs.IsTool(path.Base(name)):
		return lenient(programs.Named(path.Base(name))), nil
	}
	return c.standIn, nil
}

// maxInterpreters is how many scripts Linux lets stand between a command and a program.
const maxInterpreters = 4

func (c *Container) findInstalled(p *proc.Process, name string, depth int) (proc.Program, error) {
	file, info, err := p.LookPath(name)
	switch {
	case err != nil:
		return nil, err
	case programs.IsTool(info.Program):
		return lenient(c.sandbox.Program(info.Program)), nil
	case info.Program == images.StandIn:
		return c.standIn, nil
	case info.Program != "":
		return c.program(info.Program), nil
	}
	script, err := p.Machine.Files.Open(file, 0, 0)
	if err != nil {
		return nil, err
	}
	head := make([]byte, 256)
	n, _ := script.Read(head)
	line, _, _ := bytes.Cut(head[:n], []byte("\n"))
	if installed, found := bytes.CutPrefix(line, []byte(programs.Installed)); found {
		return c.program(string(installed)), nil
	}
	line, hasInterpreter := bytes.CutPrefix(line, []byte("#!"))
	// All that follows the interpreter is one argument. A script saved with CRLF names one that does not exist.
	words := strings.SplitN(strings.Trim(strings.ReplaceAll(string(line), "\t", " "), " "), " ", 2)
	if !hasInterpreter || words[0] == "" {
		return nil, proc.ErrFormat
	}
	if depth > maxInterpreters {
		return nil, files.ErrLoop
	}
	interpreter, err := c.findInstalled(p, p.Path(words[0]), depth+1)
	if err != nil {
		return nil, err
	}
	if len(words) == 2 {
		words[1] = strings.TrimLeft(words[1], " ")
	}
	if strings.Contains(name, "/") {
		file = name
	}
	return func(p *proc.Process) int {
		return p.Exec(interpreter, slices.Concat(words, []string{file}, p.Args[1:]))
	}, nil
}

// entrypoint is find for the runtime's own use, with its wording.
func (c *Container) entrypoint(command proc.Command) (proc.Program, error) {
	name := command.Args[0]
	// The runtime still has root's capabilities when it starts the command, so any execute bit will do.
	runtime := &proc.Process{Command: command, Machine: c.Machine}
	if c.User.UID != 0 && c.User.Bounding()&files.CapDACOverride != 0 {
		runtime.Machine = &proc.Machine{Files: c.Machine.Files}
	}
	program, err := c.find(runtime, name)
	if err == nil {
		return program, nil
	}
	switch _, _, lookErr := runtime.LookPath(name); {
	case lookErr == nil:
		return func(p *proc.Process) int {
			fmt.Fprintf(p.Stderr, "exec %s: %s\n", name, strings.ToLower(err.Error()))
			return 1
		}, nil
	case !strings.Contains(name, "/"):
		return nil, fmt.Errorf("exec: %q: executable file not found in $PATH", name)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("exec: %q: permission denied", name)
	}
	return nil, fmt.Errorf("exec: %q: stat %s: %s", name, name, strings.ToLower(err.Error()))
}
