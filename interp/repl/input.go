package repl

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/starkube/starkube/interp/internal/engine"
)

// errDiscarded is Ctrl-C at a prompt.
var errDiscarded = errors.New("the input was discarded")

// A lineSource is a terminal or a pipe.
type lineSource interface {
	// read returns a line without its end. continued says that it belongs to an input that has begun.
	read(continued bool) (string, error)
	// pending reports whether more lines are on their way, as in a paste, so that a blank line need not end a block.
	pending() bool
	// discard drops those lines.
	discard()
}

// input is one statement, block or shell command.
type input struct {
	source string
	shell  bool
	line   int
}

// inputs groups lines into inputs.
type inputs struct {
	lines lineSource
	repl  *repl
	count int
	// held is the line that ended a block by starting the next input.
	held *string
}

func (in *inputs) read(continued bool) (string, error) {
	if line := in.held; line != nil {
		in.held = nil
		return *line, nil
	}
	in.count++
	return in.lines.read(continued)
}

func (in *inputs) discard() {
	in.held = nil
	in.lines.discard()
}

func (in *inputs) next() (input, error) {
	for {
		line, err := in.read(false)
		next := input{line: in.count}
		if err == nil {
			if next.source, next.shell = in.repl.shellLine(line); next.shell {
				next.source, err = in.shellCommand(next.source)
			} else {
				next.source, err = in.statement(line)
			}
		}
		if !errors.Is(err, errDiscarded) && (err != nil || strings.TrimSpace(next.source) != "") {
			return next, err
		}
	}
}

func (in *inputs) shellCommand(source string) (string, error) {
	shell := in.repl.engine.Builtins().Shell()
	for source += "\n"; shell != nil && shell.Unfinished(source); {
		line, err := in.read(true)
		if err != nil {
			return source, unlessEOF(err)
		}
		source += line + "\n"
	}
	return source, nil
}

// unlessEOF lets an input that was cut short be evaluated, so that its error is reported.
func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

var (
	startsBlock    = regexp.MustCompile(`^(def|if|for|while)\b`)
	continuesBlock = regexp.MustCompile(`^(\s|#|(else|elif)\b)`)
)

// statement reads the rest of a Starlark statement. The margin of its first line, as in text copied from inside a
// function, is taken off every line.
func (in *inputs) statement(first string) (string, error) {
	line := strings.TrimLeft(first, " \t")
	margin, isBlock := first[:len(first)-len(line)], startsBlock.MatchString(line)
	var source strings.Builder
	var scan scanner
	for hasBody := false; ; {
		source.WriteString(line + "\n")
		scan.feed(line + "\n")
		hasBody = hasBody || !scan.open() && scan.last == ':'
		endsTypedBlock := (!hasBody || strings.TrimSpace(line) == "") && !in.lines.pending()
		if !scan.open() && (!isBlock || endsTypedBlock) {
			return source.String(), nil
		}
		whole, err := in.read(true)
		if err != nil {
			return source.String(), unlessEOF(err)
		}
		if line = strings.TrimPrefix(whole, margin); !scan.open() && line != "" && !continuesBlock.MatchString(line) {
			in.held = &whole
			return source.String(), nil
		}
	}
}

var (
	shellProgram = regexp.MustCompile(`^(kubectl|k|helm|kustomize|curl|stern)(\s+|$)`)
	// afterVariable matches what follows a name in Starlark, and never starts a program's arguments.
	afterVariable = regexp.MustCompile(`^([-+*/%|&^]?=|[(\[,.])`)
)

// shellLine returns the command in a line that is meant for the shell.
func (r *repl) shellLine(line string) (command string, ok bool) {
	line = strings.TrimLeft(line, " \t")
	for _, mark := range []string{"$ ", "!"} {
		if command, ok := strings.CutPrefix(line, mark); ok {
			return command, true
		}
	}
	program := shellProgram.FindStringSubmatch(line)
	if program == nil || afterVariable.MatchString(line[len(program[0]):]) {
		return "", false
	}
	return line, !r.engine.Globals().Has(program[1]) || !engine.IsStarlark(line)
}
