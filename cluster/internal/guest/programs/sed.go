package programs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/shell"
)

type sedAddress struct {
	line    int // -1 is the last line
	pattern *regexp.Regexp
}

type sedCommand struct {
	addresses []sedAddress
	negated   bool
	name      byte
	// block is the commands within braces.
	block   []*sedCommand
	pattern *regexp.Regexp
	text    string
	flags   string
	inRange bool
}

var sedProgram = withOptions("n,quiet e,expression= E,r,regexp-extended i,in-place u", func(p *proc.Process, o options, names []string) int {
	script := strings.Join(o["e"], "\n")
	if !o.has("e") && len(names) > 0 {
		script, names = names[0], names[1:]
	}
	parser := sedParser{rest: script, extended: o.has("E")}
	commands := parser.commands()
	if parser.err != nil {
		return p.Failf("%v", parser.err)
	}
	e := &sedRun{p: p, commands: commands, quiet: o.has("n"), output: p.Stdout, knowsLast: parser.usesLast}
	failed := 0
	status := eachInput(p, names, func(name string, input io.Reader) error {
		if !o.has("i") {
			return e.run(input)
		}
		var edited strings.Builder
		e.output, e.number = &edited, 0
		err := e.run(input)
		if err == nil {
			failed = cmp.Or(replaceFile(p, name, []byte(edited.String())), failed)
		}
		return err
	})
	return cmp.Or(failed, status)
})

// replaceFile puts a new file in another's place, as sed -i does. So it needs the folder, and fails on a mounted file.
func replaceFile(p *proc.Process, name string, data []byte) int {
	// The user's shell may be allowed one file without its folder, as an editor is.
	if p.Machine.Interactive && p.WriteFile(name, data) == nil {
		return 0
	}
	info, _ := p.Stat(name)
	temporary := wording(p, name, path.Dir(name)+"/sed") + p.Machine.Random().Suffix() + "X"
	fail := func(busybox, gnu string, err error) int {
		p.Failf(wording(p, busybox, gnu), temporary, name, files.Reason(err))
		if p.Machine.Flavor == proc.GNU {
			return 4
		}
		return 1
	}
	if err := createFile(p, temporary, data, info.Mode.Perm()); err != nil {
		return fail("can't create temp file '%[1]s': %[3]s", "couldn't open temporary file %[1]s: %[3]s", err)
	}
	_ = p.Machine.Files.Chown(p.Path(temporary), info.UID, info.GID)
	if err := p.Machine.Files.Rename(p.Path(temporary), p.Path(name)); err != nil {
		_ = p.Machine.Files.Remove(p.Path(temporary))
		return fail("can't move '%s' to '%s': %s", "cannot rename %[1]s: %[3]s", err)
	}
	return 0
}

type sedParser struct {
	rest               string
	extended, usesLast bool
	err                error
}

func (s *sedParser) take(set string) string {
	rest := strings.TrimLeft(s.rest, set)
	taken := s.rest[:len(s.rest)-len(rest)]
	s.rest = rest
	return taken
}

func (s *sedParser) commands() (commands []*sedCommand) {
	for s.take(" \t\n;"); s.rest != "" && s.rest[0] != '}' && s.err == nil; s.take(" \t\n;") {
		c := &sedCommand{}
		for more := true; more && len(c.addresses) < 2 && strings.ContainsAny(s.rest[:min(1, len(s.rest))], "0123456789$/"); more = s.take(",") != "" {
			c.addresses = append(c.addresses, s.address())
		}
		if c.negated = strings.Contains(s.take(" !"), "!"); s.rest == "" {
			s.err = errors.New("missing command")
			break
		}
		c.name, s.rest = s.rest[0], s.rest[1:]
		s.arguments(c)
		commands = append(commands, c)
	}
	return commands
}

func (s *sedParser) address() sedAddress {
	if s.take("$") != "" {
		s.usesLast = true
		return sedAddress{line: -1}
	}
	if line, err := strconv.Atoi(s.take("0123456789")); err == nil {
		return sedAddress{line: line}
	}
	s.rest = s.rest[1:]
	return sedAddress{pattern: s.compile(s.until('/'), s.take("I"))}
}

func (s *sedParser) arguments(c *sedCommand) {
	switch c.name {
	case '{':
		c.block = s.commands()
		s.rest = strings.TrimPrefix(s.rest, "}")
	case 'a', 'i', 'c':
		s.take(" \\\n")
		c.text, s.rest, _ = strings.Cut(s.rest, "\n")
		c.text = shell.Unescape(c.text)
	case 's':
		delimiter := (s.rest + "/")[0]
		s.rest = s.rest[min(1, len(s.rest)):]
		pattern := s.until(delimiter)
		c.text, c.flags = s.until(delimiter), s.take("gpiI0123456789")
		c.pattern = s.compile(pattern, c.flags)
	case 'p', 'd', 'q', '=':
	default:
		s.err = fmt.Errorf("the command '%c' is unknown, or starkube does not simulate it", c.name)
	}
}

