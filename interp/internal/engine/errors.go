package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

const (
	// InputName is the file name of what is typed at the REPL. Positions in it are not shown.
	InputName = "<input>"
	// maxCallers keeps the report of a runaway recursion short.
	maxCallers    = 8
	maxQuotedLine = 200
)

// scriptError is a report for the script's author that keeps its causes for the host program.
type scriptError struct {
	report string
	causes []error
}

func (e scriptError) Error() string   { return e.report }
func (e scriptError) Unwrap() []error { return e.causes }

// explain says where the script failed, why, and how it got there. stopped is the guard's reason, if it had one.
func (e *Engine) explain(ctx context.Context, err, stopped error) error {
	message, stack := innermost(err)
	if name, ok := strings.CutPrefix(message, "undefined: "); ok && !strings.Contains(name, " ") {
		message += e.builtins.Suggest(name)
	}
	causes := []error{err}
	if stopped != nil {
		message, causes = stopped.Error(), []error{stopped}
	} else if ctx.Err() != nil {
		message, causes = "interrupted", append(causes, ctx.Err())
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			message += ": " + ctx.Err().Error()
		}
	}
	// A fault that shows inside the standard library is the caller's to fix.
	stack = slices.DeleteFunc(stack, func(at syntax.Position) bool {
		return at.Line == 0 || at.Filename() == InputName || strings.HasPrefix(at.Filename(), stdlibPrefix)
	})
	message = strings.ReplaceAll(message, "\n", "\n  ")
	if len(stack) == 0 {
		return scriptError{message, causes}
	}
	report := fmt.Sprintf("%s: %s%s", stack[0], message, e.quote(stack[0]))
	for i, caller := range slices.Compact(stack)[1:] {
		if i == maxCallers {
			report += "\n  ..."
			break
		}
		report += fmt.Sprintf("\n  called from %s", caller)
	}
	return scriptError{report, causes}
}

// innermost returns the first cause of an error, and the positions that led to it, innermost first.
func innermost(err error) (message string, stack []syntax.Position) {
	message = err.Error()
	for ; err != nil; err = errors.Unwrap(err) {
		switch err := err.(type) { //nolint:errorlint // each link of the chain is wanted
		case *starlark.EvalError:
			message, stack = err.Msg, nil
			for _, frame := range slices.Backward(err.CallStack) {
				stack = append(stack, frame.Pos)
			}
		case syntax.Error:
			return err.Msg, slices.Insert(stack, 0, err.Pos)
		case resolve.ErrorList:
			return err[0].Msg, slices.Insert(stack, 0, err[0].Pos)
		}
	}
	return message, stack
}

// quote returns the source line at a position, on a line of its own.
func (e *Engine) quote(at syntax.Position) string {
	line := strings.TrimSpace(lineAt(e.builtins.Source(at.Filename()), at))
	if line == "" {
		return ""
	}
	return fmt.Sprintf("\n  %d | %.*s", at.Line, maxQuotedLine, line)
}

func lineAt(text string, at syntax.Position) string {
	if lines := strings.Split(text, "\n"); at.Line > 0 && int(at.Line) <= len(lines) {
		return lines[at.Line-1]
	}
	return ""
}
