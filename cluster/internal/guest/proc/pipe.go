package proc

import (
	"bytes"
	"io"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/sim/task"
)

// pipeCapacity is how far a writer may get ahead of its reader before it blocks.
const pipeCapacity = 64 << 10

// ErrBrokenPipe is what a write gets once nobody is left to read it.
const ErrBrokenPipe files.Error = "Broken pipe"

type pipe struct {
	tasks                  *task.Scheduler
	buffer                 bytes.Buffer
	readerGone, writerGone bool
	// pendingEOF ends one read, as Ctrl-D does at a terminal.
	pendingEOF               bool
	becameReadable, gaveRoom task.Signal
	unknown                  Unknown
}

// NewPipe returns the two ends of a pipe. The caller holds both.
func NewPipe(tasks *task.Scheduler) (reader, writer *Stream) {
	p := &pipe{tasks: tasks}
	reader = &Stream{Reader: p, pipe: p, holders: 1, Close: func() {
		p.readerGone = true
		p.gaveRoom.Broadcast()
	}}
	writer = &Stream{Writer: p, pipe: p, holders: 1, Close: func() {
		p.writerGone = true
		p.becameReadable.Broadcast()
	}}
	return reader, writer
}

// IsAwaited reports whether the stream is the writing end of a pipe whose reader is blocked. It may be nil.
func (s *Stream) IsAwaited() bool {
	if s == nil {
		return false
	}
	p, isPipe := s.Writer.(*pipe)
	return isPipe && p.becameReadable.HasWaiters()
}

// SendEOF is Ctrl-D on the writing end of a pipe: the reader meets the end of its input, and the pipe stays open.
func (s *Stream) SendEOF() {
	p := s.Writer.(*pipe)
	p.pendingEOF = true
	p.becameReadable.Broadcast()
}

func (p *pipe) Read(buffer []byte) (int, error) {
	for p.buffer.Len() == 0 {
		if p.writerGone || p.pendingEOF {
			p.pendingEOF = false
			return 0, io.EOF
		}
		if err := p.becameReadable.Wait(p.tasks.Running(), time.Time{}); err != nil {
			return 0, err
		}
	}
	p.gaveRoom.Broadcast()
	return p.buffer.Read(buffer)
}

// Write never blocks code from outside the cluster, which may be on any goroutine.
func (p *pipe) Write(data []byte) (int, error) {
	writer := p.tasks.Running()
	for !p.readerGone && p.buffer.Len() >= pipeCapacity && writer != nil && !writer.IsOutside() {
		if err := p.gaveRoom.Wait(writer, time.Time{}); err != nil {
			return 0, err
		}
	}
	if p.readerGone {
		return 0, ErrBrokenPipe
	}
	p.becameReadable.Broadcast()
	return p.buffer.Write(data)
}
