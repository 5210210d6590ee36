package proc

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/internal/prompt"
)

// bytesPerStep is how much reading or writing counts as one step of computing.
const bytesPerStep = 2048

// Stream is an open file or the end of a pipe, which processes share. It closes when the last of them lets go.
type Stream struct {
	Reader io.Reader
	Writer io.Writer
	// Terminal says that a person is at the other end.
	Terminal bool
	// Keyboard is set on the user's own terminal, if its lines can be edited.
	Keyboard Keyboard
	// Prompt is set while a shell waits for a command on the stream.
	Prompt *prompt.Prompt
	Close  func()

	holders int
	// Either pipe, or file on machine, is what the stream leads to, if it is one of those.
	pipe    *pipe
	machine *Machine
	file    string
}

// Streams is a table of file descriptors.
type Streams [10]*Stream

// Retain adds a holder to each stream.
func (s *Streams) Retain() {
	for _, stream := range s {
		stream.Retain()
	}
}

// Release undoes Retain.
func (s *Streams) Release() {
	for _, stream := range s {
		stream.Release()
	}
}

// Retain adds a holder. The stream may be nil.
func (s *Stream) Retain() {
	if s != nil {
		s.holders++
	}
}

// Release undoes Retain.
func (s *Stream) Release() {
	if s == nil {
		return
	}
	if s.holders--; s.holders == 0 && s.Close != nil {
		s.Close()
	}
}

// IsTerminal reports whether a person is at the other end. The stream may be nil.
func (s *Stream) IsTerminal() bool { return s != nil && s.Terminal }

// Input returns a stream that reads text.
func Input(text string) *Stream { return &Stream{Reader: strings.NewReader(text)} }

// OpenStream opens a file by the flags of os.OpenFile. The names under /dev and /proc for the process's own streams
// and those of its container's first process work too. The caller holds the result.
func (p *Process) OpenStream(name string, flag int) (*Stream, error) {
	stream := p.namedStream(path.Clean(p.Path(name)))
	if stream == nil {
		if name == "" {
			return nil, files.ErrNotExist
		}
		file, err := p.Machine.Files.Open(p.Path(name), flag, 0o666&^p.Umask())
		if err != nil {
			return nil, err
		}
		stream = &Stream{Reader: file, Writer: file, Close: func() { _ = file.Close() }}
		stream.machine, stream.file = p.Machine, path.Clean(p.Path(name))
		if flag&os.O_TRUNC != 0 {
			delete(p.Machine.unknownFiles, stream.file)
		}
	}
	stream.Retain()
	return stream, nil
}

func (p *Process) namedStream(name string) *Stream {
	if !strings.HasPrefix(name, "/dev/") && !strings.HasPrefix(name, "/proc/") && !strings.HasPrefix(name, "/sys/") {
		return nil
	}
	switch name {
	case "/dev/stdin":
		return p.Streams[0]
	case "/dev/stdout":
		return p.Streams[1]
	case "/dev/stderr":
		return p.Streams[2]
	case "/dev/null":
		return &Stream{Reader: strings.NewReader(""), Writer: io.Discard}
	}
	dir, base := path.Split(name)
	fd, err := strconv.Atoi(base)
	switch {
	case err != nil || fd < 0 || fd >= len(p.Streams):
	case dir == "/dev/fd/" || dir == "/proc/self/fd/":
		return p.Streams[fd]
	case dir == "/proc/1/fd/" && !p.Machine.Interactive && p.Err() == nil:
		return p.Machine.processes[0].Streams[fd]
	}
	return p.kernelFile(name)
}

// Open is OpenStream for a program's own use.
func (p *Process) Open(name string, flag int) (io.ReadWriteCloser, error) {
	stream, err := p.OpenStream(name, flag)
	if err != nil {
		return nil, err
	}
	return &heldStream{p, stream}, nil
}

