package builtins

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/starkube/starkube/builtins/internal/suggest"
)

var helpBuiltin = Builtin{
	Name: "help", Group: "checking", Params: "topic=None",
	Doc: `Prints the list of builtins, or the help of a function, a module or a group.
For an object it lists the fields.`,
	Example: `help(get)
help("rollouts")`,
	Run: func(c *Call) (starlark.Value, error) {
		var topic starlark.Value
		if err := c.Unpack(&topic); err != nil {
			return nil, err
		}
		text, err := c.session.help(topic)
		fmt.Fprint(c.session.env.Stdout, text)
		return nil, err
	},
}

func (s *session) help(topic starlark.Value) (string, error) {
	switch topic := topic.(type) {
	case nil:
		return s.overview(), nil
	case starlark.String:
		return s.helpOn(string(topic))
	case *starlark.Builtin:
		return s.helpOn(topic.Name())
	case *starlarkstruct.Module:
		return s.helpOn(topic.Name)
	case *starlark.Function:
		return functionHelp(topic), nil
	case starlark.HasAttrs:
		return fmt.Sprintf("A %s has: %s\n", topic.Type(), strings.Join(topic.AttrNames(), " ")), nil
	}
	return "", fmt.Errorf("there is no help for a %s", topic.Type())
}

func (s *session) groups() (groups []string) {
	for _, b := range s.table {
		if !slices.Contains(groups, b.Group) {
			groups = append(groups, b.Group)
		}
	}
	return groups
}

func (s *session) overview() string {
	const indent = 12
	var out strings.Builder
	for _, group := range s.groups() {
		var names []string
		for _, b := range s.table {
			if b.Group == group {
				names = append(names, b.Name)
			}
		}
		fmt.Fprintln(&out, filled(fmt.Sprintf("%-*s", indent, group), names, strings.Repeat(" ", indent)))
	}
	return out.String() + `
A target is "kind/name", an object, a list of objects, or "kind" with selector=.
help(get) explains one builtin, and help("objects") one group. Try:

    run("web", "nginx")
    settle()
    get("pods")
`
}

func (s *session) helpOn(name string) (string, error) {
	var summaries strings.Builder
	for _, b := range s.table {
		if b.Name == name {
			return fmt.Sprintf("%s\n\n%s\n\n%s\n", wrapped(b.signature(), "    "), wrapped(b.Doc, ""), indented(b.Example)), nil
		}
		if b.Group == name || strings.HasPrefix(b.Name, name+".") {
			summary, _, _ := strings.Cut(b.Doc, "\n")
			fmt.Fprintf(&summaries, "%-17s%s\n", b.Name, summary)
		}
	}
	if module, ok := s.globals[name].(*starlarkstruct.Module); ok {
		fmt.Fprintf(&summaries, "The module %s has: %s\n", name, strings.Join(module.AttrNames(), " "))
	}
	if summaries.Len() > 0 {
		return summaries.String(), nil
	}
	if starlark.Universe.Has(name) {
		return name + " is part of Starlark: https://github.com/google/starlark-go/blob/master/doc/spec.md#" + name + "\n", nil
	}
	return "", fmt.Errorf("there is no help on %q%s", name, s.Suggest(name))
}

// Suggest returns `; did you mean "get"?` for a name that is near that of a builtin, and otherwise nothing.
func (s *session) Suggest(name string) string {
	return suggest.Hint(name, slices.Concat(s.globals.Keys(), starlark.Universe.Keys()))
}

func functionHelp(fn *starlark.Function) string {
	var params []string
	for i := range fn.NumParams() {
		name, _ := fn.Param(i)
		switch fallback, last := fn.ParamDefault(i), fn.NumParams()-1; {
		case fallback != nil:
			name += "=" + fallback.String()
		case fn.HasKwargs() && i == last:
			name = "**" + name
		case fn.HasVarargs() && (i == last || fn.HasKwargs() && i == last-1):
			name = "*" + name
		}
		params = append(params, name)
	}
	return strings.TrimSpace(fmt.Sprintf("%s(%s)\n\n%s", fn.Name(), strings.Join(params, ", "), fn.Doc())) + "\n"
}

// wrapped fills each paragraph of a text to the width of a small terminal.
func wrapped(text, margin string) string {
	paragraphs := strings.Split(text, "\n\n")
	for i, paragraph := range paragraphs {
		paragraphs[i] = filled("", strings.Fields(paragraph), margin)
	}
	return strings.Join(paragraphs, "\n\n")
}

// filled adds words to a text, and starts each further line with the margin.
func filled(text string, words []string, margin string) string {
	const width = 80
	for i, word := range words {
		if column := len(text) - strings.LastIndex(text, "\n"); i > 0 && column+len(word) > width {
			text += "\n" + margin
		} else if i > 0 {
			text += " "
		}
		text += word
	}
	return text
}

func indented(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") }
