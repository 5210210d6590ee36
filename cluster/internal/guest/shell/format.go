package shell

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	directive     = regexp.MustCompile(`(?s)%([-+ #0]*)(\*|\d{0,6})(\.(?:\*|\d{0,6}))?[lh]*(.?)`)
	integerPrefix = regexp.MustCompile(`^[-+]?(0[xX][[:xdigit:]]+|0[0-7]*|[0-9]+)`)
	floatPrefix   = regexp.MustCompile(`^[-+]?(0[xX][[:xdigit:]]+|(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)`)
)

// formatter is one run of printf.
type formatter struct {
	sh     *shell
	args   []string
	output strings.Builder
	status int
	// ended is set by \c, or by a directive that is not known.
	ended bool
}

func (f *formatter) next() (arg string) {
	if len(f.args) > 0 {
		arg, f.args = f.args[0], f.args[1:]
	}
	return arg
}

func (f *formatter) text(text string) {
	if !f.ended {
		text, f.ended = unescape(text, formatEscapes[f.sh.dialect])
		f.output.WriteString(text)
	}
}

func (f *formatter) format(format string) {
	copied := 0
	for _, match := range directive.FindAllStringIndex(format, -1) {
		f.text(format[copied:match[0]])
		if f.ended {
			return
		}
		copied = match[1]
		f.directive(format[match[0]:match[1]], format[match[0]:])
	}
	f.text(format[copied:])
}

// directive formats one argument. BusyBox's error shows the rest of the format.
func (f *formatter) directive(whole, rest string) {
	sh := f.sh
	spec, verb := specOf(whole, f.integer)
	switch {
	case sh.dialect == dash && strings.HasPrefix(whole, "%l"):
		f.refuse(message{dash: "%l: invalid directive"})
	case verb == "%":
		f.output.WriteByte('%')
	case verb == "s":
		f.output.WriteString(padded(spec, f.next()))
	case verb == "b":
		var text string
		text, f.ended = unescape(f.next(), argumentEscapes[sh.dialect])
		f.output.WriteString(padded(spec, text))
	case verb == "c":
		f.output.WriteString(padded(spec, (f.next() + "\x00")[:1]))
	case verb == "q" && sh.dialect == bash:
		f.output.WriteString(padded(spec, backslashed(f.next())))
	case verb != "" && strings.Contains("diuxXo", verb):
		f.output.WriteString(formatInteger(spec, verb, f.integer()))
	case verb != "" && strings.Contains("feEgG", verb):
		f.output.WriteString(formatFloat(spec, verb, f.float()))
	case verb == "":
		f.refuse(message{
			ash:  rest + ": invalid format",
			dash: "missing format character",
			bash: "`" + whole + "': missing format character",
		})
	default:
		f.refuse(message{
			ash:  rest + ": invalid format",
			dash: whole + ": invalid directive",
			bash: "`" + verb + "': invalid format character",
		})
	}
}

func (f *formatter) refuse(why message) {
	f.ended = true
	f.status = f.sh.appletError(f.sh.redirectionStatus(), "%s", f.sh.pick(why))
}

// number returns the digits at the start of the next argument, and complains of anything else.
func (f *formatter) number(prefix *regexp.Regexp) string {
	arg := strings.TrimLeft(f.next(), " \t\n")
	if len(arg) > 1 && (arg[0] == '\'' || arg[0] == '"') {
		return strconv.Itoa(int(arg[1]))
	}
	digits := prefix.FindString(arg)
	if digits == arg && (arg != "" || prefix == floatPrefix || f.sh.dialect != ash) {
		return digits
	}
	inDash := "%s: not completely converted"
	if digits == "" {
		inDash = "%s: expected numeric value"
	}
	f.status = f.sh.appletError(1, f.sh.wording("invalid number '%s'", inDash, "%s: invalid number"), arg)
	return f.sh.wording("", digits, digits)
}

func (f *formatter) integer() int64 {
	value, _ := strconv.ParseInt(f.number(integerPrefix), 0, 64)
	return value
}

func (f *formatter) float() float64 {
	digits := f.number(floatPrefix)
	if strings.ContainsAny(digits, "xX") {
		digits += "p0"
	}
	value, _ := strconv.ParseFloat(digits, 64)
	return value
}

// specOf takes a directive apart, and fills in each *.
func specOf(whole string, next func() int64) (spec, verb string) {
	parts := directive.FindStringSubmatch(whole)
	spec = "%" + parts[1] + parts[2] + parts[3]
	for strings.Contains(spec, "*") {
		spec = strings.Replace(spec, "*", strconv.FormatInt(min(max(next(), -1e6), 1e6), 10), 1)
	}
	return spec, parts[4]
}

// padded is %s, which in C counts bytes and pads only with spaces.
func padded(spec, text string) string {
	width, precision, limited := strings.Cut(strings.TrimLeft(spec, "%-+ #0"), ".")
	if most, _ := strconv.Atoi(precision); limited && most >= 0 {
		text = text[:min(most, len(text))]
	}
	least, _ := strconv.Atoi(width)
	padding := strings.Repeat(" ", max(least-len(text), 0))
	if strings.Contains(spec, "-") {
		return text + padding
	}
	return padding + text
}

func formatInteger(spec, verb string, value int64) string {
	switch verb {
	case "d", "i":
		return fmt.Sprintf(spec+"d", value)
	case "u":
		verb = "d"
	}
	return fmt.Sprintf(spec+verb, uint64(value))
}

func formatFloat(spec, verb string, value float64) string {
	if !strings.Contains(spec, ".") {
		spec += ".6"
	}
	return fmt.Sprintf(spec+verb, value)
}

// Format is awk's printf, with arguments that are text.
func Format(format string, next func() string) string {
	number := func() float64 {
		value, _ := strconv.ParseFloat(floatPrefix.FindString(strings.TrimSpace(next())), 64)
		return value
	}
	return directive.ReplaceAllStringFunc(format, func(whole string) string {
		switch spec, verb := specOf(whole, func() int64 { return int64(number()) }); verb {
		case "%":
			return "%"
		case "s":
			return fmt.Sprintf(spec+"s", next())
		case "c":
			return fmt.Sprintf(spec+".1s", next())
		case "d", "i", "u", "x", "X", "o":
			return formatInteger(spec, verb, int64(number()))
		case "f", "e", "E", "g", "G":
			return formatFloat(spec, verb, number())
		}
		return whole
	})
}
