package proc

import (
	"cmp"
	"fmt"
	"io"
	"strings"
)

// What an unknown program prints, or an unknown image holds, is carried along as a text that names it, such as
// "the output of kv-cli". It passes to whoever reads a pipe or a file that it went into, and to whoever waits for a
// process that met it. The shell carries it through variables and branches. A failure that rests on it is forgiven.

// Unknown names what is not known, in words that fit into a sentence. It is empty if all is known.
type Unknown string

// RestOn notes that the status and the output of the process depend on something unknown.
func (p *Process) RestOn(unknown Unknown) {
	if p.Trusting && unknown != "" {
		p.Unknown = cmp.Or(p.Unknown, unknown)
		p.PrintsUnknown(unknown)
	}
}

// PrintsUnknown is RestOn for the output alone.
func (p *Process) PrintsUnknown(unknown Unknown) {
	if p.Trusting {
		p.unknownOutput = unknown
		p.Streams[1].markUnknown(unknown)
	}
}

// ForgetUnknown starts afresh, as a shell does for each command.
func (p *Process) ForgetUnknown() {
	p.Unknown, p.unknownOutput, p.MissingFile = "", "", ""
}

// Assume records something that is taken on trust. If that is refused, it says so and returns false.
func (p *Process) Assume(format string, args ...any) bool {
	if p.Machine.Assume == nil {
		return false
	}
	err := p.Machine.Assume(fmt.Sprintf(format, args...))
	if err != nil {
		_, _ = p.write(p.Streams[2], []byte("starkube: "+err.Error()+"\n"))
	}
	return err == nil
}

// AssumeSuccess records that a step which rests on the unknown is taken to go well. It returns false if that is refused.
func (p *Process) AssumeSuccess(unknown Unknown) bool {
	return p.Assume("%s is unknown, so what depends on it is assumed to succeed", unknown)
}

// Forgive returns the status of a program that has ended, or 0 if it failed only for a file that may really be there.
func (p *Process) Forgive(status int) int {
	missing := p.MissingFile
	p.MissingFile = ""
	if status == 0 || missing == "" || p.Err() != nil || !p.AssumeSuccess(missing) {
		return status
	}
	p.RestOn(missing)
	return 0
}

// hidesErrors holds while an error message would only be a guess.
func (p *Process) hidesErrors() bool { return p.Lenient && (p.Unknown != "" || p.MissingFile != "") }

// Running returns the machine's process whose turn it is, or nil.
func (m *Machine) Running() *Process {
	for _, p := range m.processes {
		if p.Machine == m && p.Task == m.Tasks.Running() {
			return p
		}
	}
	return nil
}

// UnknownSocket returns a stream that takes anything, and gives something unknown. The caller holds it.
func UnknownSocket(reply Unknown) *Stream {
	return &Stream{Reader: strings.NewReader(""), Writer: io.Discard, pipe: &pipe{unknown: reply}, holders: 1}
}

// Unknown names what has gone into a pipe or a file without being known. The stream may be nil.
func (s *Stream) Unknown() Unknown {
	switch {
	case s == nil:
		return ""
	case s.pipe != nil:
		return s.pipe.unknown
	case s.machine != nil:
		return s.machine.unknownFiles[s.file]
	}
	return ""
}

func (s *Stream) markUnknown(unknown Unknown) {
	switch {
	case s == nil || unknown == "":
	case s.pipe != nil:
		s.pipe.unknown = unknown
	case s.machine != nil:
		if s.machine.unknownFiles == nil {
			s.machine.unknownFiles = map[string]Unknown{}
		}
		s.machine.unknownFiles[s.file] = unknown
	}
}
