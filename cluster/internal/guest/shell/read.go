package shell

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// character is a byte of input. One that a backslash came before is never a separator.
type character struct {
	value   byte
	escaped bool
}

// read takes -t and never times out, since input is either there or awaited in virtual time.
func (sh *shell) read(args []string) int {
	flags, names, ok := sh.flags(args, sh.wording("rsp:n:t:u:d:", "rp:", "rsep:n:N:t:u:d:a:i:"))
	if !ok {
		return 2
	}
	if len(names) == 0 && sh.dialect == dash {
		return sh.complain(2, "arg count")
	}
	for _, name := range names {
		if syntax.ValidName(name) {
			continue
		}
		if sh.dialect == ash {
			return sh.appletError(1, "read: '%s': bad variable name", name)
		}
		return sh.complain(sh.failureStatus(), sh.wording("", "%s: bad variable name", "`%s': not a valid identifier"), name)
	}
	if fd, ok := descriptor(flags['u']); ok {
		sh.p.Streams[0], sh.p.Streams[fd] = sh.p.Streams[fd], sh.p.Streams[0]
		defer func() { sh.p.Streams[0], sh.p.Streams[fd] = sh.p.Streams[fd], sh.p.Streams[0] }()
	}
	if sh.p.Streams[0].IsTerminal() {
		_, _ = io.WriteString(sh.p.Stderr, flags['p'])
	}
	line, complete := sh.readCharacters(flags)
	switch {
	case flags.has('a'):
		sh.store(flags['a'], list(splitInput(line, sh.separators(), maxItems)))
	case len(names) == 0:
		sh.set("REPLY", textOf(line))
	default:
		fields := append(splitInput(line, sh.separators(), len(names)), make([]string, len(names))...)
		for i, name := range names {
			sh.set(name, fields[i])
		}
	}
	return statusOf(complete)
}

// readCharacters reads a byte at a time, so that what follows the line is left for the next program.
func (sh *shell) readCharacters(flags flagSet) (line []character, complete bool) {
	end := byte('\n')
	if flags.has('d') {
		end = (flags['d'] + "\x00")[0]
	}
	most, err := strconv.Atoi(cmp.Or(flags['n'], flags['N']))
	if err != nil {
		most = maxValue
	}
	escaped := false
	for one := make([]byte, 1); len(line) < min(most, maxValue); {
		if _, err := io.ReadFull(sh.p.Stdin, one); err != nil {
			return line, false
		}
		switch {
		case escaped && one[0] == '\n':
		case escaped:
			line = append(line, character{value: one[0], escaped: true})
		case one[0] == '\\' && !flags.has('r'):
			escaped = true
			continue
		case one[0] == end && !flags.has('N'):
			return line, true
		case one[0] != 0:
			line = append(line, character{value: one[0]})
		}
		escaped = false
	}
	return line, true
}

func textOf(line []character) string {
	text := make([]byte, len(line))
	for i, each := range line {
		text[i] = each.value
	}
	return string(text)
}

// splitInput makes at most so many fields, the last of which takes the rest of the line.
func splitInput(line []character, ifs string, most int) (fields []string) {
	separates := func(c character) bool { return !c.escaped && strings.IndexByte(ifs, c.value) >= 0 }
	isSpace := func(c character) bool { return separates(c) && isBlank(rune(c.value)) }
	trimmed := func(line []character) []character {
		for len(line) > 0 && isSpace(line[0]) {
			line = line[1:]
		}
		return line
	}
	for len(line) > 0 && isSpace(line[len(line)-1]) {
		line = line[:len(line)-1]
	}
	for line = trimmed(line); len(line) > 0; {
		length := slices.IndexFunc(line, separates)
		if length < 0 {
			length = len(line)
		}
		rest := trimmed(line[length:])
		if len(rest) > 0 && separates(rest[0]) {
			rest = trimmed(rest[1:])
		}
		if len(fields) == most-1 && len(rest) > 0 {
			return append(fields, textOf(line))
		}
		fields = append(fields, textOf(line[:length]))
		line = rest
	}
	return fields
}

// mapfile reads all lines into an array.
func (sh *shell) mapfile(args []string) int {
	flags, names, ok := sh.flags(args, "td:")
	if !ok {
		return 2
	}
	input, _ := io.ReadAll(io.LimitReader(sh.p.Stdin, maxValue+1))
	if len(input) > maxValue {
		return sh.complain(2, "out of memory")
	}
	end := "\n"
	if flags.has('d') {
		end = (flags['d'] + "\x00")[:1]
	}
	var lines []string
	for line := range strings.SplitAfterSeq(string(input), end) {
		switch {
		case line == "" || len(lines) > maxItems:
		case flags.has('t'):
			lines = append(lines, strings.TrimSuffix(line, end))
		default:
			lines = append(lines, line)
		}
	}
	sh.store(append(names, "MAPFILE")[0], list(lines))
	return 0
}
