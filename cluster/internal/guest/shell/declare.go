package shell

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// declaration runs export, readonly, local or declare, whose assignments are not split into fields.
func (sh *shell) declaration(clause *syntax.DeclClause) {
	args := []string{clause.Variant.Value}
	arrays := map[string]*syntax.Assign{}
	for _, arg := range clause.Args {
		if arg.Name == nil {
			args = append(args, sh.fields(arg.Value)...)
			continue
		}
		word := arg.Name.Value
		if arg.Index != nil {
			word += "[" + sh.subscript(arg.Index) + "]"
		}
		switch {
		case arg.Naked:
		case arg.Array != nil:
			arrays[word] = arg
		case arg.Append:
			word += "+=" + joined(sh.expandWord(arg.Value, inAssignment))
		default:
			word += "=" + joined(sh.expandWord(arg.Value, inAssignment))
		}
		args = append(args, word)
	}
	if sh.stopped() {
		return
	}
	sh.trace(sh.p.Streams[2], nil, args)
	sh.runBuiltin(func(sh *shell, args []string) int { return sh.declareAll(args, arrays) }, args)
}

func (sh *shell) declare(args []string) int { return sh.declareAll(args, nil) }

func (sh *shell) declareAll(args []string, arrays map[string]*syntax.Assign) (status int) {
	variant, operands := args[0], args[1:]
	if variant == "local" && len(sh.frames) == 0 {
		return sh.misuse(1, "%s", sh.wording("not in a function", "not in a function", "can only be used in a function"))
	}
	added, removed := "", ""
	for len(operands) > 0 && len(operands[0]) > 1 && strings.ContainsAny(operands[0][:1], "-+") {
		if operands[0][0] == '-' {
			added += operands[0][1:]
		} else {
			removed += operands[0][1:]
		}
		operands = operands[1:]
	}
	if unknown := strings.Trim(added, sh.wording("-pn", "-p", "-aAfFgilnprux")); unknown != "" {
		if variant == "local" && sh.dialect != bash {
			return sh.badName("-"+added, "")
		}
		return sh.misuse(2, sh.badOption(), unknown[0])
	}
	isLocal := len(sh.frames) > 0 && !strings.Contains(added, "g")
	switch {
	case strings.ContainsAny(added, "fF"):
		return sh.declareFunctions(variant, added, operands)
	case variant == "export" && strings.Contains(added, "n"):
		added, removed, isLocal = "", "x", false
	case variant == "export":
		added, isLocal = added+"x", false
	case variant == "readonly":
		added, isLocal = added+"r", false
	}
	if len(operands) == 0 || strings.Contains(added, "p") {
		return sh.listVariables(variant, added, operands)
	}
	for _, operand := range operands {
		target, value, hasValue := strings.Cut(operand, "=")
		appending := sh.dialect == bash && strings.HasSuffix(target, "+")
		if appending {
			target = strings.TrimSuffix(target, "+")
		}
		name, subscript := cutSubscript(target)
		if !syntax.ValidName(name) {
			status = sh.badName(name, operand)
			continue
		}
		if isLocal {
			sh.makeLocal(name)
		}
		// The variable becomes read-only once it has its value.
		sh.changeAttributes(name, strings.ReplaceAll(added, "r", ""), removed)
		if array := arrays[operand]; array != nil {
			sh.assignArray(array)
		} else if hasValue {
			sh.setAt(name, subscript, value, appending)
		}
		sh.changeAttributes(name, added, "")
	}
	return status
}

func (sh *shell) badName(name, operand string) int {
	if sh.dialect == bash {
		return sh.complain(1, "`%s': not a valid identifier", operand)
	}
	return sh.fatal(2, "%s: bad variable name", name)
}

// makeLocal hides a variable until the function returns. In dash the local one starts with the same value.
func (sh *shell) makeLocal(name string) {
	locals := sh.frames[len(sh.frames)-1].locals
	old, _ := sh.own(name)
	if _, already := locals[name]; already || old.is("r") {
		return
	}
	locals[name] = old
	if sh.dialect == dash {
		return
	}
	delete(sh.variables, name)
	if old.is("x") {
		sh.variables[name] = variable{attributes: "x"}
	}
}

func (sh *shell) changeAttributes(name, added, removed string) {
	v, _ := sh.own(name)
	v = v.with(added)
	for _, letter := range strings.ReplaceAll(removed, "r", "") {
		v.attributes = strings.ReplaceAll(v.attributes, string(letter), "")
	}
	sh.variables[name] = v
}

func (sh *shell) declareFunctions(variant, flags string, names []string) (status int) {
	if variant == "export" {
		return sh.complain(2, "starkube does not simulate exported functions")
	}
	listed := ""
	if len(names) == 0 {
		names, listed = slices.Sorted(maps.Keys(sh.functions)), "declare -f "
	}
	for _, name := range names {
		switch {
		case sh.functions[name] == nil:
			status = 1
		case strings.Contains(flags, "F"):
			sh.printf("%s%s\n", listed, name)
		default:
			sh.printFunction(name)
		}
	}
	return status
}

func (sh *shell) printFunction(name string) {
	sh.printf("%s () \n", name)
	_ = syntax.NewPrinter(syntax.Indent(4)).Print(sh.p.Stdout, sh.functions[name])
	sh.printf("\n")
}

// listVariables prints the named variables, or else all that have the attributes.
func (sh *shell) listVariables(variant, attributes string, names []string) (status int) {
	wanted := variable{}.with(attributes).attributes
	if len(names) == 0 {
		names = slices.DeleteFunc(slices.Sorted(maps.Keys(sh.all())), func(name string) bool {
			return wanted != "" && !sh.variables[name].is(wanted)
		})
	}
	quote := func(value string) string {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(value) + `"`
	}
	for _, name := range names {
		v, exists := sh.own(name)
		start, value := "declare -"+cmp.Or(v.attributes, "-"), "="+quote(v.value)
		if sh.dialect != bash {
			start, value = variant, "="+sh.quoteAlways(v.value)
		}
		if v.is("aA") {
			value = ""
			for _, each := range v.elements {
				value += "[" + each.key + "]=" + quote(each.value) + " "
			}
			if v.is("a") {
				value = strings.TrimSuffix(value, " ")
			}
			value = "=(" + value + ")"
		}
		switch {
		case !exists:
			status = sh.complain(1, "%s: not found", name)
		case v.set:
			sh.printf("%s %s%s\n", start, name, value)
		default:
			sh.printf("%s %s\n", start, name)
		}
	}
	return status
}

func (sh *shell) unset(args []string) (status int) {
	flags, names, ok := sh.flags(args, "fvn")
	if !ok {
		return 2
	}
	for _, operand := range names {
		name, subscript := cutSubscript(operand)
		if !flags.has('n') {
			name = sh.referent(name)
		}
		v, exists := sh.own(name)
		switch {
		case flags.has('f') || sh.dialect == bash && !exists && !flags.has('v'):
			delete(sh.functions, operand)
		case !syntax.ValidName(name):
			status = sh.badName(name, operand)
		case v.is("r"):
			status = sh.misuse(1, sh.wording("%s: is read only", "%s: is read only", "%s: cannot unset: readonly variable"), name)
		case subscript != "" && subscript != "@":
			key := sh.keyOf(v, subscript)
			v.elements = slices.DeleteFunc(slices.Clone(v.elements), func(each element) bool { return each.key == key })
			sh.variables[name] = v
		default:
			delete(sh.variables, name)
		}
	}
	return status
}
