package programs

import (
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// options holds the values of each option that was given, under its first name. A flag has empty values.
type options map[string][]string

func (o options) has(name string) bool { return o[name] != nil }

// get returns the last value, or "".
func (o options) get(name string) string {
	if values := o[name]; values != nil {
		return values[len(values)-1]
	}
	return ""
}

// parse reads a command line as getopt does. The spec lists the options, such as "n,lines= q,quiet": names are
// separated by commas, and "=" marks one that takes a value. A leading "+" ends the options at the first operand,
// and "#" names the option that a bare -5 is a value of. If parse fails, it has said why.
func parse(p *proc.Process, spec string) (o options, operands []string, ok bool) {
	o = options{}
	spec, inOrder := strings.CutPrefix(spec, "+")
	for args := p.Args[1:]; len(args) > 0; {
		arg := args[0]
		args = args[1:]
		switch _, err := strconv.Atoi(arg); {
		case arg == "--":
			return o, append(operands, args...), true
		case len(arg) < 2 || arg[0] != '-':
			if operands = append(operands, arg); inOrder {
				return o, append(operands, args...), true
			}
			continue
		case err == nil && strings.Contains(spec, "#"):
			name, _ := lookUpOption(spec, "#")
			o[name] = append(o[name], arg[1:])
			continue
		}
		for rest := arg[1:]; rest != ""; {
			spelled, value, attached := rest[:1], rest[1:], len(rest) > 1
			if rest = rest[1:]; arg[1] == '-' {
				spelled, value, attached = strings.Cut(arg[2:], "=")
				rest = ""
			}
			name, takesValue := lookUpOption(spec, spelled)
			switch {
			case name == "":
				if p.Machine.Assumed {
					p.RestOn(proc.Unknown("the effect of " + p.Name() + " " + arg))
				}
				p.Failf("the option %s is unknown, or starkube does not simulate it", arg[:1+strings.Count(arg[:2], "--")]+spelled)
				return nil, nil, false
			case !takesValue:
				value = ""
			case attached:
				rest = ""
			case len(args) == 0:
				p.Failf("option requires an argument -- '%s'", spelled)
				return nil, nil, false
			default:
				value, args = args[0], args[1:]
			}
			o[name] = append(o[name], value)
		}
	}
	return o, operands, true
}

func lookUpOption(spec, spelled string) (name string, takesValue bool) {
	for entry := range strings.FieldsSeq(spec) {
		names, takesValue := strings.CutSuffix(entry, "=")
		for alias := range strings.SplitSeq(names, ",") {
			if alias == spelled {
				name, _, _ = strings.Cut(names, ",")
				return name, takesValue
			}
		}
	}
	return "", false
}

// withOptions makes a program of a function that gets its command line parsed.
func withOptions(spec string, run func(p *proc.Process, o options, operands []string) int) proc.Program {
	return func(p *proc.Process) int {
		o, operands, ok := parse(p, spec)
		if !ok {
			return 2
		}
		return run(p, o, operands)
	}
}

// parseSize reads a number with an optional K, M or G, which are powers of 1024.
func parseSize(text string) (int64, bool) {
	digits := strings.TrimRight(text, "bBkKmMgGi")
	n, err := strconv.ParseInt(digits, 10, 32)
	if suffix := strings.ToUpper(text[len(digits):]); suffix != "" {
		n <<= 10 * (1 + strings.IndexByte("KMG", suffix[0]))
	}
	return n, err == nil
}
