package shell

import (
	"cmp"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

var (
	unaryTests   = strings.Fields("-n -z -e -f -d -s -r -w -x -L -h -b -c -p -S -t -g -u -k")
	binaryTests  = strings.Fields("= != < > -eq -ne -lt -le -gt -ge -nt -ot")
	integerTests = map[string]string{"-eq": "==", "-ne": "!=", "-lt": "<", "-le": "<=", "-gt": ">", "-ge": ">="}
)

// Test is the programs test and [.
func Test(p *proc.Process) int { return asProgram(p, (*shell).testBuiltin) }

// testBuiltin is also ash's [[, which is an ordinary command with a few more operators.
func (sh *shell) testBuiltin(args []string) int {
	t := &tester{sh: sh, args: args[1:], and: "-a", or: "-o"}
	if args[0] == "[[" {
		t.and, t.or = "&&", "||"
	}
	if closer := strings.Repeat("]", strings.Count(args[0], "[")); closer != "" {
		if args[len(args)-1] != closer {
			return sh.appletError(2, sh.wording("missing %s", "missing %s", "missing `%s'"), closer)
		}
		t.args = args[1 : len(args)-1]
	}
	holds := t.byCount()
	if t.problem != "" {
		return sh.appletError(2, "%s", t.problem)
	}
	return statusOf(holds)
}

type tester struct {
	sh      *shell
	args    []string
	and, or string
	// last is the word that was taken last.
	last    string
	problem string
}

func (t *tester) fail(why message) bool {
	t.problem = cmp.Or(t.problem, t.sh.pick(why))
	return false
}

func (t *tester) isBinary(word string) bool {
	return slices.Contains(binaryTests, word) || word == "==" && t.sh.dialect != dash || word == "=~" && t.and == "&&"
}

func (t *tester) isUnary(word string) bool {
	return slices.Contains(unaryTests, word) || word == "-v" && t.sh.dialect == bash
}

// byCount follows POSIX, where the meaning of up to four arguments depends on their number.
func (t *tester) byCount() bool {
	args, inBash := t.args, t.sh.dialect == bash
	switch count := len(args); {
	case count <= 1:
		return count == 1 && args[0] != ""
	case count == 3 && t.isBinary(args[1]):
		return t.binary(args[0], args[1], args[2])
	case count == 3 && inBash && args[1] == t.and:
		return args[0] != "" && args[2] != ""
	case count == 3 && inBash && args[1] == t.or:
		return args[0] != "" || args[2] != ""
	case count <= 4 && args[0] == "!":
		t.args = args[1:]
		return !t.byCount()
	case (count == 3 || count == 4) && args[0] == "(" && args[count-1] == ")" && t.sh.dialect != ash:
		t.args = args[1 : count-1]
		return t.byCount()
	case count == 2 && inBash && !t.isUnary(args[0]):
		return t.fail(message{bash: args[0] + ": unary operator expected"})
	case count == 3 && inBash:
		return t.fail(message{bash: args[1] + ": binary operator expected"})
	}
	holds := t.either()
	if len(t.args) == 0 {
		return holds
	}
	inBashWords := "too many arguments"
	if strings.HasPrefix(t.args[0], "-") {
		inBashWords = "syntax error: `" + t.args[0] + "' unexpected"
	}
	return t.fail(message{
		ash:  prefixed(t.args[0], "unknown operand"),
		dash: prefixed(t.last, "unexpected operator"),
		bash: inBashWords,
	})
}

func prefixed(word, problem string) string {
	if word == "" {
		return problem
	}
	return word + ": " + problem
}

func (t *tester) take(count int) []string {
	taken := t.args[:count]
	t.args, t.last = t.args[count:], taken[count-1]
	return taken
}

func (t *tester) takes(word string) bool {
	found := len(t.args) > 0 && t.args[0] == word
	if found {
		t.take(1)
	}
	return found
}

func (t *tester) either() bool {
	holds := t.both()
	for t.takes(t.or) {
		holds = t.both() || holds
	}
	return holds
}

func (t *tester) both() bool {
	holds := t.primary()
	for t.takes(t.and) {
		holds = t.primary() && holds
	}
	return holds
}

func (t *tester) primary() bool {
	switch args := t.args; {
	case len(args) == 0:
		return t.fail(message{ash: "argument expected", bash: "argument expected"})
	case len(args) > 1 && t.takes("!"):
		return !t.primary()
	case len(args) > 1 && t.takes("("):
		holds := t.either()
		if !t.takes(")") {
			const unclosed = "closing paren expected"
			return t.fail(message{ash: unclosed, dash: unclosed, bash: "`)' expected, found " + append(t.args, "]")[0]})
		}
		return holds
	case len(args) > 2 && t.isBinary(args[1]):
		t.take(3)
		return t.binary(args[0], args[1], args[2])
	case len(args) > 1 && t.isUnary(args[0]):
		t.take(2)
		return t.unary(args[0], args[1])
	case len(args) == 2 && t.isBinary(args[1]) && t.sh.dialect != bash:
		t.take(2)
		return t.fail(message{ash: args[1] + ": argument expected", dash: args[1] + ": argument expected"})
	}
	return t.take(1)[0] != ""
}

func (t *tester) unary(operator, operand string) bool {
	p := t.sh.p
	switch operator {
	case "-n", "-z":
		return (operand == "") == (operator == "-z")
	case "-v":
		return t.sh.parameterNamed(cutSubscript(operand)).isSet()
	case "-t":
		fd, ok := descriptor(operand)
		return ok && p.Streams[fd].IsTerminal()
	case "-L", "-h":
		info, err := p.Machine.Files.Lstat(p.Path(operand))
		return err == nil && info.Mode.Type() == fs.ModeSymlink
	}
	info, err := p.Stat(operand)
	if err != nil {
		p.RestOn(p.MissingFile)
		p.MissingFile = ""
		return false
	}
	opens := func(flag int) bool {
		file, err := p.Open(operand, flag)
		return err == nil && file.Close() == nil
	}
	switch operator {
	case "-e", "-a":
		return true
	case "-f":
		return info.Mode.IsRegular()
	case "-s":
		return info.Size > 0
	case "-r":
		return opens(os.O_RDONLY)
	case "-w":
		if t.sh.dialect == ash { // it looks only at the mode, and misses that a mount is read-only
			return p.Machine.User.Permits(info, 0o2)
		}
		if info.Mode.IsDir() {
			return p.Machine.Files.Touch(p.Path(operand)) == nil
		}
		return opens(os.O_WRONLY)
	case "-x":
		return p.MayExecute(info)
	}
	return info.Mode&modeTests[operator] != 0
}

var modeTests = map[string]fs.FileMode{
	"-d": fs.ModeDir, "-c": fs.ModeCharDevice, "-p": fs.ModeNamedPipe, "-S": fs.ModeSocket,
	"-g": fs.ModeSetgid, "-u": fs.ModeSetuid, "-k": fs.ModeSticky,
}

func (t *tester) binary(left, operator, right string) bool {
	switch {
	case integerTests[operator] != "":
		return compares(integerTests[operator], t.integer(left), t.integer(right))
	case operator == "-ot":
		return t.binary(right, "-nt", left)
	case operator == "-nt":
		a, _ := t.sh.p.Stat(left)
		b, _ := t.sh.p.Stat(right)
		return a.ModTime.After(b.ModTime)
	case operator == "=~":
		matched, _ := regexp.MatchString(right, left)
		return matched
	case t.and == "&&" && strings.HasSuffix(operator, "="):
		return Match(right, left) != (operator == "!=")
	}
	return compares(operator, left, right)
}

func compares[T cmp.Ordered](operator string, left, right T) bool {
	switch operator {
	case "!=":
		return left != right
	case "<":
		return left < right
	case "<=":
		return left <= right
	case ">":
		return left > right
	case ">=":
		return left >= right
	}
	return left == right
}

func (t *tester) integer(word string) int64 {
	n, err := strconv.ParseInt(strings.TrimSpace(word), 10, 64)
	if err != nil {
		t.fail(message{
			ash:  prefixed(word, "bad number"),
			dash: "Illegal number: " + word,
			bash: word + ": integer expression expected",
		})
	}
	return n
}
