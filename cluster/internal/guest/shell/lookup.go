package shell

import (
	"fmt"
	"slices"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// meaning is what a command's name stands for, as `type -t`, `command -v` and `type` tell it.
type meaning struct{ kind, brief, described string }

func (sh *shell) meaningOf(name string) (m meaning, found bool) {
	if value, ok := sh.aliases[name]; ok && sh.hasAliases() {
		described := fmt.Sprintf(sh.wording("an alias for %s", "an alias for %s", "aliased to `%s'"), value)
		return meaning{kind: "alias", brief: "alias " + name + "=" + sh.quoteAlways(value), described: described}, true
	}
	switch {
	case slices.Contains(keywords, name) || sh.dialect == bash && (name == "[[" || name == "time" || name == "function"):
		return meaning{kind: "keyword", brief: name, described: "a shell keyword"}, true
	case sh.functions[name] != nil:
		return meaning{kind: "function", brief: name, described: sh.wording("a function", "a shell function", "a function")}, true
	case sh.isSpecial(name):
		return meaning{kind: "builtin", brief: name, described: "a special shell builtin"}, true
	case builtinNamed(sh.dialect, name) != nil:
		return meaning{kind: "builtin", brief: name, described: "a shell builtin"}, true
	}
	return sh.programNamed(name)
}

func (sh *shell) programNamed(name string) (m meaning, found bool) {
	if sh.p.Machine.Provides != nil && sh.p.Machine.Provides(name) {
		return meaning{kind: "file", brief: name, described: "built into starkube"}, true
	}
	probe := &proc.Process{Command: proc.Command{Env: sh.exported(), Dir: sh.dir}, Machine: sh.p.Machine}
	file, _, err := probe.LookPath(name)
	if strings.Contains(name, "/") {
		file = name
	}
	return meaning{kind: "file", brief: file, described: file}, err == nil
}

func (sh *shell) commandBuiltin(args []string) int {
	flags, names, ok := sh.flags(args, "pvV")
	switch {
	case !ok:
		return 2
	case len(names) == 0:
		return 0
	case (flags.has('v') || flags.has('V')) && sh.dialect != bash:
		return sh.describe(names[:1], flags)
	case flags.has('v') || flags.has('V'):
		return sh.describe(names, flags)
	}
	sh.builtin = ""
	sh.run(names, false)
	return sh.status
}

func (sh *shell) typeBuiltin(args []string) int {
	if sh.dialect != bash {
		return sh.describe(args[1:], nil)
	}
	flags, names, ok := sh.flags(args, "atpP")
	if !ok {
		return 2
	}
	return sh.describe(names, flags)
}

func (sh *shell) describe(names []string, flags flagSet) (status int) {
	isBrief := flags.has('v') || flags.has('p') || flags.has('P')
	for _, name := range names {
		m, found := sh.meaningOf(name)
		if flags.has('p') || flags.has('P') {
			m, found = sh.programNamed(name)
		}
		switch {
		case found && flags.has('t'):
			sh.printf("%s\n", m.kind)
		case found && isBrief:
			sh.printf("%s\n", m.brief)
		case found:
			sh.printf("%s is %s\n", name, m.described)
		case sh.dialect != bash:
			status = 127
			if !isBrief {
				sh.printf("%s: not found\n", name)
			}
		case isBrief || flags.has('t'):
			status = 1
		default:
			status = sh.complain(1, "%s: not found", name)
		}
	}
	return status
}

// hash remembers nothing. Scripts use it to ask whether a program exists.
func (sh *shell) hash(args []string) (status int) {
	for _, name := range args[1:] {
		if _, found := sh.meaningOf(name); !found && !strings.HasPrefix(name, "-") {
			status = sh.complain(1, "%s: not found", name)
		}
	}
	return status
}

func (sh *shell) builtinBuiltin(args []string) int {
	if len(args) == 1 {
		return 0
	}
	if builtinNamed(sh.dialect, args[1]) == nil {
		return sh.complain(1, "%s: not a shell builtin", args[1])
	}
	sh.run(args[1:], false)
	return sh.status
}
