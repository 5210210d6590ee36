package kubectl

import "io"

// The streams can block the run's task and let another kubectl start, so each first gives back what is borrowed.
type (
	input       struct{ *run }
	output      struct{ *run }
	errorOutput struct{ *run }
)

func (s input) Read(buffer []byte) (int, error) {
	s.returnArgs()
	if s.Stdin == nil {
		return 0, io.EOF
	}
	return s.Stdin.Read(buffer)
}

func (s output) Write(data []byte) (int, error) {
	s.returnArgs()
	if s.files.inOutput {
		_, err := io.WriteString(s.Stdout, s.files.asTyped(string(data)))
		return len(data), err
	}
	n, err := s.Stdout.Write(data)
	if s.broken == nil {
		s.broken = err
	}
	return n, err
}

func (s errorOutput) Write(data []byte) (int, error) {
	s.returnArgs()
	_, err := io.WriteString(s.Stderr, s.files.asTyped(string(data)))
	return len(data), err
}
