package cluster

import (
	"context"
	"io"
	"net/http"
)

// A Program is a command, such as kubectl, that a shell can run. It returns its exit status.
//
// It runs as a task of the cluster: no virtual time passes while it computes, and it blocks only by waiting on the
// cluster with ctx or by using its streams. Those calls fail once it has been killed, and it must then return.
type Program func(ctx context.Context, cmd *Command) int

// Command is one run of a [Program].
type Command struct {
	// Args starts with the name that the program was called by.
	Args []string
	// Env holds the exported variables, as NAME=value.
	Env []string
	// Dir is the absolute path of the working folder of the shell, which need not be that of the Go process.
	Dir string

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal says that a person is watching Stdout, so a command that follows changes goes on until interrupted.
	Terminal bool
	// Background says that the command was started with & or under timeout, so one that follows changes goes on until killed.
	Background bool

	// Resolve returns the host's path for a file name that the user gave, or an error if the shell may not read it.
	Resolve func(name string) (string, error)
	// Network says whether the program may use the host's network.
	Network bool
	// Listen serves plain HTTP on a port of the simulated localhost until the program ends. It opens no port of the host.
	// A response's body must end.
	Listen func(port uint16, serve func(*http.Request) *http.Response) error
	// CatchInterrupts keeps SIGINT and SIGTERM from ending the program. They end the context that it returns instead,
	// as does Ctrl-C.
	CatchInterrupts func() context.Context
	// Shell runs a command line, such as $EDITOR's, as a child with the same streams, and returns its exit status.
	// The child may read and write the given files wherever they are.
	Shell func(line string, files ...string) int
}
