package shell

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxValue bounds a variable, and the output of a command substitution.
	maxValue = 16 << 20
	maxItems = 1 << 20
)

var errTooLarge = errors.New("out of memory")

func text(value string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func list(values []string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.Indexed, List: append([]string{}, values...)}
}

// Get implements expand.Environ.
func (sh *shell) Get(name string) expand.Variable {
	if variable, ok := sh.variables[name]; ok {
		return variable
	}
	number := func(n int) expand.Variable { return text(strconv.Itoa(n)) }
	switch position, err := strconv.Atoi(name); {
	case name == "@" || name == "*":
		return list(sh.params)
	case name == "#":
		return number(len(sh.params))
	case name == "?":
		return number(sh.status)
	case name == "$":
		return number(sh.pid)
	case name == "PPID":
		return number(sh.p.ParentPID())
	case name == "!" && sh.lastJob != 0:
		return number(sh.lastJob)
	case name == "0":
		return text(sh.name)
	case name == "RANDOM" && sh.dialect != dash:
		return number(sh.p.Machine.Random().Below(1 << 15))
	case name == "SECONDS" && sh.dialect == bash:
		return number(int(sh.p.Machine.Now().Sub(sh.started).Seconds()))
	case name == "HOSTNAME" && sh.dialect != dash:
		return text(sh.p.Machine.Hostname)
	case strings.HasPrefix(name, "HOME "): // without an answer, the library would look the user up on the host
		return text("/home/" + name[len("HOME "):])
	case err == nil && position >= 1 && position <= len(sh.params):
		return text(sh.params[position-1])
	}
	return expand.Variable{}
}

// Each implements expand.Environ.
func (sh *shell) Each(visit func(string, expand.Variable) bool) {
	for _, name := range slices.Sorted(maps.Keys(sh.variables)) {
		if !visit(name, sh.variables[name]) {
			return
		}
	}
}

// Set implements expand.WriteEnviron.
func (sh *shell) Set(name string, variable expand.Variable) error {
	old := sh.variables[name]
	switch {
	case old.ReadOnly:
		return errors.New(name + sh.wording(": is read only", ": is read only", ": readonly variable"))
	case len(variable.Str) > maxValue || len(variable.List)+len(variable.Map) > maxItems:
		return errTooLarge
	case name == "SECONDS" && sh.dialect == bash:
		seconds, _ := strconv.Atoi(variable.Str)
		sh.started = sh.p.Machine.Now().Add(-secondsOf(seconds))
		return nil
	}
	variable.Exported = variable.Exported || old.Exported || sh.options["allexport"]
	sh.variables[name] = variable
	return nil
}

func (sh *shell) get(name string) string { return sh.Get(name).String() }

func (sh *shell) set(name, value string) { sh.check(sh.Set(name, text(value))) }

func (sh *shell) exported() (env []string) {
	for name, variable := range sh.variables {
		if variable.Exported && variable.Set && variable.Kind == expand.String {
			env = append(env, name+"="+variable.Str)
		}
	}
	slices.Sort(env)
	return env
}

// hide returns the present values of the variables that are about to be assigned for one command.
func (sh *shell) hide(assigns []*syntax.Assign) map[string]expand.Variable {
	hidden := map[string]expand.Variable{}
	for _, assign := range assigns {
		hidden[assign.Name.Value] = sh.variables[assign.Name.Value]
	}
	return hidden
}

func (sh *shell) restore(hidden map[string]expand.Variable) {
	for name, variable := range hidden {
		if sh.variables[name] = variable; !variable.Declared() {
			delete(sh.variables, name)
		}
	}
}

// assign never changes a list or a map in place, since subshells share them.
func (sh *shell) assign(assign *syntax.Assign, adjust func(*expand.Variable)) {
	variable := sh.variables[assign.Name.Value]
	switch {
	case assign.Naked:
	case assign.Array != nil:
		if !assign.Append {
			variable.List, variable.Map = nil, nil
		}
		if variable.Kind != expand.Associative {
			variable.Kind = expand.Indexed
		}
		for _, element := range assign.Array.Elems {
			if element.Index == nil {
				variable.List = append(slices.Clip(variable.List), sh.fields(element.Value)...)
			} else {
				sh.setElement(&variable, element.Index, sh.literal(element.Value))
			}
		}
	case assign.Index != nil:
		sh.setElement(&variable, assign.Index, sh.literal(assign.Value))
	case assign.Append:
		variable.Kind, variable.Str = expand.String, variable.String()+sh.literal(assign.Value)
	default:
		variable.Kind, variable.Str = expand.String, sh.literal(assign.Value)
	}
	variable.Set = variable.Set || !assign.Naked
	if adjust(&variable); !sh.stopped() {
		sh.check(sh.Set(assign.Name.Value, variable))
	}
}

func (sh *shell) setElement(variable *expand.Variable, index syntax.ArithmExpr, value string) {
	if key, isWord := index.(*syntax.Word); isWord && variable.Kind == expand.Associative {
		entries := map[string]string{}
		maps.Copy(entries, variable.Map)
		entries[sh.literal(key)], variable.Map = value, entries
		return
	}
	i := sh.arithmetic(index)
	if i < 0 || i >= maxItems {
		sh.fatal(1, "bad array subscript")
		return
	}
	variable.Kind, variable.List = expand.Indexed, slices.Concat(variable.List, make([]string, max(i+1-len(variable.List), 0)))
	variable.List[i] = value
}

// declare is export, readonly, local and declare.
func (sh *shell) declare(clause *syntax.DeclClause) {
	variant, flags := clause.Variant.Value, ""
	sh.status = 0
	for _, assign := range sh.assignments(clause.Args, &flags) {
		name := assign.Name.Value
		if local := variant != "export" && variant != "readonly" && !strings.Contains(flags, "g"); local && len(sh.frames) > 0 {
			frame := sh.frames[len(sh.frames)-1]
			if _, hidden := frame[name]; !hidden {
				if frame[name] = sh.variables[name]; assign.Naked {
					delete(sh.variables, name)
				}
			}
		}
		if strings.Contains(flags, "A") && sh.variables[name].Kind != expand.Associative {
			sh.variables[name] = expand.Variable{Kind: expand.Associative}
		}
		sh.assign(assign, func(variable *expand.Variable) {
			variable.Exported = variable.Exported || variant == "export" || strings.Contains(flags, "x")
			variable.ReadOnly = variant == "readonly" || strings.Contains(flags, "r")
		})
	}
	if variant == "export" && (len(clause.Args) == 0 || flags == "-p") {
		for _, pair := range sh.exported() {
			name, value, _ := strings.Cut(pair, "=")
			sh.printf("export %s='%s'\n", name, value)
		}
	}
}

// assignments sorts a declaration's arguments into flags and assignments, some of which show only once expanded.
func (sh *shell) assignments(args []*syntax.Assign, flags *string) (assigns []*syntax.Assign) {
	for _, arg := range args {
		if arg.Name != nil {
			assigns = append(assigns, arg)
			continue
		}
		for _, field := range sh.fields(arg.Value) {
			switch name, value, hasValue := strings.Cut(field, "="); {
			case strings.HasPrefix(field, "-"):
				*flags += field
			case !syntax.ValidName(name):
				sh.complain(1, "%s: bad variable name", name)
			default:
				assigns = append(assigns, &syntax.Assign{
					Name: &syntax.Lit{Value: name}, Naked: !hasValue, Value: &syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: value}}},
				})
			}
		}
	}
	return assigns
}