func (s *sedParser) until(delimiter byte) string {
	var text []byte
	for i := 0; i < len(s.rest); i++ {
		switch c := s.rest[i]; {
		case c == delimiter:
			s.rest = s.rest[i+1:]
			return string(text)
		case c == '\\' && i+1 < len(s.rest):
			if i++; s.rest[i] != delimiter {
				text = append(text, c)
			}
		}
		text = append(text, s.rest[i])
	}
	s.err = fmt.Errorf("unmatched '%c'", delimiter)
	return ""
}

func (s *sedParser) compile(pattern, flags string) *regexp.Regexp {
	source := posixToGo(pattern, s.extended)
	if strings.ContainsAny(flags, "iI") {
		source = "(?i)" + source
	}
	expression, err := regexp.Compile(source)
	s.err = cmp.Or(s.err, err)
	return expression
}

type sedRun struct {
	p                *proc.Process
	commands         []*sedCommand
	output           io.Writer
	quiet, knowsLast bool

	number               int
	line, appended       string
	isLast, deleted, end bool
}

func (e *sedRun) run(input io.Reader) error {
	if !e.knowsLast {
		return eachLine(e.p, input, e.cycle)
	}
	data, err := e.p.ReadAll(input)
	lines := slices.Collect(strings.Lines(string(data)))
	for i, line := range lines {
		if e.isLast = i == len(lines)-1; !e.cycle(line) {
			break
		}
	}
	return err
}

func (e *sedRun) cycle(line string) bool {
	e.number, e.line, e.appended, e.deleted = e.number+1, strings.TrimSuffix(line, "\n"), "", false
	ending := line[len(e.line):]
	if e.apply(e.commands); !e.quiet && !e.deleted {
		e.appended = e.line + ending + e.appended
	}
	if e.appended != "" {
		_, _ = io.WriteString(e.output, e.appended)
	}
	return !e.end
}

func (e *sedRun) isAt(address sedAddress) bool {
	return address.pattern != nil && address.pattern.MatchString(e.line) || address.line == e.number || address.line < 0 && e.isLast
}

func (e *sedRun) selects(c *sedCommand) bool {
	switch {
	case len(c.addresses) == 0:
		return true
	case c.inRange:
		c.inRange = !e.isAt(c.addresses[1])
		return true
	case !e.isAt(c.addresses[0]):
		return false
	}
	c.inRange = len(c.addresses) == 2 && (c.addresses[1].line <= 0 || c.addresses[1].line > e.number)
	return true
}

func (e *sedRun) apply(commands []*sedCommand) {
	for _, c := range commands {
		if e.deleted || e.end || e.selects(c) == c.negated {
			continue
		}
		switch c.name {
		case '{':
			e.apply(c.block)
		case 's':
			if e.substitute(c) && strings.Contains(c.flags, "p") {
				fmt.Fprintln(e.output, e.line)
			}
		case 'p':
			fmt.Fprintln(e.output, e.line)
		case '=':
			fmt.Fprintln(e.output, e.number)
		case 'a':
			e.appended += c.text + "\n"
		case 'i', 'c':
			if e.deleted = c.name == 'c'; !e.deleted || !c.inRange {
				fmt.Fprintln(e.output, c.text)
			}
		default:
			e.deleted, e.end = c.name == 'd', c.name == 'q'
		}
	}
}

var sedReference = regexp.MustCompile(`&|\\.`)

func (e *sedRun) substitute(c *sedCommand) (changed bool) {
	wanted, _ := strconv.Atoi(strings.Trim(c.flags, "gpiI"))
	var result strings.Builder
	done := 0
	for i, match := range c.pattern.FindAllStringSubmatchIndex(e.line, -1) {
		if i+1 < wanted || i+1 > max(wanted, 1) && !strings.Contains(c.flags, "g") || result.Len() > files.MaxVolumeSize {
			continue
		}
		result.WriteString(e.line[done:match[0]])
		result.WriteString(sedReference.ReplaceAllStringFunc(c.text, func(reference string) string {
			group, err := strconv.Atoi(strings.Replace(reference, "&", `\0`, 1)[1:])
			switch {
			case err != nil && strings.ContainsRune("nt", rune(reference[1])):
				return shell.Unescape(reference)
			case err != nil:
				return reference[1:]
			case 2*group >= len(match) || match[2*group] < 0:
				return ""
			}
			return e.line[match[2*group]:match[2*group+1]]
		}))
		done, changed = match[1], true
	}
	e.line = result.String() + e.line[done:]
	return changed
}
