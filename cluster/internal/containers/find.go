package containers

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/starkube/starkube/cluster/internal/files"
	"github.com/starkube/starkube/cluster/internal/images"
	"github.com/starkube/starkube/cluster/internal/proc"
	"github.com/starkube/starkube/cluster/internal/programs"
)

// find returns the program that a name means in this container.
func (c *Container) find(p *proc.Process, name string) (proc.Program, error) {
	if name == images.StandIn {
		return c.standIn, nil
	}
	program, err := c.findInstalled(p, name)
	if !c.Model.Assumed || strings.ContainsAny(name, " \t\n") {
		return program, err
	}
	// An assumed image is taken to have whatever it is asked to run.
	switch _, info, lookErr := p.LookPath(name); {
	case lookErr == nil && info.Program == "" && !errors.Is(err, fs.ErrNotExist), errors.Is(lookErr, fs.ErrPermission):
		return program, err
	case programs.IsTool(path.Base(name)):
		return programs.Named(path.Base(name)), nil
	}
	return c.standIn, nil
}

func (c *Container) findInstalled(p *proc.Process, name string) (proc.Program, error) {
	file, info, err := p.LookPath(name)
	switch {
	case err != nil:
		return nil, err
	case info.Program != "":
		return c.sandbox.Program(info.Program), nil
	}
	script, err := p.Machine.Files.Open(file, 0, 0)
	if err != nil {
		return nil, err
	}
	head := make([]byte, 256)
	n, _ := script.Read(head)
	line, _, _ := bytes.Cut(head[:n], []byte("\n"))
	line, hasInterpreter := bytes.CutPrefix(line, []byte("#!"))
	// A script saved with CRLF names an interpreter that does not exist, here as under Linux.
	words := strings.FieldsFunc(string(line), func(r rune) bool { return r == ' ' || r == '\t' })
	if !hasInterpreter || len(words) == 0 {
		return nil, proc.ErrFormat
	}
	_, interpreter, err := p.LookPath(words[0])
	if err != nil || interpreter.Program == "" {
		return nil, files.ErrNotExist
	}
	return func(p *proc.Process) int {
		return p.Exec(programs.Named(interpreter.Program), append(append(words, file), p.Args[1:]...))
	}, nil
}

// entrypoint is find for the runtime's own use, with its wording.
func (c *Container) entrypoint(command proc.Command) (proc.Program, error) {
	name := command.Args[0]
	runtime := &proc.Process{Command: command, Machine: c.Machine}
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
