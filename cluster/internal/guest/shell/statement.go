package shell

import (
	"fmt"
	"slices"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// maxDepth bounds recursion through functions, eval and source.
const maxDepth = 500

// stmts runs a list. isLast says that the shell has nothing to do afterwards, so it may become the final command.
func (sh *shell) stmts(stmts []*syntax.Stmt, isLast bool) {
	for i, stmt := range stmts {
		sh.stmt(stmt, isLast && i == len(stmts)-1)
	}
}

func (sh *shell) stmt(stmt *syntax.Stmt, isLast bool) {
	sh.runTraps()
	if sh.stopped() || sh.options["noexec"] && !sh.prompting || sh.p.Spend(1) != nil {
		return
	}
	sh.line = sh.linesBefore + stmt.Pos().Line()
	if !isJudgedByParts(stmt) {
		sh.startCommand()
	}
	switch {
	case stmt.Background:
		sh.background(stmt)
	case stmt.Negated:
		sh.test(func() { sh.redirected(stmt, false) })
		if !sh.stopped() {
			sh.status = statusOf(sh.status != 0)
		}
	default:
		if ran := sh.redirected(stmt, isLast); !ran && sh.dialect != ash || !isJudgedByParts(stmt) {
			sh.checkFailure()
		}
	}
	sh.runReaders()
	sh.runTraps()
}

func statusOf(success bool) int {
	if success {
		return 0
	}
	return 1
}

func (sh *shell) test(run func()) {
	sh.tested++
	run()
	sh.tested--
}

func isJudgedByParts(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.Block, *syntax.IfClause, *syntax.WhileClause, *syntax.ForClause, *syntax.CaseClause:
		return true
	case *syntax.BinaryCmd:
		return cmd.Op == syntax.AndStmt || cmd.Op == syntax.OrStmt
	}
	return false
}

// checkFailure applies `set -e` and the ERR trap.
func (sh *shell) checkFailure() {
	if sh.status == 0 || sh.tested > 0 || sh.stopped() {
		return
	}
	if sh.isUnknown() {
		if sh.assumeSuccess() {
			sh.status = 0
		}
		return
	}
	if len(sh.frames) == 0 || sh.options["errtrace"] {
		sh.runTrap(onError)
	}
	if sh.options["errexit"] {
		sh.flow = exiting
	}
}

func (sh *shell) background(stmt *syntax.Stmt) {
	foreground, streams := *stmt, sh.p.Streams
	foreground.Background, streams[0] = false, nil
	for fd, stream := range streams {
		if stream.IsTerminal() && stream.Close == nil {
			streams[fd] = &proc.Stream{Writer: stream.Writer} // nobody is watching it, so it need not keep to the wall clock
		}
	}
	run := func(sub *shell) {
		sub.p.Background, sub.p.Job = true, true
		sub.stmt(&foreground, true)
	}
	if job := sh.fork(streams, run); job != nil {
		if len(sh.jobs) >= maxJobs {
			sh.jobs = slices.DeleteFunc(sh.jobs, hasEnded)
		}
		sh.jobs, sh.lastJob, sh.status = append(sh.jobs, job), job.PID, 0
	}
}

func (sh *shell) command(command syntax.Command, isLast bool) {
	switch cmd := command.(type) {
	case nil:
		sh.status = 0
	case *syntax.CallExpr:
		sh.call(cmd, isLast)
	case *syntax.Block:
		sh.stmts(cmd.Stmts, isLast)
	case *syntax.Subshell:
		sh.await(sh.fork(sh.p.Streams, func(sub *shell) { sub.stmts(cmd.Stmts, true) }))
	case *syntax.BinaryCmd:
		sh.binary(cmd, isLast)
	case *syntax.IfClause:
		sh.ifClause(cmd, isLast)
	case *syntax.WhileClause:
		sh.whileClause(cmd)
	case *syntax.ForClause:
		sh.forClause(cmd)
	case *syntax.CaseClause:
		sh.caseClause(cmd, isLast)
	case *syntax.FuncDecl:
		sh.functions[cmd.Name.Value], sh.status = cmd.Body, 0
	case *syntax.DeclClause:
		sh.declaration(cmd)
	case *syntax.TestClause:
		sh.conditional(cmd)
	case *syntax.ArithmCmd:
		sh.arithmeticCommand("((", cmd.X)
	case *syntax.LetClause:
		sh.arithmeticCommand("let", cmd.Exprs...)
	case *syntax.TimeClause:
		sh.timeClause(cmd)
	default:
		sh.fatal(2, "starkube does not simulate this kind of command")
	}
}

func (sh *shell) arithmeticCommand(name string, expressions ...syntax.ArithmExpr) {
	args := []string{name}
	for _, expression := range expressions {
		args = append(args, sh.arithmeticText(expression))
	}
	if !sh.stopped() {
		sh.runBuiltin((*shell).let, args)
	}
}

