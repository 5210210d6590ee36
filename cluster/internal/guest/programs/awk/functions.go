package awk

import (
	"math"
	"strconv"
	"strings"
)

// plain are the functions of values alone. Those left out of a call are the zero value.
var plain = map[string]func(a [3]value, count int) value{
	"int":     func(a [3]value, _ int) value { return number(math.Trunc(a[0].number)) },
	"sqrt":    func(a [3]value, _ int) value { return number(math.Sqrt(a[0].number)) },
	"exp":     func(a [3]value, _ int) value { return number(math.Exp(a[0].number)) },
	"log":     func(a [3]value, _ int) value { return number(math.Log(a[0].number)) },
	"tolower": func(a [3]value, _ int) value { return text(strings.ToLower(a[0].text)) },
	"toupper": func(a [3]value, _ int) value { return text(strings.ToUpper(a[0].text)) },
	"index":   func(a [3]value, _ int) value { return number(float64(strings.Index(a[0].text, a[1].text) + 1)) },
	"srand":   func([3]value, int) value { return number(0) },
	"fflush":  func([3]value, int) value { return number(0) },
	"substr": func(a [3]value, count int) value {
		clamp := func(position float64) int { return min(max(int(position)-1, 0), len(a[0].text)) }
		start, end := clamp(a[1].number), len(a[0].text)
		if count > 2 {
			end = max(clamp(a[1].number+a[2].number), start)
		}
		return text(a[0].text[start:end])
	},
}

func (p *parser) call(name string, args []*expression) *expression {
	record := p.field(constant(number(0)))
	switch {
	case plain[name] != nil:
		return computed(func() value {
			var values [3]value
			count := copy(values[:], evaluate(args))
			return plain[name](values, count)
		})
	case name == "rand":
		return computed(func() value { return number(p.Random()) })
	case name == "sprintf":
		return computed(func() value { return text(p.sprintf(evaluate(args))) })
	case name == "length":
		subject := append(args, record)[0]
		return computed(func() value { return number(float64(len(p.arrays[subject.name]) + len(subject.get().text))) })
	case name == "split" && len(args) >= 2:
		return p.splitCall(append(args, computed(func() value { return p.variables["FS"] })))
	case name == "match" && len(args) == 2:
		return computed(func() value {
			found := append(p.pattern(args[1].asPattern()).FindStringIndex(args[0].get().text), -1, -2)
			p.variables["RSTART"], p.variables["RLENGTH"] = number(float64(found[0]+1)), number(float64(found[1]-found[0]))
			return p.variables["RSTART"]
		})
	case (name == "sub" || name == "gsub") && len(args) >= 2 && append(args, record)[2].set != nil:
		return p.substitution(append(args, record), name == "gsub")
	}
	fail("%s is called wrongly, or starkube does not simulate it", name)
	return nil
}

func (p *parser) splitCall(args []*expression) *expression {
	return computed(func() value {
		parts := p.split(args[0].get().text, args[2].asPattern())
		delete(p.arrays, args[1].name)
		for i, part := range parts {
			p.array(args[1].name)[strconv.Itoa(i+1)] = input(part)
		}
		return number(float64(len(parts)))
	})
}

func (p *parser) substitution(args []*expression, all bool) *expression {
	return computed(func() value {
		count, size, replacement := 0, 0, args[1].get().text
		result := p.pattern(args[0].asPattern()).ReplaceAllStringFunc(args[2].get().text, func(match string) string {
			if size += len(replacement); count > 0 && !all || size > maxString {
				return match
			}
			count++
			return strings.NewReplacer(`\&`, "&", "&", match).Replace(replacement)
		})
		if count > 0 {
			args[2].set(text(result))
		}
		return number(float64(count))
	})
}

func (p *Program) sprintf(values []value) string {
	next := func() (v value) {
		if len(values) > 0 {
			v, values = values[0], values[1:]
		}
		return v
	}
	return p.Format(next().text, func() string { return next().text })
}
