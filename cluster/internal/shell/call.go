package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/starkube/starkube/cluster/internal/files"
	"github.com/starkube/starkube/cluster/internal/proc"
)

func (sh *shell) call(cmd *syntax.CallExpr, isLast bool) {
	sh.substituted = 0
	args := sh.fields(sh.withAlias(cmd.Args)...)
	if len(args) > 0 && len(cmd.Assigns) > 0 {
		defer sh.restore(sh.hide(cmd.Assigns))
	}
	for _, assign := range cmd.Assigns {
		sh.assign(assign, func(variable *expand.Variable) { variable.Exported = variable.Exported || len(args) > 0 })
		sh.trace(assign.Name.Value+"=", sh.get(assign.Name.Value))
	}
	switch {
	case sh.stopped():
	case len(args) == 0:
		sh.status = sh.substituted
	case sh.functions[args[0]] != nil:
		sh.trace("", args...)
		sh.callFunction(args)
	default:
		sh.trace("", args...)
		sh.run(args, isLast)
	}
}

func (sh *shell) withAlias(words []*syntax.Word) []*syntax.Word {
	if len(words) == 0 || sh.aliases[words[0].Lit()] == "" {
		return words
	}
	var replacement []*syntax.Word
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(sh.aliases[words[0].Lit()])) {
		if err != nil {
			sh.fatal(2, "%s: only an alias for a simple command is simulated", words[0].Lit())
			break
		}
		replacement = append(replacement, word)
	}
	return append(replacement, words[1:]...)
}

func (sh *shell) trace(prefix string, words ...string) {
	if !sh.options["xtrace"] || sh.stopped() {
		return
	}
	words = slices.Clone(words)
	for i, word := range words {
		if sh.dialect != dash && (word == "" && prefix == "" || strings.ContainsAny(word, " \t\n'\"$*?&|;<>()[]")) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	fmt.Fprintln(sh.p.Stderr, "+", prefix+strings.Join(words, " "))
}

func (sh *shell) callFunction(args []string) {
	if sh.depth++; sh.depth > maxDepth {
		sh.fatal(2, "%s: maximum function nesting level exceeded (%d)", args[0], maxDepth)
	}
	params, loops := sh.params, sh.loops
	sh.params, sh.loops, sh.frames = args[1:], 0, append(sh.frames, map[string]expand.Variable{})
	if sh.stmt(sh.functions[args[0]], false); sh.flow == returning {
		sh.flow = onward
	}
	sh.restore(sh.frames[len(sh.frames)-1])
	sh.params, sh.loops, sh.frames, sh.depth = params, loops, sh.frames[:len(sh.frames)-1], sh.depth-1
}

// run runs a builtin or a program. With replace, and no trap to keep, the shell becomes the program.
func (sh *shell) run(args []string, replace bool) {
	if builtin := builtinNamed(args[0]); builtin != nil {
		sh.status = builtin(sh, args)
		return
	}
	sh.start(args, replace && len(sh.traps) == 0)
}

func (sh *shell) start(args []string, replace bool) {
	inherited := sh.p.Environ()
	sh.p.Env = sh.exported()
	program, err := sh.p.Machine.Find(sh.p, args[0])
	if errors.Is(err, proc.ErrFormat) {
		program, args, err = Main, append([]string{"sh"}, args...), nil
	}
	command := sh.p.Command
	if command.Args = args; err == nil && replace {
		sh.replaced, sh.keepStreams, sh.traps = true, true, nil
		sh.status, sh.flow = sh.p.Exec(program, args), exiting
		return
	}
	switch sh.p.Env = inherited; {
	case errors.Is(err, fs.ErrNotExist) && sh.dialect == bash && strings.Contains(args[0], "/"):
		sh.complain(127, "%s: %s", args[0], files.ErrNotExist)
	case errors.Is(err, fs.ErrNotExist):
		sh.complain(127, sh.wording("%s: not found", "%s: not found", "%s: command not found"), args[0])
	case err != nil:
		sh.complain(126, "%s: %s", args[0], files.Reason(err))
	default:
		child, err := sh.p.Machine.Start(sh.p, program, command)
		if err != nil {
			sh.fatal(2, "can't fork: %v", err)
		}
		sh.await(child)
	}
}
