package helm

import (
	"strings"

	"github.com/starkube/starkube/cluster"
)

// taskCalls takes whatever can block to the goroutine that the cluster knows as this program's task. The library works
// on goroutines of its own.
type taskCalls chan func()

// do returns when the task has made the call.
func (t taskCalls) do(call func()) {
	done := make(chan struct{})
	t <- func() {
		defer close(done)
		call()
	}
	<-done
}

// wrapStreams returns a command whose streams any goroutine may use.
func (t taskCalls) wrapStreams(command cluster.Command) *cluster.Command {
	command.Stdout = stream{task: t, transfer: command.Stdout.Write}
	command.Stderr = stream{task: t, transfer: command.Stderr.Write}
	if command.Stdin == nil {
		command.Stdin = strings.NewReader("")
	} else {
		command.Stdin = stream{task: t, transfer: command.Stdin.Read}
	}
	return &command
}

type stream struct {
	task     taskCalls
	transfer func([]byte) (int, error)
}

func (s stream) Read(buffer []byte) (int, error) { return s.Write(buffer) }

func (s stream) Write(data []byte) (n int, err error) {
	s.task.do(func() { n, err = s.transfer(data) })
	return n, err
}
