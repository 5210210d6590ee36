package shell

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/starkube/starkube/cluster/internal/guest/files"
)

// message is one thing as each dialect says it.
type message struct{ ash, dash, bash string }

func (sh *shell) pick(m message) string { return sh.wording(m.ash, m.dash, m.bash) }

func (sh *shell) wording(forAsh, forDash, forBash string) string {
	return [...]string{forAsh, forDash, forBash}[sh.dialect]
}

// failureStatus is 2 in ash and dash, and 1 in bash.
func (sh *shell) failureStatus() int {
	if sh.dialect == bash {
		return 1
	}
	return 2
}

// place is how the dialect begins an error: with the shell's name, the line, and the builtin that is running.
func (sh *shell) place() string {
	command := cmp.Or(sh.builtin, sh.within)
	if command != "" {
		command += ": "
	}
	switch {
	case sh.dialect == bash && sh.builtin == "":
		return sh.placeInBash(false)
	case sh.dialect == bash:
		return sh.placeInBash(false) + command
	case sh.dialect == dash:
		return fmt.Sprintf("%s: %d: %s", sh.name, sh.line, command)
	case sh.prompting || command == "" && !sh.fromFile:
		return sh.name + ": " + command
	case sh.options["c"] && !sh.isInSourcedFile():
		return fmt.Sprintf("%s: %sline %d: ", sh.name, command, sh.line-1)
	}
	return fmt.Sprintf("%s: %sline %d: ", sh.name, command, sh.line)
}

func (sh *shell) isInSourcedFile() bool {
	return sh.within != "" && sh.within != "eval" && sh.within != "-c"
}

func (sh *shell) placeInBash(isSyntax bool) string {
	name := sh.name
	switch {
	case sh.isInSourcedFile():
		name = sh.within
	case sh.prompting:
		return name + ": "
	case isSyntax && sh.within != "":
		name += ": " + sh.within
	case sh.options["c"] && len(sh.frames) > 0:
		name = "environment"
	}
	return fmt.Sprintf("%s: line %d: ", name, sh.line)
}

// complain prints an error as the dialect does, and sets the status.
func (sh *shell) complain(status int, format string, args ...any) int {
	fmt.Fprintf(sh.p.Stderr, "%s%s\n", sh.place(), fmt.Sprintf(format, args...))
	sh.status = status
	return status
}

// mutter prints one of the few errors that come without a place.
func (sh *shell) mutter(status int, format string, args ...any) int {
	fmt.Fprintf(sh.p.Stderr, format+"\n", args...)
	return status
}

// fatal is complain for an error that ends a script.
func (sh *shell) fatal(status int, format string, args ...any) int {
	if !sh.stopped() {
		sh.abort(sh.complain(status, format, args...))
	}
	return sh.status
}

// misuse is an error of one of POSIX's special builtins. It ends ash and dash, and gives bash the status.
func (sh *shell) misuse(status int, format string, args ...any) int {
	if sh.dialect == bash {
		return sh.complain(status, format, args...)
	}
	return sh.fatal(2, format, args...)
}

// reject is an error in an expansion or an assignment. It ends ash and dash, and makes bash give up the present line.
func (sh *shell) reject(format string, args ...any) {
	switch {
	case sh.stopped():
	case sh.dialect != bash:
		sh.fatal(2, format, args...)
	case sh.builtin != "":
		sh.complain(1, format, args...)
		sh.builtinFailed = true
	default:
		sh.complain(1, format, args...)
		sh.flow = abandoning
	}
}

func (sh *shell) abort(status int) {
	sh.status = status
	sh.flow = exiting
	if sh.prompting {
		sh.flow = returning
	}
}

// cannotRead is the error for a script that the shell was started with.
func (sh *shell) cannotRead(name string, err error) int {
	switch reason := files.Reason(err); {
	case sh.dialect == bash && errors.Is(err, fs.ErrNotExist):
		return sh.mutter(127, "%s: %s: %s", sh.name, name, reason)
	case sh.dialect == bash:
		return sh.mutter(126, "%s: %s: %s", sh.name, name, reason)
	case errors.Is(err, files.ErrIsDir):
		return 0
	}
	return sh.cannotOpenScript(name, err)
}

func (sh *shell) cannotOpenScript(name string, err error) int {
	reason := files.Reason(err)
	if sh.dialect == dash && errors.Is(err, fs.ErrNotExist) {
		reason = "No such file"
	}
	return sh.misuse(1, sh.wording("can't open '%s': %s", "cannot open %s: %s", "%s: %s"), name, reason)
}
