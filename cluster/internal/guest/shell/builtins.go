package shell

import (
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
)

// A builtin gets its own name in args[0], and returns the status.
type builtin func(sh *shell, args []string) int

var (
	specialBuiltins = strings.Fields(". : break continue eval exec exit export local readonly return set shift source trap unset")
	notInDash       = strings.Fields("source let")
	onlyInBash      = strings.Fields("declare typeset shopt builtin mapfile readarray pushd popd dirs disown complete compopt")
)

// isSpecial holds for a builtin whose errors end the script, and before which assignments last. Bash has none such.
func (sh *shell) isSpecial(name string) bool {
	return sh.dialect != bash && slices.Contains(specialBuiltins, name) && builtinNamed(sh.dialect, name) != nil
}

func builtinNamed(d dialect, name string) builtin {
	if d != bash && slices.Contains(onlyInBash, name) || d == dash && slices.Contains(notInDash, name) ||
		d != ash && name == "[[" {
		return nil
	}
	switch name {
	// A prompt completes by itself, so the scripts that set completion up need only load.
	case ":", "true", "ulimit", "disown", "complete", "compopt":
		return func(*shell, []string) int { return 0 }
	case "false":
		return func(*shell, []string) int { return 1 }
	case "echo":
		return (*shell).echo
	case "printf":
		return (*shell).printfBuiltin
	case "test", "[", "[[":
		return (*shell).testBuiltin
	case "let":
		return (*shell).let
	case "exit", "return":
		return (*shell).leave
	case "break", "continue":
		return (*shell).leaveLoop
	case "cd":
		return (*shell).cd
	case "pwd":
		return (*shell).pwd
	case "pushd", "popd", "dirs":
		return (*shell).folderStack
	case "set":
		return (*shell).setBuiltin
	case "shopt":
		return (*shell).shopt
	case "getopts":
		return (*shell).getopts
	case "umask":
		return (*shell).umaskBuiltin
	case "shift":
		return (*shell).shift
	case "export", "readonly", "local", "declare", "typeset":
		return (*shell).declare
	case "unset":
		return (*shell).unset
	case "eval":
		return (*shell).eval
	case ".", "source":
		return (*shell).sourceFile
	case "exec":
		return (*shell).exec
	case "command":
		return (*shell).commandBuiltin
	case "builtin":
		return (*shell).builtinBuiltin
	case "type":
		return (*shell).typeBuiltin
	case "hash":
		return (*shell).hash
	case "alias", "unalias":
		return (*shell).alias
	case "read":
		return (*shell).read
	case "mapfile", "readarray":
		return (*shell).mapfile
	case "trap":
		return (*shell).trap
	case "wait":
		return (*shell).wait
	case "kill":
		return (*shell).kill
	case "jobs":
		return (*shell).listJobs
	}
	return nil
}

func (sh *shell) printf(format string, args ...any) { fmt.Fprintf(sh.p.Stdout, format, args...) }

// flagSet holds a builtin's options by their letters.
type flagSet map[byte]string

func (f flagSet) has(letter byte) bool {
	_, given := f[letter]
	return given
}

// flags reads a builtin's options. In spec, a colon follows a letter that takes a value. If it fails, it has said why.
func (sh *shell) flags(args []string, spec string) (flags flagSet, operands []string, ok bool) {
	flags, operands = flagSet{}, args[1:]
	for len(operands) > 0 && len(operands[0]) > 1 && operands[0][0] == '-' {
		letters := operands[0][1:]
		operands = operands[1:]
		if letters == "-" {
			break
		}
		for letters != "" {
			letter := letters[0]
			letters = letters[1:]
			switch {
			case letter == ':' || strings.IndexByte(spec, letter) < 0:
				sh.complain(2, sh.badOption(), letter)
				return nil, nil, false
			case !strings.Contains(spec, string(letter)+":"):
				flags[letter] = ""
			case letters != "":
				flags[letter], letters = letters, ""
			case len(operands) > 0:
				flags[letter], operands = operands[0], operands[1:]
			default:
				format := sh.wording("no arg for -%c option", "No arg for -%c option", "-%c: option requires an argument")
				sh.complain(2, format, letter)
				return nil, nil, false
			}
		}
	}
	return flags, operands, true
}

