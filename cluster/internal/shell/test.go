package shell

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/starkube/starkube/cluster/internal/proc"
)

var (
	unaryTests  = strings.Fields("-n -z -e -f -d -s -r -w -x -L -h -b -c -p -S -t")
	binaryTests = strings.Fields("= == != < > -eq -ne -lt -le -gt -ge -nt -ot")
)

// Test is the programs test and [.
func Test(p *proc.Process) int { return test(p, append([]string{p.Name()}, p.Args[1:]...)) }

func test(p *proc.Process, args []string) int {
	t := &tester{p: p, args: args[1:]}
	if args[0] == "[" {
		if args[len(args)-1] != "]" {
			return fail(p, 2, "missing ]")
		}
		t.args = args[1 : len(args)-1]
	}
	holds := len(t.args) > 0 && t.either()
	if t.err == nil && len(t.args) > 0 {
		t.err = errors.New(t.args[0] + ": unknown operand")
	}
	if t.err != nil {
		return fail(p, 2, "%v", t.err)
	}
	return statusOf(holds)
}

type tester struct {
	p    *proc.Process
	args []string
	err  error
}

func (t *tester) take(word string) bool {
	found := len(t.args) > 0 && t.args[0] == word
	if found {
		t.args = t.args[1:]
	}
	return found
}

func (t *tester) either() bool {
	holds := t.both()
	for t.take("-o") {
		holds = t.both() || holds
	}
	return holds
}

func (t *tester) both() bool {
	holds := t.primary()
	for t.take("-a") {
		holds = t.primary() && holds
	}
	return holds
}

func (t *tester) primary() bool {
	switch args := t.args; {
	case len(args) == 0:
		t.err = errors.New("argument expected")
		return false
	case len(args) >= 3 && slices.Contains(binaryTests, args[1]):
		t.args = args[3:]
		return t.binary(args[0], args[1], args[2])
	case len(args) > 1 && t.take("!"):
		return !t.primary()
	case len(args) > 1 && t.take("("):
		defer t.take(")")
		return t.either()
	case len(args) > 1 && slices.Contains(unaryTests, args[0]):
		t.args = args[2:]
		return t.unary(args[0], args[1])
	default:
		t.args = args[1:]
		return args[0] != ""
	}
}

func (t *tester) unary(operator, operand string) bool {
	switch operator {
	case "-n", "-z":
		return (operand == "") == (operator == "-z")
	case "-t":
		fd, ok := descriptor(operand)
		return ok && t.p.Streams[fd].IsTerminal()
	case "-L", "-h":
		info, err := t.p.Machine.Files.Lstat(t.p.Path(operand))
		return err == nil && info.Mode.Type() == fs.ModeSymlink
	}
	info, err := t.p.Stat(operand)
	switch {
	case err != nil:
		return false
	case operator == "-w" && info.Mode.IsDir():
		return t.p.Machine.Files.Touch(t.p.Path(operand)) == nil
	case operator == "-r" || operator == "-w":
		file, err := t.p.Open(operand, map[string]int{"-r": os.O_RDONLY, "-w": os.O_WRONLY}[operator])
		return err == nil && file.Close() == nil
	}
	return map[string]bool{
		"-e": true, "-a": true, "-f": info.Mode.IsRegular(), "-d": info.Mode.IsDir(), "-s": info.Size > 0, "-x": info.Mode&0o111 != 0,
		"-c": info.Mode&fs.ModeCharDevice != 0, "-p": info.Mode&fs.ModeNamedPipe != 0, "-S": info.Mode&fs.ModeSocket != 0,
	}[operator]
}

func (t *tester) binary(left, operator, right string) bool {
	order := strings.Compare(left, right)
	switch operator {
	case "-nt", "-ot":
		a, _ := t.p.Stat(left)
		b, _ := t.p.Stat(right)
		order = a.ModTime.Compare(b.ModTime)
	case "-eq", "-ne", "-lt", "-le", "-gt", "-ge":
		order = cmp.Compare(t.integer(left), t.integer(right))
	}
	switch operator {
	case "=", "==", "-eq":
		return order == 0
	case "!=", "-ne":
		return order != 0
	case "<", "-lt", "-ot":
		return order < 0
	case "-le":
		return order <= 0
	case "-ge":
		return order >= 0
	}
	return order > 0
}

func (t *tester) integer(word string) int64 {
	n, err := strconv.ParseInt(strings.TrimSpace(word), 10, 64)
	if err != nil {
		t.err = errors.New(word + ": bad number")
	}
	return n
}

// holds evaluates the inside of [[ ]].
func (sh *shell) holds(expression syntax.TestExpr) bool {
	t := &tester{p: sh.p}
	switch e := expression.(type) {
	case *syntax.ParenTest:
		return sh.holds(e.X)
	case *syntax.UnaryTest:
		switch e.Op {
		case syntax.TsNot:
			return !sh.holds(e.X)
		case syntax.TsVarSet:
			return sh.Get(sh.operand(e.X)).IsSet()
		}
		return t.unary(e.Op.String(), sh.operand(e.X))
	case *syntax.BinaryTest:
		switch word, _ := e.Y.(*syntax.Word); e.Op {
		case syntax.AndTest:
			return sh.holds(e.X) && sh.holds(e.Y)
		case syntax.OrTest:
			return sh.holds(e.X) || sh.holds(e.Y)
		case syntax.TsMatch, syntax.TsMatchShort, syntax.TsNoMatch:
			return sh.matches(sh.operand(e.X), word) != (e.Op == syntax.TsNoMatch)
		case syntax.TsReMatch:
			pattern, err := regexp.Compile(sh.operand(e.Y))
			if sh.check(err); err == nil {
				sh.variables["BASH_REMATCH"] = list(pattern.FindStringSubmatch(sh.operand(e.X)))
			}
			return len(sh.variables["BASH_REMATCH"].List) > 0
		}
		return t.binary(sh.operand(e.X), e.Op.String(), sh.operand(e.Y))
	}
	return sh.operand(expression) != ""
}

func (sh *shell) operand(expression syntax.TestExpr) string {
	word, _ := expression.(*syntax.Word)
	return sh.literal(word)
}
