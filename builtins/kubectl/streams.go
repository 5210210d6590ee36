package kubectl

import (
	"fmt"
	"io"

	"k8s.io/cli-runtime/pkg/printers"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

// stdio is a command's standard streams, and the messages that kubectl itself writes to them.
type stdio struct {
	command *cluster.Command
	cluster kube.Client
	names   *fileNames
	args    *borrowedArgs
	// broken is the first failure to write to stdout, which ends a command that follows changes.
	broken error
}

// The streams can block the run's task and let another kubectl start, so each first gives back what is borrowed.
type (
	input       struct{ *stdio }
	output      struct{ *stdio }
	errorOutput struct{ *stdio }
)

func (s input) Read(buffer []byte) (int, error) {
	s.args.giveBack()
	if s.command.Stdin == nil {
		return 0, io.EOF
	}
	return s.command.Stdin.Read(buffer)
}

func (s output) Write(data []byte) (int, error) {
	s.args.giveBack()
	if s.names.inOutput {
		_, err := io.WriteString(s.command.Stdout, s.names.asTyped(string(data)))
		return len(data), err
	}
	n, err := s.command.Stdout.Write(data)
	if s.broken == nil {
		s.broken = err
	}
	return n, err
}

func (s errorOutput) Write(data []byte) (int, error) {
	s.args.giveBack()
	_, err := io.WriteString(s.command.Stderr, s.names.asTyped(string(data)))
	return len(data), err
}

// log writes a line in klog's format.
func (s *stdio) log(severity rune, format string, args ...any) {
	s.logFrom("kubectl", severity, fmt.Sprintf(format, args...))
}

func (s *stdio) logFrom(source string, severity rune, message string) {
	fmt.Fprintf(errorOutput{s}, "%c%s       1 %s] %s\n", severity, s.cluster.Now().Format("0102 15:04:05.000000"), source, message)
}

func (s *stdio) warn(text string) {
	printers.NewWarningPrinter(errorOutput{s}, printers.WarningPrinterOptions{}).Print(text)
}
