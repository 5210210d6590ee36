package repl

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/starkube/starkube/internal/prompt"
)

const (
	namePattern = `[\pL_][\pL\pN_]*`
	// readPattern matches the expressions that completion may evaluate, because they only read: a name or a get of
	// literals, followed by fields and literal indexes.
	readPattern = `(?:get\((?:[\w\s,=]|"[^"\\]*"|'[^'\\]*')*\)|` + namePattern + `)(?:\.` + namePattern + `|\[(?:-?\d+|"[^"\\]*"|'[^'\\]*')\])*`
)

// complete returns the word at the end of an input, and the longer ones that it could be the start of.
func (r *repl) complete(ctx context.Context, text string) (word string, candidates []string) {
	// A lone word may still become a name of Starlark's.
	if in, ok := r.shellInput(ctx, text); ok && (in.reach != prompt.BuiltinOnly || strings.ContainsAny(text, " /")) {
		if shell := r.engine.Builtins().Shell(); shell != nil {
			candidates = shell.Complete(prompt.WithLine(ctx, prompt.Line{Reach: in.reach}), in.source)
		}
		return prompt.CompleteWord(in.source, candidates)
	}
	var scan scanner
	switch scan.feed(text); {
	case scan.inComment:
	case scan.quote != "":
		word = text[scan.quoteAt:]
		candidates = r.stringsFor(ctx, text, scan)
	default:
		word = regexp.MustCompile(`[\pL\pN_]*$`).FindString(text)
		candidates = r.namesAfter(ctx, strings.TrimSuffix(text, word), word, scan)
	}
	return word, prompt.Starting(word, candidates)
}

// namesAfter offers fields after a dot, keywords where an argument starts, and otherwise globals.
func (r *repl) namesAfter(ctx context.Context, before, word string, scan scanner) []string {
	if owner, isField := strings.CutSuffix(before, "."); isField {
		if v, ok := r.valueAtEnd(ctx, owner).(starlark.HasAttrs); ok {
			return v.AttrNames()
		}
		return nil
	}
	var keywords []string
	if call, ok := callAtEnd(before, scan); ok && strings.TrimSpace(call.arguments[len(call.arguments)-1]) == "" {
		for _, name := range r.parameters(call.function) {
			if !slices.ContainsFunc(call.arguments, func(given string) bool { return strings.HasPrefix(strings.TrimSpace(given), name+"=") }) {
				keywords = append(keywords, name+"=")
			}
		}
		// The first argument is rarely given by name, and a later one usually is.
		if keywords = prompt.Starting(word, keywords); len(keywords) > 0 && len(call.arguments) > 1 {
			return keywords
		}
	}
	return append(keywords, r.engine.Names()...)
}

func (r *repl) parameters(function string) (names []string) {
	fn, ok := r.engine.Globals()[function].(*starlark.Function)
	if !ok {
		return r.engine.Builtins().Parameters(function)
	}
	named := fn.NumParams()
	for _, collects := range []bool{fn.HasVarargs(), fn.HasKwargs()} {
		if collects {
			named--
		}
	}
	for i := range named {
		name, _ := fn.Param(i)
		names = append(names, name)
	}
	return names
}

// stringsFor offers the keys of what is being indexed, or the values of a builtin's parameter.
func (r *repl) stringsFor(ctx context.Context, text string, scan scanner) (candidates []string) {
	if owner, isIndex := strings.CutSuffix(text[:scan.quoteAt-len(scan.quote)], "["); isIndex {
		if v, ok := r.valueAtEnd(ctx, owner).(starlark.IterableMapping); ok {
			for _, item := range v.Items() {
				if key, ok := starlark.AsString(item[0]); ok {
					candidates = append(candidates, key)
				}
			}
		}
		return candidates
	}
	call, ok := callAtEnd(text, scan)
	if !ok {
		return nil
	}
	parameters, given, current := r.parameters(call.function), map[string]string{}, ""
	literal := regexp.MustCompile(`^\s*(?:(\w+)\s*=\s*)?["']([^"']*)["']?\s*$`)
	for i, argument := range call.arguments {
		current = ""
		if match := literal.FindStringSubmatch(argument); match != nil {
			if current = match[1]; current == "" && i < len(parameters) {
				current = parameters[i]
			}
			given[current] = match[2]
		}
	}
	return r.engine.Builtins().Choices(ctx, call.function, current, given)
}

// valueAtEnd evaluates the expression that text ends with, if that only reads. Otherwise it returns None.
func (r *repl) valueAtEnd(ctx context.Context, text string) starlark.Value {
	match := regexp.MustCompile(`(?:^|[^\pL\pN_.])(` + readPattern + `)$`).FindStringSubmatch(text)
	if match == nil || strings.HasPrefix(match[1], "get(") && r.engine.Globals().Has("get") {
		return starlark.None
	}
	v, _ := r.engine.Eval(ctx, match[1])
	return v
}

// call is one whose closing bracket has not been typed.
type call struct {
	function  string
	arguments []string
}

func callAtEnd(text string, scan scanner) (c call, ok bool) {
	if len(scan.brackets) == 0 {
		return c, false
	}
	open := scan.brackets[len(scan.brackets)-1]
	c.function = regexp.MustCompile(`[\w.]*$`).FindString(text[:open.at])
	start := open.at + 1
	for _, end := range append(open.commas, len(text)) {
		c.arguments, start = append(c.arguments, text[start:end]), end+1
	}
	return c, text[open.at] == '(' && c.function != ""
}