// ReadFile returns the content of a file.
func (p *Process) ReadFile(name string) ([]byte, error) {
	file, err := p.Open(name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	data, err := p.ReadAll(file)
	return data, errors.Join(err, file.Close())
}

// WriteFile replaces the content of a file.
func (p *Process) WriteFile(name string, data []byte) error {
	file, err := p.Open(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// Mkdir makes a folder.
func (p *Process) Mkdir(name string) error {
	return p.Machine.Files.Mkdir(p.Path(name), 0o777&^p.Umask())
}

// Stat describes a file that the process names.
func (p *Process) Stat(name string) (files.Info, error) {
	if name == "" {
		return files.Info{}, files.ErrNotExist
	}
	if p.namedStream(name) != nil {
		return files.Info{Mode: fs.ModeDevice | fs.ModeCharDevice | 0o666}, nil
	}
	return p.Machine.Files.Stat(p.Path(name))
}

// ErrOutOfMemory is what a program gets that tries to hold more input than a volume could.
const ErrOutOfMemory files.Error = "Out of memory"

// ReadAll is io.ReadAll within the machine's memory. Input that is larger than a volume is taken to be endless.
func (p *Process) ReadAll(r io.Reader) ([]byte, error) {
	room := min(cmp.Or(p.Machine.MemoryLimit, files.MaxVolumeSize), files.MaxVolumeSize)
	data, err := io.ReadAll(io.LimitReader(r, room+1))
	if int64(len(data)) > room {
		return nil, p.Exhaust()
	}
	p.Machine.checkMemory(int64(len(data)))
	return data, cmp.Or(p.Err(), err)
}

// Exhaust is for a program that would go on taking memory without end. A container with a limit is killed.
func (p *Process) Exhaust() error {
	p.Machine.checkMemory(endless)
	return cmp.Or(p.Err(), error(ErrOutOfMemory))
}

type (
	stdin  struct{ process *Process }
	stdout struct{ process *Process }
	stderr struct{ process *Process }
)

func (s stdin) Read(buffer []byte) (int, error) { return s.process.read(s.process.Streams[0], buffer) }

func (s stdout) Write(data []byte) (int, error) { return s.process.write(s.process.Streams[1], data) }

func (s stderr) Write(data []byte) (int, error) {
	if s.process.hidesErrors() {
		return len(data), nil
	}
	return s.process.write(s.process.Streams[2], data)
}

type heldStream struct {
	process *Process
	stream  *Stream
}

func (h *heldStream) Read(buffer []byte) (int, error) { return h.process.read(h.stream, buffer) }
func (h *heldStream) Write(data []byte) (int, error)  { return h.process.write(h.stream, data) }

func (h *heldStream) Close() error {
	h.stream.Release()
	h.stream = nil
	return nil
}

func (p *Process) read(stream *Stream, buffer []byte) (int, error) {
	if err := p.Err(); err != nil {
		return 0, err
	}
	if stream == nil || stream.Reader == nil {
		return 0, io.EOF
	}
	n, err := stream.Reader.Read(buffer)
	p.RestOn(stream.Unknown())
	return n, p.afterTransfer(n, err)
}

func (p *Process) write(stream *Stream, data []byte) (int, error) {
	if err := p.Err(); err != nil {
		return 0, err
	}
	if stream == nil || stream.Writer == nil {
		return 0, files.ErrBadFile
	}
	stream.markUnknown(cmp.Or(p.Unknown, p.unknownOutput))
	n, err := stream.Writer.Write(data)
	if errors.Is(err, ErrBrokenPipe) {
		p.Signal(SIGPIPE)
	}
	return n, p.afterTransfer(n+bytesPerStep+bytes.Count(data, []byte("\n"))*bytesPerStep/16, err)
}

func (p *Process) afterTransfer(size int, err error) error {
	if err != nil || p.Machine.Tasks.Running() != p.Task || p.Task.IsOutside() {
		return err
	}
	return p.Spend(size / bytesPerStep)
}
