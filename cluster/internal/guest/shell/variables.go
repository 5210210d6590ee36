package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxValue bounds a variable, and the output of a command substitution.
	maxValue = 16 << 20
	maxItems = 1 << 20
)

// keyOf evaluates a subscript.
func (sh *shell) keyOf(v variable, subscript string) string {
	if v.is("A") {
		return subscript
	}
	index := sh.calculate(subscript)
	if index < 0 {
		index += int64(v.end())
	}
	return strconv.FormatInt(index, 10)
}

// referent follows the references that `declare -n` makes.
func (sh *shell) referent(name string) string {
	for range maxDepth {
		v := sh.variables[name]
		if !v.is("n") || !v.set {
			break
		}
		name = v.value
	}
	return name
}

// all returns every variable.
func (s *State) all() map[string]variable {
	for _, pair := range s.deferred.After(nil) {
		name, value, _ := strings.Cut(pair, "=")
		if _, isHidden := s.variables[name]; !isHidden {
			s.export(name, value)
		}
	}
	s.deferred = nil
	return s.variables
}

// own returns a variable that may be about to change.
func (s *State) own(name string) (v variable, exists bool) {
	if _, isDeferred := s.deferred.Lookup(name); isDeferred {
		s.all()
	}
	v, exists = s.variables[name]
	return v, exists
}

func (sh *shell) lookUp(name string) variable {
	referent := sh.referent(name)
	if v, ok := sh.variables[referent]; ok {
		return v
	}
	if value, ok := sh.deferred.Lookup(referent); ok {
		return text(value).with("x")
	}
	number := func(n int) variable { return text(strconv.Itoa(n)) }
	switch position, err := strconv.Atoi(name); {
	case name == "#":
		return number(len(sh.params))
	case name == "?":
		return number(sh.status)
	case name == "$":
		return number(sh.pid)
	case name == "-":
		return text(sh.optionFlags())
	case name == "PPID":
		return number(sh.p.ParentPID())
	case name == "!" && sh.lastJob != 0:
		return number(sh.lastJob)
	case name == "0":
		return text(sh.name)
	case err == nil && position >= 1 && position <= len(sh.params):
		return text(sh.params[position-1])
	case sh.dialect == dash:
	case name == "RANDOM":
		return number(sh.p.Machine.Random().Below(1 << 15))
	case name == "HOSTNAME":
		return text(sh.p.Machine.Hostname)
	case name == "LINENO":
		return number(int(sh.line))
	case name == "EPOCHSECONDS":
		return number(int(sh.p.Machine.Now().Unix()))
	case name == "FUNCNAME" && sh.dialect == ash && len(sh.frames) > 0:
		return text(sh.frames[len(sh.frames)-1].function)
	case sh.dialect == ash:
	case name == "SECONDS":
		return number(int(sh.p.Machine.Now().Sub(sh.started).Seconds()))
	case name == "BASHPID":
		return number(sh.p.PID)
	case name == "BASH_VERSION":
		return text("5.2.15(1)-release")
	case name == "BASH_SOURCE" && sh.isInSourcedFile():
		return list([]string{sh.within})
	case name == "BASH_SOURCE" && !sh.options["c"]:
		return list([]string{sh.name})
	case name == "FUNCNAME" && len(sh.frames) > 0:
		var names []string
		for _, each := range slices.Backward(sh.frames) {
			names = append(names, each.function)
		}
		return list(names)
	case (name == "UID" || name == "EUID") && !sh.p.Machine.Interactive:
		return number(int(sh.p.Machine.User.UID))
	}
	return variable{}
}

func (sh *shell) get(name string) string {
	value, _ := sh.lookUp(name).at("0")
	return value
}

func (sh *shell) set(name, value string) { sh.setAt(name, "", value, false) }

// setAt assigns or appends to a variable, or with a subscript to one of its elements.
func (sh *shell) setAt(name, subscript, value string, appending bool) {
	name = sh.referent(name)
	v, _ := sh.own(name)
	key := "0"
	if subscript != "" {
		key = sh.keyOf(v, subscript)
		if !v.is("A") {
			v = v.with("a")
		}
	}
	if v.rank(key) < 0 {
		sh.reject("%s[%s]: bad array subscript", name, subscript)
		return
	}
	old := ""
	if appending {
		old, _ = v.at(key)
		sh.p.RestOn(v.unknown)
	}
	v.value = sh.converted(v, old, value)
	v.set = true
	if v.is("aA") {
		v.elements = slices.Clone(v.elements)
		v.put(key, v.value)
	}
	sh.store(name, v)
}

// converted joins an old value and a new one, as the variable's attributes ask.
func (sh *shell) converted(v variable, old, value string) string {
	switch {
	case v.is("i"):
		return strconv.FormatInt(sh.calculate(old)+sh.calculate(value), 10)
	case v.is("l"):
		return strings.ToLower(old + value)
	case v.is("u"):
		return strings.ToUpper(old + value)
	}
	return old + value
}

func (sh *shell) store(name string, v variable) {
	v.unknown = sh.p.Unknown
	switch {
	case sh.stopped():
	case sh.variables[name].is("r"):
		sh.reject(sh.wording("%s: is read only", "%s: is read only", "%s: readonly variable"), name)
	case len(v.value) > maxValue || len(v.elements) > maxItems:
		sh.outOfMemory()
	case name == "SECONDS" && sh.dialect == bash:
		seconds, _ := strconv.Atoi(v.value)
		sh.started = sh.p.Machine.Now().Add(-secondsOf(seconds))
	case sh.options["allexport"]:
		sh.variables[name] = v.with("x")
	default:
		sh.variables[name] = v
	}
	if name == "OPTIND" {
		sh.lettersRead = 0
	}
}

func (sh *shell) outOfMemory() { sh.fatal(sh.failureStatus(), "out of memory") }

func (sh *shell) exported() (env []string) {
	for name, v := range sh.variables {
		if v.is("x") && v.set && !v.is("aA") {
			env = append(env, name+"="+v.value)
		}
	}
	slices.Sort(env)
	return env
}

// hidden holds the variables that locals, or assignments for one command, stand in front of.
type hidden map[string]variable

func (sh *shell) restore(old hidden) {
	for name, v := range old {
		if v.set || v.attributes != "" {
			sh.variables[name] = v
		} else {
			delete(sh.variables, name)
		}
	}
}

// assign carries out an assignment, and returns it as a trace shows it.
func (sh *shell) assign(assign *syntax.Assign) string {
	name := assign.Name.Value
	if assign.Array != nil {
		sh.assignArray(assign)
		return name + "=(...)"
	}
	value := joined(sh.expandWord(assign.Value, inAssignment))
	sh.setAt(name, sh.subscript(assign.Index), value, assign.Append)
	if !sh.options["xtrace"] || value == "" {
		return name + "="
	}
	return name + "=" + sh.traced(value)
}

func (sh *shell) assignArray(assign *syntax.Assign) {
	name := sh.referent(assign.Name.Value)
	v, _ := sh.own(name)
	if !v.is("A") {
		v = v.with("a")
	}
	v.set = true
	v.elements = slices.Clone(v.elements)
	if !assign.Append {
		v.elements = nil
	}
	next := v.end()
	for _, each := range assign.Array.Elems {
		if each.Index != nil {
			key := sh.keyOf(v, sh.subscript(each.Index))
			v.put(key, sh.converted(v, "", sh.literal(each.Value)))
			next = v.rank(key) + 1
			continue
		}
		for _, value := range sh.fields(each.Value) {
			v.put(strconv.Itoa(next), sh.converted(v, "", value))
			next++
		}
	}
	sh.store(name, v)
}
