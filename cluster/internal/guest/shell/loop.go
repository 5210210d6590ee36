package shell

import (
	"time"

	"mvdan.cc/sh/v3/syntax"
)

// In the user's shell nothing takes time but waiting, so a loop that polls the cluster without sleeping would never
// see it change. After eagerTurns such turns, each takes pollTime, about what a real kubectl does.
const (
	eagerTurns = 20
	pollTime   = 100 * time.Millisecond
)

// loop runs the body for as long as next allows.
func (sh *shell) loop(body []*syntax.Stmt, next func() bool) {
	sh.loops++
	defer func() { sh.loops-- }()
	for status := 0; sh.p.Spend(1) == nil; status = sh.status {
		if !next() && !sh.stopped() {
			sh.status = status
			return
		}
		if sh.stmts(body, false); sh.flow == breaking || sh.flow == continuing {
			if sh.levels--; sh.levels > 0 {
				return
			}
			wasBreak := sh.flow == breaking
			if sh.flow = onward; wasBreak {
				return
			}
		}
		if sh.stopped() {
			return
		}
	}
}

func (sh *shell) whileClause(clause *syntax.WhileClause) {
	if sh.onlySleeps(clause) {
		sh.p.Machine.Glances++
		for sh.p.Task.Block(time.Time{}) == nil {
			continue
		}
		return
	}
	machine := sh.p.Machine
	turns, since, glances := 0, machine.Clock.Now(), machine.Glances
	sh.loop(clause.Do, func() bool {
		if machine.Interactive && machine.Glances != glances && machine.Clock.Now().Equal(since) {
			if turns++; turns > eagerTurns && sh.p.Sleep(pollTime) != nil {
				return false
			}
		}
		since, glances = machine.Clock.Now(), machine.Glances
		sh.test(func() { sh.stmts(clause.Cond, false) })
		goesOn := (sh.status == 0) != clause.Until
		if goesOn && sh.isUnknown() {
			sh.doubtAssignments(clause.Do, sh.p.Unknown)
			sh.assumeSuccess()
			return false
		}
		return goesOn
	})
}

// onlySleeps recognises `while true; do sleep 30; done`, the usual way to keep a container alive, so that it costs nothing.
func (sh *shell) onlySleeps(clause *syntax.WhileClause) bool {
	words := func(stmts []*syntax.Stmt) (literals [3]string) {
		if call, ok := stmts[0].Cmd.(*syntax.CallExpr); ok && len(stmts) == 1 && !stmts[0].Background && !stmts[0].Negated {
			for i, word := range call.Args[:min(len(call.Args), len(literals))] {
				literals[i] = word.Lit() + " "
			}
		}
		return literals
	}
	if clause.Until || len(clause.Cond) == 0 || len(clause.Do) == 0 || len(sh.traps)+len(sh.functions) > 0 || sh.options["xtrace"] || sh.prompting || sh.p.Machine.Interactive {
		return false
	}
	condition, body := words(clause.Cond), words(clause.Do)
	seconds, err := time.ParseDuration(body[1][:max(len(body[1])-1, 0)] + "s")
	return (condition == [3]string{"true "} || condition == [3]string{": "}) && body[0] == "sleep " && body[2] == "" && err == nil && seconds > 0
}

func (sh *shell) forClause(clause *syntax.ForClause) {
	switch header := clause.Loop.(type) {
	case *syntax.WordIter:
		items := sh.params
		sh.startCommand()
		if header.InPos.IsValid() {
			items = sh.fields(header.Items...)
		}
		unknown := sh.p.Unknown
		if unknown != "" {
			sh.doubtAssignments(clause.Do, unknown)
		}
		sh.loop(clause.Do, func() bool {
			if len(items) == 0 {
				return false
			}
			sh.p.Unknown = unknown
			sh.set(header.Name.Value, items[0])
			items = items[1:]
			return true
		})
	case *syntax.CStyleLoop:
		step := header.Init
		sh.loop(clause.Do, func() bool {
			if step != nil {
				sh.arithmetic(step)
			}
			step = header.Post
			return header.Cond == nil || sh.arithmetic(header.Cond) != 0
		})
	}
}
