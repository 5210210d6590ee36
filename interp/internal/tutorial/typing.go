package tutorial

import (
	"slices"
	"strings"

	"github.com/starkube/starkube/internal/lazy"
)

var (
	// entersContainer matches a command that gives a container the keyboard, and containerPrompt what its shell prints.
	entersContainer = lazy.Regexp(`^(kubectl|k) .* (-it|-ti|-i|--stdin)\s`)
	containerPrompt = lazy.Regexp(`^(\S+@\S+:\S*|[/~]\S* |(ba)?sh-[\d.]+|)[#$]( |$)`)
	// terminalFlag matches the flag that asks for a terminal, with the -i that it may be joined to.
	terminalFlag = lazy.Regexp(` (-it|-ti|-t|--tty(=true)?)\b`)
	// kubectlAside matches what kubectl says before and after a reader's time in a container. Pages mostly leave it out.
	kubectlAside = lazy.Regexp(`^(All commands and output from|If you don't see a command prompt|pod "[^"]+" deleted)`)
)

// typed returns what a line below the command types into it, if it follows the REPL's prompt or a container's.
func (c *command) typed(l line) (text string, isTyped bool) {
	if c.atREPL {
		return "", false
	}
	if mark := containerPrompt().FindString(l.text); mark != "" && entersContainer().MatchString(c.source) {
		return l.text[len(mark):], true
	}
	return strings.CutPrefix(l.text, starlarkPrompt)
}

func (c *command) isTyped(l line) bool {
	_, isTyped := c.typed(l)
	return isTyped
}

// input is all that the page types into the command.
func (c *command) input() (input string) {
	for _, l := range c.shown {
		if text, isTyped := c.typed(l); isTyped {
			input += text + "\n"
		}
	}
	return input
}

// isCompared reports whether a line below the command has to be among its output.
func (c *command) isCompared(l line) bool {
	return !c.isTyped(l) && (!c.isSession() || !kubectlAside().MatchString(l.text))
}

// isSession holds for a command that enters a container, where the page goes on typing.
func (c *command) isSession() bool {
	return entersContainer().MatchString(c.source) && slices.ContainsFunc(c.shown, c.isTyped)
}

// withoutTerminal is the source to run. Piped input cannot attach to a real container that has a terminal. Without one,
// the container also prints no prompts.
func (c *command) withoutTerminal() string {
	if !c.isSession() {
		return c.source
	}
	flags, _, _ := strings.Cut(c.source, "-- ")
	return terminalFlag().ReplaceAllString(flags, " -i") + c.source[len(flags):]
}

// answers leaves of a session's output only what the typed commands print.
func (c *command) answers(output string) string {
	lines := slices.Collect(strings.Lines(output))
	if c.isSession() {
		lines = slices.DeleteFunc(lines, kubectlAside().MatchString)
	}
	return strings.Join(lines, "")
}