func (sh *shell) binary(cmd *syntax.BinaryCmd, isLast bool) {
	if cmd.Op != syntax.AndStmt && cmd.Op != syntax.OrStmt {
		sh.pipeline(cmd)
		return
	}
	sh.test(func() { sh.stmt(cmd.X, false) })
	runsRight := (sh.status == 0) == (cmd.Op == syntax.AndStmt)
	if sh.isUnknown() {
		chosen, _ := sh.choose([][]*syntax.Stmt{{cmd.Y}, nil}, statusOf(runsRight))
		runsRight = chosen == 0
	}
	if runsRight {
		sh.stmt(cmd.Y, isLast)
	}
}

type stage struct {
	stmt *syntax.Stmt
	// withErrors sends its standard error down the pipe too.
	withErrors bool
}

func stagesOf(stmt *syntax.Stmt) []stage {
	cmd, ok := stmt.Cmd.(*syntax.BinaryCmd)
	if !ok || cmd.Op != syntax.Pipe && cmd.Op != syntax.PipeAll || len(stmt.Redirs) > 0 || stmt.Negated {
		return []stage{{stmt: stmt}}
	}
	left := stagesOf(cmd.X)
	left[len(left)-1].withErrors = cmd.Op == syntax.PipeAll
	return append(left, stagesOf(cmd.Y)...)
}

func (sh *shell) pipeline(cmd *syntax.BinaryCmd) {
	stages := stagesOf(&syntax.Stmt{Cmd: cmd})
	children := make([]*proc.Process, len(stages))
	input := sh.p.Streams[0]
	input.Retain()
	for i, stage := range stages {
		streams := sh.p.Streams
		streams[0] = input
		if i < len(stages)-1 {
			input, streams[1] = proc.NewPipe(sh.p.Machine.Tasks)
		} else {
			streams[1].Retain()
		}
		if stage.withErrors {
			streams[2] = streams[1]
		}
		children[i] = sh.fork(streams, func(sub *shell) { sub.stmt(stage.stmt, true) })
		streams[0].Release()
		streams[1].Release()
	}
	statuses, lastFailure := make([]string, len(children)), 0
	var failureRestsOn proc.Unknown
	for i, child := range children {
		sh.p.ForgetUnknown()
		if sh.await(child); sh.status != 0 {
			lastFailure, failureRestsOn = sh.status, sh.p.Unknown
		}
		statuses[i] = fmt.Sprint(sh.status)
	}
	if sh.dialect == bash {
		sh.variables["PIPESTATUS"] = list(statuses)
	}
	if sh.options["pipefail"] && lastFailure != 0 {
		sh.status, sh.p.Unknown = lastFailure, failureRestsOn
	}
}

func (sh *shell) ifClause(clause *syntax.IfClause, isLast bool) {
	for ; clause != nil; clause = clause.Else {
		if sh.test(func() { sh.stmts(clause.Cond, false) }); sh.stopped() {
			return
		}
		holds := sh.status == 0 || len(clause.Cond) == 0
		if len(clause.Cond) > 0 && sh.isUnknown() {
			chosen, ok := sh.choose([][]*syntax.Stmt{clause.Then, otherwise(clause)}, statusOf(holds))
			if !ok {
				return
			}
			holds = chosen == 0
		}
		if holds {
			sh.stmts(clause.Then, isLast)
			return
		}
	}
	sh.status = 0
}

// otherwise is what runs if a clause's condition does not hold.
func otherwise(clause *syntax.IfClause) []*syntax.Stmt {
	switch {
	case clause.Else == nil:
		return nil
	case len(clause.Else.Cond) == 0:
		return clause.Else.Then
	}
	return []*syntax.Stmt{{Cmd: clause.Else}}
}

func (sh *shell) caseClause(clause *syntax.CaseClause, isLast bool) {
	sh.startCommand()
	word, fallen := sh.literal(clause.Word), false
	if !sh.stopped() {
		sh.status = 0
	}
	matches := func(item *syntax.CaseItem) bool {
		return slices.ContainsFunc(item.Patterns, func(pattern *syntax.Word) bool { return sh.matches(word, pattern) })
	}
	items := clause.Items
	if sh.isUnknown() {
		items, fallen = sh.chooseItem(items, slices.IndexFunc(items, matches)), true
	}
	for _, item := range items {
		if !fallen && !matches(item) {
			continue
		}
		sh.stmts(item.Stmts, isLast && item.Op == syntax.Break)
		if fallen = item.Op == syntax.Fallthrough; item.Op == syntax.Break {
			return
		}
	}
}

func (sh *shell) timeClause(clause *syntax.TimeClause) {
	start := sh.p.Machine.Now()
	if clause.Stmt != nil {
		sh.stmt(clause.Stmt, false)
	}
	spent := sh.p.Machine.Now().Sub(start)
	const format = "\nreal\t%dm%.3fs\nuser\t0m0.000s\nsys\t0m0.000s\n"
	fmt.Fprintf(sh.p.Stderr, format, int(spent.Minutes()), (spent % time.Minute).Seconds())
}
