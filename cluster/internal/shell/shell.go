// Package shell evaluates shell scripts as simulated processes, in containers and for the user alike. Parsing and
// expansion are mvdan.cc/sh's; evaluation is here, because it has to be deterministic and to wait in virtual time.
package shell

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/starkube/starkube/cluster/internal/proc"
)

// dialect decides the wording of messages, and a few behaviours in which the shells differ.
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
	variables map[string]expand.Variable
	functions map[string]*syntax.Stmt
	aliases   map[string]string
	// options holds the names of those that are on, as `set -o` and `shopt` spell them.
	options map[string]bool
	status  int
	pid     int
	started time.Time
	jobs    []*proc.Process
	lastJob int
}

// flow is why statements are being skipped.
type flow int

const (
	onward flow = iota
	breaking
	continuing
	returning
	exiting
)

type shell struct {
	*State
	p    *proc.Process
	line uint

	flow flow
	// levels is how many loops a break or continue still has to leave.
	levels int
	loops  int
	// tested is above zero while a failure is an answer, which `set -e` lets pass.
	tested int
	// frames holds, for each function being run, the variables that its locals hide.
	frames []map[string]expand.Variable
	depth  int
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
}

// NewBash returns the state of a shell that has just started, with $0 and the parameters in args.
func NewBash(command proc.Command, now time.Time) *State { return newState(bash, command, now) }

func newState(d dialect, command proc.Command, now time.Time) *State {
	s := &State{
		dialect: d, name: command.Args[0], params: command.Args[1:], dir: command.Dir, started: now,
		variables: make(map[string]expand.Variable, len(command.Env)+2), functions: map[string]*syntax.Stmt{},
		aliases: map[string]string{}, options: map[string]bool{},
	}
	for _, pair := range append(slices.Clip(command.Environ()), "PWD="+command.Dir) {
		name, value, _ := strings.Cut(pair, "=")
		if d == bash || syntax.ValidName(name) {
			s.export(name, value)
		}
	}
	if level, _ := strconv.Atoi(s.variables["SHLVL"].Str); d != dash {
		s.export("SHLVL", strconv.Itoa(level+1))
	}
	s.variables["IFS"] = text(" \t\n")
	return s
}

func (s *State) export(name, value string) {
	s.variables[name] = expand.Variable{Set: true, Exported: true, Kind: expand.String, Str: value}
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
	if p.Dir = s.dir; s.pid == 0 {
		s.pid = p.PID
	}
	return &shell{State: s, p: p, traps: map[proc.Signal]string{}}
}

// Unfinished reports whether source needs more lines.
func Unfinished(source string) bool {
	_, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	return syntax.IsIncomplete(err) || err != nil && strings.Contains(err.Error(), "unclosed here-document") ||
		strings.HasSuffix(strings.TrimSuffix(source, "\n"), `\`)
}

// source runs the statements before a syntax error, as a real shell does, and then reports it.
func (sh *shell) source(script string, isLast bool) {
	var stmts []*syntax.Stmt
	var failure error
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(script)) {
		// The parser can yield again after an error, so leaving the loop would panic.
		if failure = cmp.Or(failure, err); failure == nil {
			stmts = append(stmts, stmt)
		}
	}
	if sh.depth++; sh.depth > maxDepth {
		sh.fatal(2, "maximum nesting level exceeded (%d)", maxDepth)
	}
	if sh.stmts(stmts, isLast && failure == nil); failure != nil && !sh.stopped() {
		sh.reportSyntax(failure)
		sh.abort(2)
	}
	sh.depth--
}

func (sh *shell) finish() int {
	if action := sh.traps[0]; action != "" && sh.p.Err() == nil {
		status := sh.status
		delete(sh.traps, 0)
		sh.flow = onward
		if sh.source(action, false); sh.flow != exiting {
			sh.status = status
		}
	}
	return sh.status
}

// fork runs a subshell with the given streams. It returns nil, having said why, if it cannot.
func (sh *shell) fork(streams proc.Streams, run func(*shell)) *proc.Process {
	state := *sh.State
	state.variables, state.functions = maps.Clone(sh.variables), maps.Clone(sh.functions)
	state.aliases, state.options, state.jobs = maps.Clone(sh.aliases), maps.Clone(sh.options), nil
	command, tested, depth, inFunction := sh.p.Command, sh.tested, sh.depth, len(sh.frames) > 0
	command.Streams = streams
	child, err := sh.p.Machine.Start(sh.p, func(p *proc.Process) int {
		sub := state.on(p)
		if sub.tested, sub.depth = tested, depth; inFunction {
			sub.frames = []map[string]expand.Variable{{}}
		}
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

// complain prints an error as the dialect does, and sets the status.
func (sh *shell) complain(status int, format string, args ...any) int {
	place := ""
	switch {
	case sh.dialect == dash:
		place = fmt.Sprintf("%d: ", sh.line)
	case sh.prompting:
	case sh.dialect == bash || sh.name != sh.p.Args[0]:
		place = fmt.Sprintf("line %d: ", sh.line)
	}
	fmt.Fprintf(sh.p.Stderr, "%s: %s%s\n", sh.name, place, fmt.Sprintf(format, args...))
	sh.status = status
	return status
}

// fatal is complain for an error that ends a script.
func (sh *shell) fatal(status int, format string, args ...any) int {
	if sh.flow != exiting {
		sh.abort(sh.complain(status, format, args...))
	}
	return sh.status
}

func (sh *shell) abort(status int) {
	if sh.status, sh.flow = status, exiting; sh.prompting {
		sh.flow = returning
	}
}
