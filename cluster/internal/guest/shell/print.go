package shell

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// asProgram runs a builtin as the program of its name: BusyBox's, or GNU's, which is much like bash's.
func asProgram(p *proc.Process, run builtin) int {
	d := ash
	if p.Machine.Flavor == proc.GNU {
		d = bash
	}
	state := &State{dialect: d, name: p.Name(), variables: map[string]variable{}}
	sh := &shell{State: state, p: p, prompting: true} // so that its errors name no line
	return run(sh, append([]string{p.Name()}, p.Args[1:]...))
}

// Echo is the program.
func Echo(p *proc.Process) int { return asProgram(p, (*shell).echo) }

// Printf is the program.
func Printf(p *proc.Process) int { return asProgram(p, (*shell).printfBuiltin) }

// echo, as dash has it, always reads escapes and knows no flag but one -n.
func (sh *shell) echo(args []string) int {
	words, end, escaped := args[1:], "\n", sh.dialect == dash
	if sh.dialect == dash && len(words) > 0 && words[0] == "-n" {
		words, end = words[1:], ""
	}
	for sh.dialect != dash && len(words) > 0 && isEchoFlag(words[0]) {
		if last := strings.LastIndexAny(words[0], sh.wording("e", "", "eE")); last > 0 {
			escaped = words[0][last] == 'e'
		}
		if strings.Contains(words[0], "n") {
			end = ""
		}
		words = words[1:]
	}
	line := strings.Join(words, " ") + end
	if escaped {
		line, _ = unescape(line, echoEscapes[sh.dialect])
	}
	return sh.write(line)
}

func isEchoFlag(word string) bool {
	return len(word) > 1 && word[0] == '-' && strings.Trim(word[1:], "neE") == ""
}

func (sh *shell) write(text string) int {
	_, err := io.WriteString(sh.p.Stdout, text)
	switch {
	case err == nil:
		return 0
	case sh.dialect == dash:
		return sh.complain(1, "%s: I/O error", sh.builtin)
	}
	return sh.appletError(1, "write error: %v", err)
}

// appletError is complain for a builtin that BusyBox shares with its programs, and that knows nothing of the script.
func (sh *shell) appletError(status int, format string, args ...any) int {
	if sh.dialect == ash {
		return sh.mutter(status, "%s: %s", sh.p.Name(), fmt.Sprintf(format, args...))
	}
	return sh.complain(status, format, args...)
}

func (sh *shell) printfBuiltin(args []string) int {
	flags, operands, ok := flagSet{}, args[1:], true
	if sh.dialect != ash || len(operands) > 0 && operands[0] == "--" {
		flags, operands, ok = sh.flags(args, sh.wording("", "", "v:"))
	}
	if len(operands) == 0 && sh.dialect == bash {
		return sh.mutter(2, "printf: usage: printf [-v var] format [arguments]")
	}
	if !ok {
		return 2
	}
	if len(operands) == 0 {
		return sh.appletError(2, "usage: printf %s", sh.wording("FORMAT [ARGUMENT...]", "format [arg ...]", ""))
	}
	f := &formatter{sh: sh, args: operands[1:]}
	// The format is used again until the arguments are used up.
	for !f.ended && f.output.Len() < maxValue {
		before := len(f.args)
		f.format(operands[0])
		if len(f.args) == 0 || len(f.args) == before {
			break
		}
	}
	if flags.has('v') {
		name, subscript := cutSubscript(flags['v'])
		sh.setAt(name, subscript, f.output.String(), false)
		return f.status
	}
	return cmp.Or(sh.write(f.output.String()), f.status)
}
