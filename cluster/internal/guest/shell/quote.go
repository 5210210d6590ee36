package shell

import (
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

var (
	plainInAsh  = regexp.MustCompile(`^[-+%,./0-9:@A-Z_a-z]*$`)
	plainInBash = regexp.MustCompile("^[^ \t\n'\"\\\\|&;()<>!{}*[?\\]^$`#~][^ \t\n'\"\\\\|&;()<>!{}*[?\\]^$`]*$")
	quoteRun    = regexp.MustCompile(`'+`)
)

func isControl(r rune) bool { return r < ' ' || r == 0x7f }

// quoteAlways writes text so that the shell would read it back, in the dialect's own style.
func (sh *shell) quoteAlways(text string) string {
	switch {
	case sh.dialect != bash:
		inner := quoteRun.ReplaceAllString(text, `'"$0"'`)
		if strings.HasSuffix(text, "'") {
			return "'" + strings.TrimSuffix(inner, "'")
		}
		return "'" + inner + "'"
	case strings.ContainsFunc(text, isControl):
		return dollarQuoted(text)
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// legible is a name as an error shows it. Bash makes control characters visible.
func (sh *shell) legible(name string) string {
	if sh.dialect == bash && strings.ContainsFunc(name, isControl) {
		return dollarQuoted(name)
	}
	return name
}

func dollarQuoted(text string) string {
	quoted := strconv.Quote(text)
	return "$'" + strings.NewReplacer(`\\`, `\\`, `\"`, `"`, "'", `\'`, `\x1b`, `\E`).Replace(quoted[1:len(quoted)-1]) + "'"
}

// backslashed is printf's %q.
func backslashed(text string) string {
	switch {
	case text == "":
		return "''"
	case strings.ContainsFunc(text, isControl):
		return dollarQuoted(text)
	}
	var quoted strings.Builder
	for i, r := range text {
		if strings.ContainsRune(" '\"\\|&;()<>!{}*[?]^$`,", r) || i == 0 && (r == '#' || r == '~') {
			quoted.WriteByte('\\')
		}
		quoted.WriteRune(r)
	}
	return quoted.String()
}

// traced is a word as `set -x` shows it.
func (sh *shell) traced(word string) string {
	plain := plainInAsh
	if sh.dialect == bash {
		plain = plainInBash
	}
	if sh.dialect == dash || plain.MatchString(word) {
		return word
	}
	return sh.quoteAlways(word)
}

func (sh *shell) trace(to *proc.Stream, assigned, args []string) {
	if !sh.options["xtrace"] {
		return
	}
	prefix := "+ "
	if own := sh.variables["PS4"]; own.set {
		prefix = own.value
	}
	words := slices.Concat(assigned, changed(args, sh.traced))
	lines := []string{strings.Join(words, " ")}
	if sh.dialect == bash && prefix != "" {
		prefix = strings.Repeat(prefix[:1], sh.substitutions) + prefix
		lines = slices.Clone(assigned)
		if len(args) > 0 {
			lines = append(lines, strings.Join(words[len(assigned):], " "))
		}
	}
	for _, line := range lines {
		if to != nil && to.Writer != nil {
			_, _ = io.WriteString(to.Writer, prefix+line+"\n")
		}
	}
}

// printed is a piece of a script as text.
func printed(node syntax.Node) string {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, node)
	return text.String()
}
