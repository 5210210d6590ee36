package shell

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Each place that reads backslashes knows its own set of sequences.
var (
	cEscapes      = escapesOf(`[abefnrtv\\]|x[[:xdigit:]]{1,2}|0[0-7]{0,3}|[0-7]{1,3}`)
	dollarEscapes = escapesOf(`[abeEfnrtv\\'"?]|[0-7]{1,3}|` + codePoints)

	// These are indexed by dialect.
	echoEscapes = [...]escapes{
		ash:  escapesOf(`[abcefnrtv\\]|x[[:xdigit:]]{1,2}|0[0-7]{0,3}|[0-7]{1,3}`),
		dash: escapesOf(`[abcefnrtv\\]|0[0-7]{0,3}|[0-7]{1,3}`),
		bash: escapesOf(`[abceEfnrtv\\]|0[0-7]{0,3}|` + codePoints),
	}
	argumentEscapes = [...]escapes{
		ash:  echoEscapes[ash],
		dash: echoEscapes[dash],
		bash: escapesOf(`[abceEfnrtv\\]|0[0-7]{0,3}|[0-7]{1,3}|` + codePoints),
	}
	formatEscapes = [...]escapes{
		ash:  escapesOf(`[abcefnrtv\\]|x[[:xdigit:]]{1,2}|[0-7]{1,3}`),
		dash: escapesOf(`[abefnrtv\\]|[0-7]{1,3}`),
		bash: dollarEscapes,
	}
)

const codePoints = `x[[:xdigit:]]{1,2}|u[[:xdigit:]]{1,4}|U[[:xdigit:]]{1,8}`

// escapes is compiled when first used, as most runs use none.
type escapes func() *regexp.Regexp

func escapesOf(sequences string) escapes {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\(?:` + sequences + `)`) })
}

// Unescape reads C's backslash escapes.
func Unescape(text string) string {
	text, _ = unescape(text, cEscapes)
	return text
}

// unescape reports whether it met \c, which ends all output.
func unescape(text string, known escapes) (result string, ended bool) {
	if !strings.Contains(text, `\`) {
		return text, false
	}
	var plain strings.Builder
	copied := 0
	for _, match := range known().FindAllStringIndex(text, -1) {
		plain.WriteString(text[copied:match[0]])
		copied = match[1]
		switch sequence := text[match[0]+1 : match[1]]; sequence[0] {
		case 'c':
			return plain.String(), true
		case 'u', 'U':
			value, _ := strconv.ParseInt(sequence[1:], 16, 32)
			plain.WriteRune(rune(value))
		case 'x':
			value, _ := strconv.ParseUint(sequence[1:], 16, 8)
			plain.WriteByte(byte(value))
		case '0', '1', '2', '3', '4', '5', '6', '7':
			value, _ := strconv.ParseUint(sequence, 8, 16)
			plain.WriteByte(byte(value))
		default:
			plain.WriteByte("\a\b\x1b\x1b\f\n\r\t\v\\'\"?"[strings.Index(`abeEfnrtv\'"?`, sequence)])
		}
	}
	return plain.String() + text[copied:], false
}
