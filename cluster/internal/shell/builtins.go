package shell

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/files"
	"github.com/starkube/starkube/cluster/internal/proc"
)

// A builtin gets its own name in args[0], and returns the status.
type builtin func(sh *shell, args []string) int

func builtinNamed(name string) builtin {
	switch name {
	case ":", "true", "ulimit", "hash", "disown":
		return func(*shell, []string) int { return 0 }
	case "false":
		return func(*shell, []string) int { return 1 }
	case "echo":
		return func(sh *shell, args []string) int { return echo(sh.p, args[1:], sh.dialect == dash) }
	case "printf":
		return (*shell).printfBuiltin
	case "test", "[":
		return func(sh *shell, args []string) int { return test(sh.p, args) }
	case "exit", "return":
		return (*shell).leave
	case "break", "continue":
		return (*shell).leaveLoop
	case "cd", "pwd":
		return (*shell).changeDir
	case "set", "shopt":
		return (*shell).setBuiltin
	case "getopts":
		return (*shell).getopts
	case "umask":
		return (*shell).umask
	case "shift":
		return (*shell).shift
	case "unset":
		return (*shell).unset
	case "eval", ".", "source":
		return (*shell).eval
	case "exec":
		return (*shell).exec
	case "command", "builtin", "type":
		return (*shell).commandBuiltin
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

// number reads a builtin's optional argument.
func (sh *shell) number(args []string, otherwise int) int {
	if len(args) < 2 {
		return otherwise
	}
	n, err := strconv.Atoi(args[1])
	if err != nil || n < 0 && args[0] != "exit" {
		return sh.fatal(2, sh.wording("%s: Illegal number: %s", "%s: Illegal number: %s", "%s: %s: numeric argument required"), args[0], args[1])
	}
	return n
}

func (sh *shell) leave(args []string) int {
	status := sh.number(args, sh.status)
	if sh.flow = exiting; args[0] == "return" {
		sh.flow = returning
	}
	return status & 0xff
}

func (sh *shell) leaveLoop(args []string) int {
	if sh.levels = min(max(sh.number(args, 1), 1), sh.loops); sh.loops > 0 && !sh.stopped() {
		sh.flow = map[string]flow{"break": breaking, "continue": continuing}[args[0]]
	}
	return 0
}

func (sh *shell) changeDir(args []string) int {
	target := sh.get("HOME")
	switch {
	case args[0] == "pwd":
		sh.printf("%s\n", sh.dir)
		return 0
	case args[len(args)-1] == "-":
		target = sh.get("OLDPWD")
		sh.printf("%s\n", target)
	case len(args) > 1:
		target = args[len(args)-1]
	}
	info, err := sh.p.Stat(target)
	if err == nil && !info.Mode.IsDir() {
		err = files.ErrNotDir
	}
	if err != nil {
		return sh.complain(map[dialect]int{ash: 2, dash: 2, bash: 1}[sh.dialect], sh.wording("cd: line 0: can't cd to %s: %s", "cd: can't cd to %s: %s", "cd: %s: %s"), target, files.Reason(err))
	}
	sh.export("OLDPWD", sh.dir)
	sh.dir = path.Clean(sh.p.Path(target))
	sh.p.Dir = sh.dir
	sh.set("PWD", sh.dir)
	return 0
}

// umask shows the one mask that there is, and lets a script set another to no effect.
func (sh *shell) umask(args []string) int {
	if len(args) == 1 {
		sh.printf("0022\n")
	}
	return 0
}

func (sh *shell) shift(args []string) int {
	n := sh.number(args, 1)
	if n > len(sh.params) {
		return 1
	}
	sh.params = sh.params[n:]
	return 0
}

func (sh *shell) unset(args []string) int {
	for _, name := range args[1:] {
		switch {
		case slices.Contains(args, "-f"):
			delete(sh.functions, name)
		case sh.variables[name].ReadOnly:
			return sh.complain(1, "%s: is read only", name)
		default:
			delete(sh.variables, name)
		}
	}
	return 0
}

func (sh *shell) eval(args []string) int {
	if sh.status = 0; args[0] == "eval" {
		sh.source(strings.Join(args[1:], " "), false)
		return sh.status
	}
	if len(args) < 2 {
		return sh.complain(2, "%s: filename argument required", args[0])
	}
	script, err := sh.p.ReadFile(args[1])
	if err != nil {
		return sh.complain(1, sh.wording(".: can't open '%s': %s", ".: cannot open %s: %s", "%s: %s"), args[1], files.Reason(err))
	}
	if params := sh.params; len(args) > 2 {
		sh.params = args[2:]
		defer func() { sh.params = params }()
	}
	if sh.source(sh.withLineEnds(string(script)), false); sh.flow == returning {
		sh.flow = onward
	}
	return sh.status
}

func (sh *shell) exec(args []string) int {
	if args = args[1:]; len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		sh.keepStreams = true
		return 0
	}
	if sh.start(args, true); !sh.replaced {
		sh.abort(sh.status)
	}
	return sh.status
}

func (sh *shell) commandBuiltin(args []string) (status int) {
	names, verbose := args[1:], args[0] == "type"
	switch {
	case len(names) > 0 && strings.HasPrefix(names[0], "-"):
		names, verbose = names[1:], verbose || names[0] == "-V"
	case len(names) > 0 && !verbose:
		sh.run(names, false)
		return sh.status
	}
	for _, name := range names {
		where, what := sh.locate(name)
		switch {
		case where == "" && verbose:
			status = sh.complain(1, "%s: not found", name)
		case where == "":
			status = 1
		case verbose:
			sh.printf("%s is %s\n", name, what)
		default:
			sh.printf("%s\n", where)
		}
	}
	return status
}

func (sh *shell) locate(name string) (where, what string) {
	probe := &proc.Process{Command: proc.Command{Env: sh.exported(), Dir: sh.dir}, Machine: sh.p.Machine}
	switch file, _, err := probe.LookPath(name); {
	case sh.aliases[name] != "":
		return name, "an alias for " + sh.aliases[name]
	case sh.functions[name] != nil:
		return name, "a function"
	case builtinNamed(name) != nil:
		return name, "a shell builtin"
	case sh.p.Machine.Provides != nil && sh.p.Machine.Provides(name):
		return name, "built into starkube"
	case err == nil:
		return file, file
	}
	return "", ""
}

func (sh *shell) alias(args []string) (status int) {
	names := args[1:]
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(sh.aliases))
	}
	for _, arg := range names {
		switch name, value, defines := strings.Cut(arg, "="); {
		case defines:
			sh.aliases[name] = value
		case sh.aliases[name] == "":
			status = sh.complain(1, "%s: %s: not found", args[0], name)
		case args[0] == "unalias":
			delete(sh.aliases, name)
		default:
			sh.printf("alias %s='%s'\n", name, sh.aliases[name])
		}
	}
	return status
}
