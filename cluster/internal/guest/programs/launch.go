package programs

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/shell"
)

func cannotRun(p *proc.Process, name string, err error) int {
	p.Failf(wording(p, "can't execute '%s': %s", "'%s': %s"), name, files.Reason(err))
	if errors.Is(err, fs.ErrNotExist) {
		return 127
	}
	return 126
}

// spawn returns a child, or having said why there is none, the status to end with.
func spawn(p *proc.Process, args []string) (*proc.Process, int) {
	child, err := p.Spawn(args)
	if err != nil {
		return nil, cannotRun(p, args[0], err)
	}
	return child, 0
}

// become runs a program in place of the present one.
func become(p *proc.Process, args []string) int {
	program, err := p.Machine.Find(p, args[0])
	if err != nil {
		return cannotRun(p, args[0], err)
	}
	return p.Exec(program, args)
}

var env = withOptions("+i,ignore-environment u,unset=", func(p *proc.Process, o options, args []string) int {
	isDeferred := func(name string) bool {
		_, found := p.Deferred.Lookup(name)
		return found
	}
	if o.has("i") {
		p.Deferred = nil
	} else if slices.ContainsFunc(o["u"], isDeferred) {
		p.Env, p.Deferred = p.Environ(), nil
	}
	without := func(names ...string) []string {
		return slices.DeleteFunc(slices.Clone(p.OwnEnv()), func(pair string) bool {
			name, _, _ := strings.Cut(pair, "=")
			return slices.Contains(names, name) || o.has("i") && name != "PATH"
		})
	}
	p.Env = without(o["u"]...)
	delete(o, "i")
	for ; len(args) > 0 && strings.Contains(args[0], "="); args = args[1:] {
		name, _, _ := strings.Cut(args[0], "=")
		p.Env = append(without(name), args[0])
	}
	if len(args) == 0 {
		return printLines(p, p.Environ()...)
	}
	return become(p, args)
})

func printenv(p *proc.Process) int {
	if len(p.Args) == 1 {
		return printLines(p, p.Environ()...)
	}
	return eachOperand(p, p.Args[1:], func(name string) int {
		value, ok := p.LookupEnv(name)
		if !ok {
			return 1
		}
		return printLines(p, value)
	})
}

func which(p *proc.Process) int {
	return eachOperand(p, p.Args[1:], func(name string) int {
		if p.Machine.Provides != nil && p.Machine.Provides(name) {
			return printLines(p, name)
		}
		if file, _, err := p.LookPath(name); err == nil {
			return printLines(p, file)
		}
		return 1
	})
}

var xargs = withOptions("+n,max-args= L= I= r,no-run-if-empty 0,null d,delimiter= t P,max-procs=", func(p *proc.Process, o options, command []string) (status int) {
	input, err := p.ReadAll(p.Stdin)
	if err != nil {
		return failOn(p, "read error", err)
	}
	if len(command) == 0 {
		command = []string{"echo"}
	}
	p.Streams[0].Release()
	p.Streams[0] = nil
	for _, items := range batches(o, string(input)) {
		args := slices.Concat(command, items)
		if o.has("I") {
			args = args[:len(command)]
			for i := range args {
				args[i] = strings.ReplaceAll(args[i], o.get("I"), items[0])
			}
		}
		if o.has("t") {
			_, _ = p.Stderr.Write([]byte(strings.Join(args, " ") + "\n"))
		}
		child, failure := spawn(p, args)
		if child == nil {
			return failure
		}
		if result, err := p.Wait(child); result != 0 || err != nil {
			status = 123
		}
	}
	return status
})

func batches(o options, input string) (batches [][]string) {
	delimiter := shell.Unescape(o.get("d"))
	if o.has("0") {
		delimiter = "\x00"
	}
	var items []string
	for line := range strings.SplitSeq(input, cmp.Or(delimiter, "\n")) {
		switch {
		case strings.TrimSpace(line) == "":
		case o.has("I"):
			batches = append(batches, []string{strings.TrimLeft(line, " \t")})
		case delimiter != "":
			items = append(items, line)
		case o.has("L"):
			batches = append(batches, unquotedWords(line))
		default:
			items = append(items, unquotedWords(line)...)
		}
	}
	if size, _ := strconv.Atoi(o.get("n")); size > 0 && len(items) > 0 {
		return slices.Collect(slices.Chunk(items, size))
	}
	if len(items) > 0 || len(batches) == 0 && !o.has("r") && !o.has("I") {
		batches = append(batches, items)
	}
	return batches
}

// unquotedWords splits at spaces that are not within quotes, and expands nothing.
func unquotedWords(line string) (words []string) {
	var word []rune
	var quote rune
	started := false
	for _, c := range line + " " {
		switch {
		case quote == 0 && (c == ' ' || c == '\t'):
			if started {
				words = append(words, string(word))
			}
			word, started = nil, false
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote, started = c, true
		default:
			word, started = append(word, c), true
		}
	}
	return words
}
