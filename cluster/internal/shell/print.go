package shell

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/starkube/starkube/cluster/internal/proc"
)

// Echo is the program.
func Echo(p *proc.Process) int { return echo(p, p.Args[1:], false) }

// echo, as dash has it, always reads escapes and knows no flag but -n.
func echo(p *proc.Process, args []string, likeDash bool) int {
	end, escapes, flags := "\n", likeDash, "neE"
	if likeDash {
		flags = "n"
	}
	for ; len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], flags) == ""; args = args[1:] {
		if escapes = escapes || strings.Contains(args[0], "e"); strings.Contains(args[0], "n") {
			end = ""
		}
	}
	line := strings.Join(args, " ") + end
	if escapes {
		line, _, _ = strings.Cut(line, `\c`)
		line = Unescape(line)
	}
	return write(p, line)
}

func write(p *proc.Process, text string) int {
	if _, err := io.WriteString(p.Stdout, text); err != nil {
		return p.Failf("write error: %v", err)
	}
	return 0
}

var (
	escape    = regexp.MustCompile(`\\(x[[:xdigit:]]{1,2}|0[0-7]{0,3}|[1-7][0-7]{0,2}|[abefnrtv\\])`)
	directive = regexp.MustCompile(`%([-+ #0]*)(\*|\d{0,6})(\.(?:\*|\d{0,6}))?[lh]*(.?)`)
)

// Unescape reads C's backslash escapes.
func Unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	return escape.ReplaceAllStringFunc(text, func(sequence string) string {
		if i := strings.IndexByte(`abefnrtv\`, sequence[1]); i >= 0 {
			return "\a\b\x1b\f\n\r\t\v\\"[i : i+1]
		}
		digits, isHex := strings.CutPrefix(sequence[1:], "x")
		value, _ := strconv.ParseUint(digits, map[bool]int{true: 16, false: 8}[isHex], 16)
		return string([]byte{byte(value)})
	})
}

// Printf is the program.
func Printf(p *proc.Process) int {
	if len(p.Args) < 2 {
		return p.Failf("usage: printf FORMAT [ARG]...")
	}
	return write(p, formatAll(p.Args[1:]))
}

func (sh *shell) printfBuiltin(args []string) int {
	switch {
	case len(args) > 3 && args[1] == "-v":
		sh.set(args[2], formatAll(args[3:]))
		return 0
	case len(args) < 2:
		return sh.complain(2, "printf: usage: printf FORMAT [ARG]...")
	}
	return write(sh.p, formatAll(args[1:]))
}

// formatAll uses the format in args[0] again and again until the other arguments are used up.
func formatAll(args []string) string {
	if args[0] == "--" && len(args) > 1 {
		args = args[1:]
	}
	var output strings.Builder
	format, args := Unescape(args[0]), args[1:]
	for before := -1; before != len(args) && (before < 0 || len(args) > 0) && output.Len() < maxValue; {
		before = len(args)
		output.WriteString(Format(format, func() (arg string) {
			if len(args) > 0 {
				arg, args = args[0], args[1:]
			}
			return arg
		}))
	}
	return output.String()
}

// Format is C's printf, with arguments that are text.
func Format(format string, next func() string) string {
	return directive.ReplaceAllStringFunc(format, func(whole string) string {
		parts := directive.FindStringSubmatch(whole)
		spec, verb := "%"+parts[1]+parts[2]+parts[3], parts[4]
		for strings.Contains(spec, "*") {
			spec = strings.Replace(spec, "*", strconv.Itoa(int(min(max(integerOf(next()), -1e6), 1e6))), 1)
		}
		switch verb {
		case "%":
			return "%"
		case "s":
			return fmt.Sprintf(spec+"s", next())
		case "b":
			return fmt.Sprintf(spec+"s", Unescape(next()))
		case "c":
			return fmt.Sprintf(spec+".1s", next())
		case "q":
			quoted, _ := syntax.Quote(next(), syntax.LangBash)
			return quoted
		case "d", "i", "u":
			return fmt.Sprintf(spec+"d", integerOf(next()))
		case "x", "X", "o":
			return fmt.Sprintf(spec+verb, uint64(integerOf(next())))
		case "f", "e", "E", "g", "G":
			value, _ := strconv.ParseFloat(next(), 64)
			if parts[3] == "" {
				spec += ".6"
			}
			return fmt.Sprintf(spec+verb, value)
		}
		return whole
	})
}

func integerOf(word string) int64 {
	if len(word) > 1 && (word[0] == '\'' || word[0] == '"') {
		return int64(word[1])
	}
	if n, err := strconv.ParseInt(word, 0, 64); err == nil {
		return n
	}
	value, _ := strconv.ParseFloat(word, 64)
	return int64(value)
}
