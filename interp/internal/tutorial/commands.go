package tutorial

import (
	"slices"
	"strings"

	"github.com/starkube/starkube/internal/lazy"
	"github.com/starkube/starkube/internal/prompt"
)

const (
	starlarkPrompt = ">>> "
	starlarkMore   = "... "
)

// command is one thing that a reader types.
type command struct {
	// at is its first line, and last its last.
	at, last line
	source   string
	// atREPL says that it stands after the REPL's prompt.
	atREPL bool
	// shown is its output on the page. Lines after another prompt in it are typed into the command.
	shown []line
	// recordable says that the page has a place for its output, which follows last.
	recordable bool
}

var (
	toolCall       = lazy.Regexp(`^(kubectl|k|helm|kustomize|stern|minikube|kind) [a-z-]`)
	rootPromptLine = lazy.Regexp(`^# (kubectl|helm|kustomize) [a-z-]`)
)

// isRemark holds for a blank line or a comment, such as introduces a command.
func isRemark(text string) bool {
	return strings.TrimSpace(text) == "" || strings.HasPrefix(text, "#") && !rootPromptLine().MatchString(text)
}

// promptOf returns the first prompt in a block, or nothing.
func promptOf(b *block) string {
	for _, l := range b.lines {
		if strings.HasPrefix(l.text, starlarkPrompt) {
			return starlarkPrompt
		}
		if typed := prompt.WithoutPrinted(l.text); typed != l.text {
			return strings.TrimSuffix(l.text, typed)
		}
	}
	if slices.ContainsFunc(b.lines, func(l line) bool { return rootPromptLine().MatchString(l.text) }) {
		return "# "
	}
	return ""
}

// cutPrompt takes off the block's first prompt or, if that names a folder or a host, any other that does.
func cutPrompt(first, text string) (typed string, found bool) {
	if typed, found := strings.CutPrefix(text+" ", first); found {
		return strings.TrimSuffix(typed, " "), true
	}
	typed = prompt.WithoutPrinted(text)
	return typed, len(first) > len(starlarkPrompt) && len(text)-len(typed) > len(starlarkPrompt)
}

// commands splits a block. unfinished says whether a shell would ask for another line.
func (b *block) commands(unfinished func(source string) bool) (all []*command) {
	if b.output != nil && len(b.lines) > 0 {
		return []*command{{at: b.lines[0], last: b.output.fence, source: b.text(), shown: b.output.lines, recordable: true}}
	}
	first := promptOf(b)
	var current *command
	for _, l := range b.lines {
		typed, starts := l.text, !isRemark(l.text)
		if b.kind == transcriptBlock {
			typed, starts = cutPrompt(first, l.text)
		}
		switch {
		case current != nil && len(current.shown) == 0 && current.continuesWith(l, b.kind, unfinished):
		case starts:
			current = &command{at: l, last: l, source: typed + "\n", atREPL: first == starlarkPrompt, recordable: b.kind == transcriptBlock}
			all = append(all, current)
		case current != nil && b.kind == transcriptBlock:
			current.shown = append(current.shown, l)
		}
	}
	for _, c := range all {
		for last := len(c.shown) - 1; last >= 0 && isRemark(c.shown[last].text) && !c.isTyped(c.shown[last]); last-- {
			c.shown = c.shown[:last]
		}
	}
	return all
}

// continuesWith adds a line to the command if that needs one.
func (c *command) continuesWith(l line, kind blockKind, unfinished func(string) bool) bool {
	text := l.text
	switch {
	case c.atREPL && strings.HasPrefix(text, starlarkMore):
		text = strings.TrimPrefix(text, starlarkMore)
	case c.atREPL || !unfinished(c.source):
		return false
	case kind == transcriptBlock:
		text = strings.TrimPrefix(strings.TrimPrefix(text+" ", "> "), "heredoc> ")
		text = strings.TrimSuffix(text, " ")
	}
	c.source += text + "\n"
	c.last = l
	return true
}
