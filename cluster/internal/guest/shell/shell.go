// Package shell evaluates shell scripts as simulated processes, in containers and for the user alike. Parsing is
// mvdan.cc/sh's. Evaluation is here, because it has to be deterministic, wait in virtual time, and follow three shells.
package shell

import (
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// dialect is the real shell that is followed: in its syntax, builtins and messages.
type dialect int

const (
	ash dialect = iota
	dash
	bash
)

// State is what a shell keeps from one command to the next, and hands to its subshells.
type State struct {
	dialect   dialect
	name      string
	params    []string
	dir       string
	variables map[string]variable
	// deferred has more exported variables. They move into variables when they are listed, or one of them is changed.
	deferred  proc.DeferredEnv
	functions map[string]*syntax.Stmt
	aliases   map[string]string
	// options holds the names of those that are on, as `set -o` and `shopt` spell them.
	options map[string]bool
	status  int
	pid     int
	started time.Time
	jobs    []*proc.Process
	lastJob int
	// folders is the stack of pushd.
	folders []string
	// umask outlasts a process, as the working folder does.
	umask fs.FileMode
	// unknownStatus is what $? rests on, and unknownParams what the parameters do.
	unknownStatus, unknownParams proc.Unknown
	// unknownScript is a sourced script that is not known, and may have set any variable.
	unknownScript proc.Unknown
}

// flow is why statements are being skipped.
type flow int

const (
	onward flow = iota
	breaking
	continuing
	returning
	// abandoning skips the rest of a line, as bash does after an error in an expansion.
	abandoning
	exiting
)

// frame is a call of a function.
type frame struct {
	function string
	locals   hidden
}

// position is where the shell is, as its errors tell.
type position struct {
	line uint
	// linesBefore is how many lines came before the text that is being run.
	linesBefore uint
	fromFile    bool
	// within is "eval" or the name of a sourced file, and builtin the name of the one that is running.
	within, builtin string
}

type shell struct {
	*State
	position
	p *proc.Process

	flow flow
	// levels is how many loops a break or continue still has to leave.
	levels int
	loops  int
	// tested is above zero while a failure is an answer, which `set -e` lets pass.
	tested int
	frames []frame
	depth  int
	// substitutions counts those that the shell is inside of.
	substitutions int
	// aliased holds the aliases that are being expanded.
	aliased []string
	// readers are the >(...) of the present command.
	readers []func(*shell)
	// builtinFailed says that the present builtin could not assign or calculate.
	builtinFailed bool
	// substituted is the status of the last command substitution in the present command.
	substituted int
	// replaced says that the process has become another program.
	replaced bool
	// keepStreams makes the present statement's redirections permanent.
	keepStreams bool
	prompting   bool
	// lettersRead is how far getopts has got within a word.
	lettersRead int

	traps   map[proc.Signal]string
	pending []proc.Signal
	// statusBeforeTrap is set while a trap runs.
	statusBeforeTrap *int
}

// NewBash returns the state of a shell that has just started, with $0 and the parameters in args.
func NewBash(command proc.Command, now time.Time) *State { return newState(bash, command, now) }

func newState(d dialect, command proc.Command, now time.Time) *State {
	s := &State{
		dialect: d, name: command.Args[0], params: command.Args[1:], dir: command.Dir, started: now, umask: command.Umask(),
		variables: make(map[string]variable, len(command.Env)+2), functions: map[string]*syntax.Stmt{},
		aliases: map[string]string{}, options: map[string]bool{},
	}
	s.deferred = command.Deferred
	for _, pair := range append(slices.Clip(command.OwnEnv()), "PWD="+command.Dir) {
		name, value, _ := strings.Cut(pair, "=")
		if d == bash || syntax.ValidName(name) {
			s.export(name, value)
		}
	}
	if level, _ := strconv.Atoi(s.variables["SHLVL"].value); d != dash {
		s.export("SHLVL", strconv.Itoa(level+1))
	}
	s.variables["IFS"] = text(" \t\n")
	s.variables["OPTIND"] = text("1")
	return s
}

func (s *State) export(name, value string) {
	s.variables[name] = variable{set: true, value: value, attributes: "x"}
}

// Dir is the working folder.
func (s *State) Dir() string { return s.dir }

// Alias makes a command's name stand for other text.
func (s *State) Alias(name, value string) { s.aliases[name] = value }

// Run evaluates source as the program of p, and leaves the state as the script did.
func (s *State) Run(p *proc.Process, source string) int {
	sh := s.on(p)
	sh.source(source, false)
	return sh.finish()
}

func (s *State) on(p *proc.Process) *shell {
	p.Dir = s.dir
	p.SetUmask(s.umask)
	if s.pid == 0 {
		s.pid = p.PID
	}
	return &shell{State: s, p: p, traps: map[proc.Signal]string{}}
}

// Unfinished reports whether source needs more lines.
func Unfinished(source string) bool {
	_, _, err := parseLeniently(source)
	return needsMore(err) || strings.HasSuffix(strings.TrimSuffix(source, "\n"), `\`)
}

// source runs the lines before a syntax error, as a real shell does, and then reports it.
func (sh *shell) source(text string, isLast bool) {
	sh.depth++
	defer func() { sh.depth-- }()
	if sh.depth > maxDepth {
		sh.fatal(2, "maximum nesting level exceeded (%d)", maxDepth)
		return
	}
	parsed := sh.parse(text)
	for i, stmt := range parsed.stmts {
		if sh.flow == abandoning && i > 0 && stmt.Pos().Line() > parsed.stmts[i-1].End().Line() {
			sh.flow = onward
		}
		if sh.p.Machine.Interactive && !sh.stopped() {
			sh.warnOfPasted(stmt)
		}
		sh.stmt(stmt, isLast && parsed.failure == nil && i == len(parsed.stmts)-1)
	}
	if sh.flow == abandoning {
		sh.flow = onward
	}
	if parsed.failure == nil || sh.stopped() {
		return
	}
	sh.reportSyntax(parsed.failure)
	if sh.p.Machine.Interactive {
		sh.explainPasted(text)
	}
	if sh.dialect != bash || sh.within == "" {
		sh.abort(2)
	}
}

// sourceHere runs text that stands for the present line, such as an alias or the arguments of eval.
func (sh *shell) sourceHere(text string) {
	outer := sh.position
	sh.linesBefore = max(sh.line, 1) - 1
	sh.builtin = ""
	sh.source(text, false)
	sh.position = outer
}

func (sh *shell) finish() int {
	if action := sh.traps[0]; action != "" && sh.p.Err() == nil {
		status, unknown := sh.status, sh.p.Unknown
		delete(sh.traps, 0)
		sh.flow = onward
		sh.statusBeforeTrap = &status
		sh.source(action, false)
		if sh.flow != exiting {
			sh.status, sh.p.Unknown = status, unknown
		}
	}
	return sh.status
}

// fork runs a subshell with the given streams. It returns nil, having said why, if it cannot.
func (sh *shell) fork(streams proc.Streams, run func(*shell)) *proc.Process {
	state := *sh.State
	state.variables, state.functions = maps.Clone(sh.variables), maps.Clone(sh.functions)
	state.aliases, state.options, state.jobs = maps.Clone(sh.aliases), maps.Clone(sh.options), nil
	sub := &shell{
		State: &state, position: sh.position, tested: sh.tested, depth: sh.depth, substitutions: sh.substitutions,
		aliased: slices.Clip(sh.aliased), traps: map[proc.Signal]string{},
	}
	for _, each := range sh.frames {
		sub.frames = append(sub.frames, frame{function: each.function, locals: maps.Clone(each.locals)})
	}
	if action, set := sh.traps[onError]; set && sh.options["errtrace"] {
		sub.traps[onError] = action
	}
	command := sh.p.Command
	command.Streams = streams
	child, err := sh.p.Machine.Start(sh.p, func(p *proc.Process) int {
		sub.p = p
		p.Lenient = p.Trusting
		run(sub)
		return sub.finish()
	}, command)
	if err != nil {
		sh.fatal(2, "can't fork: %v", err)
	}
	return child
}

// await makes a child's exit status the shell's.
func (sh *shell) await(child *proc.Process) {
	if child != nil {
		sh.status, _ = sh.p.Wait(child)
	}
}

func (sh *shell) stopped() bool { return sh.flow != onward || sh.p.Err() != nil }
