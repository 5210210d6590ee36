package shell

import (
	"io"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

func (sh *shell) read(args []string) int {
	values := map[byte]string{}
	for args = args[1:]; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		for flags := args[0][1:]; flags != ""; flags = flags[1:] {
			letter := flags[0]
			if values[letter] = ""; strings.ContainsRune("rs", rune(letter)) {
				continue
			}
			if !strings.ContainsRune("padt", rune(letter)) || len(flags) == 1 && len(args) == 1 {
				return sh.complain(2, "read: option -%c is not simulated, or lacks its value", letter)
			}
			if values[letter] = flags[1:]; len(flags) == 1 {
				values[letter], args = args[1], args[1:]
			}
			break
		}
	}
	if sh.p.Streams[0].IsTerminal() {
		_, _ = io.WriteString(sh.p.Stderr, values['p'])
	}
	end := byte('\n')
	if delimiter, given := values['d']; given {
		end = (delimiter + "\x00")[0]
	}
	_, raw := values['r']
	line, complete := sh.readLine(end)
	for !raw && complete && strings.HasSuffix(line, `\`) && len(line) < maxValue {
		var more string
		more, complete = sh.readLine(end)
		line = line[:len(line)-1] + more
	}
	switch {
	case values['a'] != "":
		sh.check(sh.Set(values['a'], list(expand.ReadFields(sh.config(), line, -1, raw))))
	case len(args) == 0:
		sh.set("REPLY", line)
	default:
		fields := append(expand.ReadFields(sh.config(), line, len(args), raw), make([]string, len(args))...)
		for i, name := range args {
			sh.set(name, fields[i])
		}
	}
	return statusOf(complete)
}

// mapfile reads all lines into an array.
func (sh *shell) mapfile(args []string) int {
	if sh.dialect != bash {
		return sh.complain(127, "%s: not found", args[0])
	}
	name, ending := "MAPFILE", "\n"
	for _, arg := range args[1:] {
		switch {
		case arg == "-t":
			ending = ""
		case strings.HasPrefix(arg, "-"):
			return sh.complain(2, "%s: option %s is not simulated", args[0], arg)
		default:
			name = arg
		}
	}
	text, _ := io.ReadAll(io.LimitReader(sh.p.Stdin, maxValue+1))
	if len(text) > maxValue {
		return sh.complain(2, "%s: out of memory", args[0])
	}
	var lines []string
	for line := range strings.Lines(string(text)) {
		if content, complete := strings.CutSuffix(line, "\n"); complete {
			line = content + ending
		}
		lines = append(lines, line)
	}
	sh.check(sh.Set(name, list(lines)))
	return 0
}