func (sh *shell) badOption() string {
	return sh.wording("illegal option -%c", "Illegal option -%c", "-%c: invalid option")
}

// number reads a builtin's optional argument. If it fails, it has said why.
func (sh *shell) number(args []string, otherwise, least int) (n int, ok bool) {
	if len(args) < 2 {
		return otherwise, true
	}
	n, err := strconv.Atoi(strings.Trim(args[1], " \t\n"))
	if err != nil || n < least && sh.dialect != bash {
		sh.misuse(2, sh.wording("Illegal number: %s", "Illegal number: %s", "%s: numeric argument required"), args[1])
		return 2, false
	}
	return n, true
}

func (sh *shell) leave(args []string) int {
	if args[0] == "return" && sh.dialect == bash && len(sh.frames) == 0 && !sh.isInSourcedFile() {
		return sh.complain(2, "can only `return' from a function or sourced script")
	}
	status := sh.status
	if len(args) == 1 {
		sh.p.RestOn(sh.unknownStatus)
	}
	if args[0] == "exit" && sh.statusBeforeTrap != nil {
		status = *sh.statusBeforeTrap
	}
	status, _ = sh.number(args, status, 0)
	sh.status = status & 0xff
	switch {
	case args[0] == "exit":
		sh.flow = exiting
	case !sh.stopped():
		sh.flow = returning
	}
	return sh.status
}

func (sh *shell) leaveLoop(args []string) int {
	levels, ok := sh.number(args, 1, 1)
	switch {
	case !ok:
		return 2
	case sh.loops == 0 && sh.dialect == bash:
		return sh.complain(0, "only meaningful in a `for', `while', or `until' loop")
	case sh.loops == 0:
	case args[0] == "break":
		sh.flow = breaking
	default:
		sh.flow = continuing
	}
	sh.levels = min(max(levels, 1), sh.loops)
	return 0
}

func (sh *shell) umaskBuiltin(args []string) int {
	flags, operands, ok := sh.flags(args, "S")
	allowed := fs.ModePerm &^ sh.umask
	switch {
	case !ok:
		return 2
	case len(operands) == 0 && flags.has('S'):
		letters := allowed.String()
		sh.printf("%s\n", strings.ReplaceAll("u="+letters[1:4]+",g="+letters[4:7]+",o="+letters[7:], "-", ""))
		return 0
	case len(operands) == 0:
		sh.printf("%04o\n", uint32(sh.umask))
		return 0
	}
	mode, ok := files.ChangeMode(operands[0], allowed)
	isNumber := strings.Trim(operands[0], "0123456789") == ""
	switch {
	case !ok && isNumber:
		format := sh.wording("illegal mode: %s", "Illegal number: %s", "%s: octal number out of range")
		return sh.complain(sh.failureStatus(), format, operands[0])
	case !ok:
		format := sh.wording("illegal mode: %s", "Illegal mode: %s", "%s: invalid symbolic mode")
		return sh.complain(sh.failureStatus(), format, operands[0])
	case isNumber:
		sh.umask = mode.Perm()
	default:
		sh.umask = fs.ModePerm &^ mode
	}
	sh.p.SetUmask(sh.umask)
	return 0
}

func (sh *shell) shift(args []string) int {
	n, ok := sh.number(args, 1, 0)
	switch {
	case n > len(sh.params) && ok && sh.dialect == dash:
		return sh.fatal(2, "can't shift that many")
	case n > len(sh.params) || n < 0 || !ok:
		return 1
	}
	sh.params = sh.params[n:]
	return 0
}
