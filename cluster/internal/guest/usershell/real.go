package usershell

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// chunkSize is how much simulated input a program of the host is given at once.
const chunkSize = 64 << 10

// realRun is a program of the host being run. It takes no virtual time: the task keeps its turn while the program
// computes. Since nobody can tell computing from waiting for input, the program starts only once it has a whole chunk
// of that, or all there is.
type realRun struct {
	p      *proc.Process
	events chan event
	done   chan struct{}
	// awaited counts the outputs that are still open, and the process itself.
	awaited int
	// theirs are the ends of pipes that only the program needs.
	theirs []io.Closer
}

type event struct {
	// output is where data goes. Without data, one of the awaited things has ended.
	output io.Writer
	data   []byte
	// fed says that the program's input has taken the last chunk.
	fed bool
}

func (m *Machine) runReal(p *proc.Process, file string) int {
	p.Machine.Glances++
	env, err := m.environment(p)
	if err != nil {
		return p.Failf("%v", err)
	}
	command := exec.CommandContext(m.Context, file)
	command.Args, command.Dir, command.Env = p.Args, p.Dir, env
	r := &realRun{p: p, events: make(chan event), done: make(chan struct{})}
	defer close(r.done)
	input, err := r.connect(command)
	if err == nil {
		err = command.Start()
	}
	for _, end := range r.theirs {
		_ = end.Close()
	}
	defer input.giveBack()
	if err != nil {
		p.Failf("%s", files.Reason(err))
		return 126
	}
	r.await(func() { _ = command.Wait() })
	p.AtExit(func() { _ = command.Process.Kill() })
	if !r.relay(input) {
		return 0
	}
	if status, ok := command.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return command.ProcessState.ExitCode()
}

// environment points KUBECONFIG at an empty file, unless the script has set it, so that a kubectl which the program
// starts finds no real cluster.
func (m *Machine) environment(p *proc.Process) ([]string, error) {
	if p.Getenv("KUBECONFIG") != "" {
		return p.Env, nil
	}
	dir, err := m.tempDir()
	if err != nil {
		return nil, err
	}
	empty := filepath.Join(dir, "kubeconfig")
	return append(slices.Clip(p.Env), "KUBECONFIG="+empty), os.WriteFile(empty, nil, 0o600)
}

// connect takes the outputs last: that clears a line of progress, which the wait for input could draw again.
func (r *realRun) connect(command *exec.Cmd) (input *realInput, err error) {
	if input, err = r.connectInput(command); err != nil {
		return input, err
	}
	streams := r.p.Streams
	if command.Stdout, err = r.output(streams[1], r.p.Stdout); streams[2] == streams[1] {
		command.Stderr = command.Stdout
	} else if err == nil {
		command.Stderr, err = r.output(streams[2], r.p.Stderr)
	}
	return input, err
}

func (r *realRun) connectInput(command *exec.Cmd) (input *realInput, err error) {
	stream := r.p.Streams[0]
	if stream == nil {
		return nil, nil
	}
	if file := fileOf(stream.Reader); file != nil {
		command.Stdin = file
		return nil, nil
	}
	input = &realInput{run: r, stream: stream}
	if input.reader, input.writer, err = os.Pipe(); err != nil {
		return nil, err
	}
	command.Stdin = input.reader
	input.feed()
	return input, r.p.Err()
}

func fileOf(stream any) *os.File {
	if input, ok := stream.(*Input); ok {
		return input.file
	}
	if wrapped, ok := stream.(interface{ File() *os.File }); ok { // the command's output, while it may show progress
		return wrapped.File()
	}
	file, _ := stream.(*os.File)
	return file
}

func (r *realRun) output(stream *proc.Stream, simulated io.Writer) (io.Writer, error) {
	if stream == nil || stream.Writer == io.Discard {
		return nil, nil
	}
	if file := fileOf(stream.Writer); file != nil {
		return file, nil
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	r.theirs = append(r.theirs, writer)
	r.await(func() {
		defer reader.Close() //nolint:errcheck // it was only read
		for buffer := make([]byte, chunkSize); ; {
			n, err := reader.Read(buffer)
			if err != nil || !r.send(event{output: simulated, data: slices.Clone(buffer[:n])}) {
				return
			}
		}
	})
	return writer, nil
}

func (r *realRun) await(block func()) {
	r.awaited++
	go func() {
		block()
		r.send(event{})
	}()
}

func (r *realRun) send(e event) bool {
	select {
	case r.events <- e:
		return true
	case <-r.done:
		return false
	}
}

// relay carries data both ways until the program has ended. It reports false if the process was killed first.
func (r *realRun) relay(input *realInput) bool {
	for r.awaited > 0 && r.p.Err() == nil {
		var e event
		switch r.p.Task.Outside(func() { e = <-r.events }); {
		case e.fed:
			input.feed()
		case e.output != nil:
			_, _ = e.output.Write(e.data)
		default:
			r.awaited--
		}
	}
	return r.p.Err() == nil
}

// realInput is a simulated stream as a real pipe.
type realInput struct {
	run            *realRun
	stream         *proc.Stream
	reader, writer *os.File
	// written is closed once the last chunk is in the pipe.
	written chan struct{}
}

func (in *realInput) feed() {
	chunk := make([]byte, chunkSize)
	n, err := io.ReadFull(in.run.p.Stdin, chunk)
	written := make(chan struct{})
	in.written = written
	go func() {
		_, _ = in.writer.Write(chunk[:n])
		if close(written); err != nil {
			_ = in.writer.Close()
		} else {
			in.run.send(event{fed: true})
		}
	}()
}

// giveBack returns what the program did not read to the stream, for the next command of a loop or a list.
func (in *realInput) giveBack() {
	if in == nil {
		return
	}
	go func() {
		<-in.written
		_ = in.writer.Close()
	}()
	unread, err := io.ReadAll(in.reader)
	if errors.Join(err, in.reader.Close()) == nil && len(unread) > 0 {
		in.stream.Reader = io.MultiReader(bytes.NewReader(unread), in.stream.Reader)
	}
}
