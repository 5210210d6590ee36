package shell

import (
	"errors"
	"io/fs"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

func (sh *shell) call(cmd *syntax.CallExpr, isLast bool) {
	if sh.isAlias(cmd) {
		sh.callAlias(cmd)
		return
	}
	sh.callWith(cmd.Assigns, sh.arguments(cmd), sh.p.Streams[2], isLast)
}

func (sh *shell) arguments(cmd *syntax.CallExpr) []string {
	sh.substituted = 0
	return sh.fields(cmd.Args...)
}

// callWith runs a command whose words have been expanded. Its trace goes to the stream given.
func (sh *shell) callWith(assigns []*syntax.Assign, args []string, trace *proc.Stream, isLast bool) {
	isTemporary := len(args) > 0 && (!sh.isSpecial(args[0]) || args[0] == "exec" && len(args) > 1)
	var assigned []string
	for _, assign := range assigns {
		name := assign.Name.Value
		if isTemporary {
			old, _ := sh.own(name)
			defer sh.restore(hidden{name: old})
			sh.changeAttributes(name, "x", "")
		}
		assigned = append(assigned, sh.assign(assign))
	}
	if sh.stopped() {
		return
	}
	sh.trace(trace, assigned, args)
	switch {
	case len(args) == 0:
		sh.status = sh.substituted
	case sh.functions[args[0]] != nil:
		sh.callFunction(args)
	default:
		sh.run(args, isLast)
	}
	if sh.dialect == bash && len(args) > 0 {
		sh.variables["_"] = text(args[len(args)-1])
		sh.variables["PIPESTATUS"] = list([]string{strconv.Itoa(sh.status)})
	}
}

func (sh *shell) callFunction(args []string) {
	sh.depth++
	if sh.depth > maxDepth {
		sh.fatal(2, "%s: maximum function nesting level exceeded (%d)", args[0], maxDepth)
	}
	params, loops, locals := sh.params, sh.loops, hidden{}
	unknownParams := sh.unknownParams
	sh.params, sh.loops, sh.unknownParams = args[1:], 0, sh.p.Unknown
	sh.frames = append(sh.frames, frame{function: args[0], locals: locals})
	sh.stmt(sh.functions[args[0]], false)
	if sh.flow == returning {
		sh.flow = onward
	}
	sh.restore(locals)
	sh.params, sh.loops, sh.unknownParams = params, loops, unknownParams
	sh.frames = sh.frames[:len(sh.frames)-1]
	sh.depth--
}

// run runs a builtin or a program. With replace, and no trap to keep, the shell becomes the program.
func (sh *shell) run(args []string, replace bool) {
	if builtin := builtinNamed(sh.dialect, args[0]); builtin != nil {
		sh.runBuiltin(builtin, args)
		return
	}
	sh.start(args, replace && len(sh.traps) == 0 && len(sh.readers) == 0)
}

func (sh *shell) runBuiltin(run builtin, args []string) {
	outer := sh.builtin
	sh.builtin = args[0]
	status := run(sh, args)
	if sh.flow == onward {
		status = sh.p.Forgive(status)
	}
	if args[0] == "read" && status == 0 {
		sh.p.ForgetUnknown() // that there was a line is known, whatever it holds
	}
	switch {
	case sh.builtinFailed:
		sh.status = 1
	case sh.flow != exiting:
		sh.status = status
	}
	sh.builtin, sh.builtinFailed = outer, false
}

func (sh *shell) start(args []string, replace bool) {
	inherited := sh.p.Command
	sh.p.Env, sh.p.Deferred, sh.p.Hostname = sh.exported(), sh.deferred, ""
	program, err := sh.p.Machine.Find(sh.p, args[0])
	if errors.Is(err, proc.ErrFormat) {
		program, args, err = Main, append([]string{sh.wording("sh", "sh", "bash")}, args...), nil
	}
	if err == nil && replace {
		sh.replaced, sh.keepStreams, sh.traps = true, true, nil
		sh.status, sh.flow = sh.p.Exec(program, args), exiting
		return
	}
	command := sh.p.Command
	command.Args = args
	sh.p.Env, sh.p.Deferred, sh.p.Hostname = inherited.Env, inherited.Deferred, inherited.Hostname
	if err != nil {
		sh.cannotStart(args[0], err)
		return
	}
	child, err := sh.p.Machine.Start(sh.p, program, command)
	if err != nil {
		sh.fatal(2, "can't fork: %v", err)
		return
	}
	sh.await(child)
	sh.reportSignal(child)
}

var signalNotices = map[proc.Signal]string{
	proc.SIGHUP: "Hangup", proc.SIGQUIT: "Quit", proc.SIGKILL: "Killed", proc.SIGTERM: "Terminated",
}

// reportSignal says so if a signal has ended a command.
func (sh *shell) reportSignal(child *proc.Process) {
	switch notice := signalNotices[child.KilledBy]; {
	case notice == "":
	case sh.dialect == bash && child.KilledBy != proc.SIGTERM && !sh.prompting:
		sh.complain(sh.status, "%5d %-24s%s", child.PID, notice, child.CommandLine())
	default:
		sh.mutter(sh.status, "%s", notice)
	}
}

func (sh *shell) cannotStart(name string, err error) {
	info, statErr := sh.p.Stat(name)
	isPath, isMissing := strings.Contains(name, "/"), errors.Is(err, fs.ErrNotExist)
	name = sh.legible(name)
	switch {
	case sh.dialect != bash && name == "":
		sh.complain(127, ": %s", files.ErrPermission)
	case sh.dialect != bash && (isMissing || errors.Is(err, files.ErrNotDir)):
		sh.complain(127, "%s: not found", name)
	case isMissing && isPath && statErr == nil:
		sh.complain(127, "%s: cannot execute: required file not found", name)
	case isMissing && isPath:
		sh.complain(127, "%s: %s", name, files.ErrNotExist)
	case isMissing && sh.builtin == "exec":
		sh.complain(127, "%s: not found", name)
	case isMissing:
		sh.complain(127, "%s: command not found", name)
	case sh.dialect == bash && isPath && info.Mode.IsDir():
		sh.complain(126, "%s: %s", name, files.ErrIsDir)
	default:
		sh.complain(126, "%s: %s", name, files.Reason(err))
	}
}
