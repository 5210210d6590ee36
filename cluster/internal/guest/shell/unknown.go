package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// A command rests on the unknown if it is an unknown program, reads what one wrote, expands a variable that was set
// from such a thing, or misses a file that may really be there. It is evaluated as usual. But its failure does not end
// the script, a loop does not wait for it, and a branch on it goes the way that leads to success.

// outlook is what a branch means for the script's success.
type outlook int

const (
	fails outlook = iota - 1
	goesOn
	succeeds
)

// maxCallsFollowed bounds how deep outlookOf looks into functions.
const maxCallsFollowed = 3

// outlookOf judges a branch by the statements that it always runs.
func (sh *shell) outlookOf(stmts []*syntax.Stmt, depth int) outlook {
	for i, stmt := range slices.Backward(stmts) {
		result := goesOn
		switch cmd := stmt.Cmd.(type) {
		case *syntax.Block:
			result = sh.outlookOf(cmd.Stmts, depth)
		case *syntax.Subshell:
			result = min(sh.outlookOf(cmd.Stmts, depth), goesOn)
		case *syntax.CallExpr:
			result = sh.outlookOfCall(cmd.Args, i == len(stmts)-1, depth)
		}
		if result != goesOn {
			return result
		}
	}
	return goesOn
}

func (sh *shell) outlookOfCall(words []*syntax.Word, isLast bool, depth int) outlook {
	if len(words) == 0 {
		return goesOn
	}
	switch name := words[0].Lit(); {
	case name == "break":
		return succeeds
	case (name == "exit" || name == "return") && (len(words) == 1 || words[1].Lit() == "0"):
		return succeeds
	case name == "exit", name == "return", name == "false", name == "sleep" && isLast && sh.loops > 0:
		return fails
	case sh.functions[name] != nil && depth < maxCallsFollowed:
		return min(sh.outlookOf([]*syntax.Stmt{sh.functions[name]}, depth+1), goesOn)
	}
	return goesOn
}

// choose picks among branches when the choice rests on the unknown: the one that evaluation gave, unless another has a
// better outlook. It reports false, and ends the script, if assuming is refused.
func (sh *shell) choose(branches [][]*syntax.Stmt, evaluated int) (chosen int, ok bool) {
	unknown := sh.p.Unknown
	if !sh.assumeSuccess() {
		return evaluated, false
	}
	chosen = evaluated
	for i, branch := range branches {
		if sh.outlookOf(branch, 0) > sh.outlookOf(branches[chosen], 0) {
			chosen = i
		}
	}
	for i, branch := range branches {
		if i != chosen {
			sh.doubtAssignments(branch, unknown)
		}
	}
	return chosen, true
}

// chooseItem is choose for a case, and returns the items from the chosen one on. If none matched, evaluated is -1.
func (sh *shell) chooseItem(items []*syntax.CaseItem, evaluated int) []*syntax.CaseItem {
	var branches [][]*syntax.Stmt
	for _, item := range items {
		branches = append(branches, item.Stmts)
	}
	if evaluated < 0 {
		branches, evaluated = append(branches, nil), len(items)
	}
	chosen, _ := sh.choose(branches, evaluated)
	return items[chosen:]
}

// doubtAssignments marks the variables that a skipped branch would have set.
func (sh *shell) doubtAssignments(stmts []*syntax.Stmt, unknown proc.Unknown) {
	for _, stmt := range stmts {
		syntax.Walk(stmt, func(node syntax.Node) bool {
			if assign, ok := node.(*syntax.Assign); ok && assign.Name != nil {
				v := sh.variables[assign.Name.Value]
				v.unknown = unknown
				sh.variables[assign.Name.Value] = v
			}
			return true
		})
	}
}

// assumeSuccess records the guess that is about to be made. If that is refused, the script fails.
func (sh *shell) assumeSuccess() bool {
	if sh.p.AssumeSuccess(sh.p.Unknown) {
		return true
	}
	sh.p.ForgetUnknown()
	sh.abort(1)
	return false
}

// isUnknown reports whether the last command's status rests on the unknown.
func (sh *shell) isUnknown() bool { return sh.p.Unknown != "" && !sh.stopped() }

// startCommand forgets what the last command rested on, except for $?.
func (sh *shell) startCommand() {
	sh.unknownStatus = sh.p.Unknown
	sh.p.ForgetUnknown()
}

// noteExpansion makes the present command rest on whatever a parameter does.
func (sh *shell) noteExpansion(name string, v variable) {
	switch {
	case !sh.p.Trusting || name == "":
	case v.unknown != "":
		sh.p.RestOn(v.unknown)
	case name == "?":
		sh.p.RestOn(sh.unknownStatus)
	case !syntax.ValidName(name):
		if name == "@" || name == "*" || name[0] >= '1' && name[0] <= '9' {
			sh.p.RestOn(sh.unknownParams)
		}
	case !v.set:
		sh.p.RestOn(sh.unknownScript)
	}
}

// mayBeSetByImage reports whether an unset variable may really be one of the image's own, and if so assumes that.
func (sh *shell) mayBeSetByImage(name string) bool {
	if sh.p.Trusting && sh.p.Machine.Assumed && syntax.ValidName(name) {
		sh.p.RestOn(proc.Unknown("the variable " + name))
	}
	return sh.p.Unknown != "" && sh.p.AssumeSuccess(sh.p.Unknown)
}

// sourceUnknown stands for a script that may ship in the image, and so may set any variable.
func (sh *shell) sourceUnknown() bool {
	missing := sh.p.MissingFile
	if missing == "" || sh.p.Forgive(1) != 0 {
		return false
	}
	sh.unknownScript = missing
	return true
}
