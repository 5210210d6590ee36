package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/starkube/starkube/cluster/internal/guest/files"
)

// A word expands to pieces, each of which remembers how it was quoted. The pieces are then joined into a text or a
// pattern, or split into fields. The library's own expansion loses that quoting, and knows only bash.
type piece struct {
	text string
	kind pieceKind
}

type pieceKind int

const (
	// bare text was written without quotes. It can be a pattern.
	bare pieceKind = iota
	// expanded text came from an expansion without quotes. It can be a pattern, and is split.
	expanded
	quoted
	// separator stands between the items of a list such as $@. Its text joins them where there are no fields.
	separator
)

// quoting is what surrounds a part of a word.
type quoting int

const (
	unquoted quoting = iota
	// inAssignment is unquoted, with a ~ after every colon.
	inAssignment
	inQuotes
	inDocument
)

// result is the kind of an expansion's text.
func (q quoting) result() pieceKind {
	if q == inQuotes || q == inDocument {
		return quoted
	}
	return expanded
}

func (sh *shell) expandWord(word *syntax.Word, q quoting) []piece {
	if word == nil {
		return nil
	}
	return sh.expandParts(word.Parts, q)
}

func (sh *shell) expandParts(parts []syntax.WordPart, q quoting) (pieces []piece) {
	size := 0
	for i, part := range parts {
		if sh.stopped() {
			return nil
		}
		more := sh.expandPart(part, q, i == 0, i == len(parts)-1)
		for _, each := range more {
			size += len(each.text)
		}
		if size > maxValue {
			sh.outOfMemory()
		}
		pieces = append(pieces, more...)
	}
	return pieces
}

func (sh *shell) expandPart(part syntax.WordPart, q quoting, isFirst, isLast bool) []piece {
	switch part := part.(type) {
	case *syntax.Lit:
		switch q {
		case inQuotes:
			return []piece{{text: withoutEscapes(part.Value, "$`\\\""), kind: quoted}}
		case inDocument:
			return []piece{{text: withoutEscapes(part.Value, "$`\\"), kind: quoted}}
		}
		return sh.expandBare(part.Value, q, isFirst, isLast)
	case *syntax.SglQuoted:
		text := part.Value
		if part.Dollar {
			text, _ = unescape(text, dollarEscapes)
			text, _, _ = strings.Cut(text, "\x00")
		}
		return []piece{{text: text, kind: quoted}}
	case *syntax.DblQuoted:
		if len(part.Parts) == 0 {
			return []piece{{kind: quoted}}
		}
		return sh.expandParts(part.Parts, inQuotes)
	case *syntax.ParamExp:
		return sh.expandParameter(part, q)
	case *syntax.CmdSubst:
		output := strings.ReplaceAll(sh.capture(part.Stmts), "\x00", "")
		return []piece{{text: strings.TrimRight(output, "\n"), kind: q.result()}}
	case *syntax.ArithmExp:
		return []piece{{text: strconv.FormatInt(sh.arithmetic(part.X), 10), kind: q.result()}}
	case *syntax.ProcSubst:
		return []piece{{text: sh.substituteProcess(part), kind: quoted}}
	case *syntax.ExtGlob:
		return []piece{{text: part.Op.String() + part.Pattern.Value + ")", kind: bare}}
	}
	return nil
}

// withoutEscapes removes the backslashes that come before one of the special characters.
func withoutEscapes(text, special string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(special, text[i+1]) >= 0 {
			i++
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

// expandBare reads the backslashes and tildes of unquoted text.
func (sh *shell) expandBare(text string, q quoting, isFirst, isLast bool) (pieces []piece) {
	start := 0
	take := func(from, to int, replacement string) {
		pieces = append(pieces, piece{text: text[start:from], kind: bare}, piece{text: replacement, kind: quoted})
		start = to
	}
	ends := "/"
	if q == inAssignment {
		ends = "/:"
	}
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\' && i+1 < len(text):
			take(i, i+2, text[i+1:i+2])
			i++
		case text[i] != '~':
		case isFirst && i == 0,
			isFirst && q == unquoted && sh.startsValue(text[:i]),
			q == inAssignment && i > 0 && text[i-1] == ':':
			length := strings.IndexAny(text[i:], ends)
			if length < 0 && isLast {
				length = len(text) - i
			}
			if home := sh.homeOf(text[i+1 : i+max(length, 1)]); length > 0 && home != "" {
				take(i, i+length, home)
				i += length - 1
			}
		}
	}
	return append(pieces, piece{text: text[start:], kind: bare})
}

// startsValue reports whether a ~ is expanded after the start of an argument. Bash does so in `env a=~/b`.
func (sh *shell) startsValue(before string) bool {
	name, assigns := strings.CutSuffix(before, "=")
	return sh.dialect == bash && assigns && syntax.ValidName(name)
}

func (sh *shell) homeOf(user string) string {
	if user == "" {
		return sh.get("HOME")
	}
	accounts, _ := sh.p.ReadFile("/etc/passwd")
	account, _ := files.FindAccount(accounts, user)
	if account.Name != user {
		return ""
	}
	return account.Home
}

func joined(pieces []piece) string {
	if len(pieces) == 1 {
		return pieces[0].text
	}
	var text strings.Builder
	for _, each := range pieces {
		text.WriteString(each.text)
	}
	return text.String()
}

// joinedWith passes the quoted pieces through escape.
func joinedWith(pieces []piece, escape func(string) string) string {
	var text strings.Builder
	for _, each := range pieces {
		if each.kind == quoted {
			each.text = escape(each.text)
		}
		text.WriteString(each.text)
	}
	return text.String()
}

// literal expands a word to one text.
func (sh *shell) literal(word *syntax.Word) string { return joined(sh.expandWord(word, unquoted)) }

// pattern expands a word to a pattern, in which what was quoted matches only itself.
func (sh *shell) pattern(word *syntax.Word) string {
	return joinedWith(sh.expandWord(word, unquoted), quotePattern)
}

// fields expands words to the arguments of a command.
func (sh *shell) fields(words ...*syntax.Word) (fields []string) {
	size := 0
	for _, word := range words {
		for _, alternative := range sh.braces(word) {
			for _, field := range split(sh.expandWord(alternative, unquoted), sh.separators()) {
				fields = append(fields, sh.glob(field)...)
			}
			if len(fields) > 0 {
				size += len(fields[len(fields)-1])
			}
			if size > maxValue || len(fields) > maxItems {
				sh.outOfMemory()
			}
			if sh.stopped() {
				return nil
			}
		}
	}
	return fields
}

// braces expands {a,b} and {1..5}, which only bash does.
func (sh *shell) braces(word *syntax.Word) (words []*syntax.Word) {
	own := *word
	if sh.dialect != bash {
		return []*syntax.Word{word}
	}
	if countBraces(word) > maxBraces {
		sh.fatal(sh.failureStatus(), "a word has more than the limit of %d braces", maxBraces)
		return nil
	}
	if !syntax.SplitBraces(&own) {
		return []*syntax.Word{word}
	}
	for alternative, err := range expand.BracesSeq(&expand.Config{}, &own) {
		if err != nil || len(words) > maxItems {
			sh.outOfMemory()
			return nil
		}
		words = append(words, alternative)
	}
	return words
}

// maxBraces bounds the library's work, which grows with the square of their number and cannot be interrupted.
const maxBraces = 100

func countBraces(word *syntax.Word) (count int) {
	for _, part := range word.Parts {
		if unquoted, ok := part.(*syntax.Lit); ok {
			count += strings.Count(unquoted.Value, "{")
		}
	}
	return count
}

// separators is the value of IFS.
func (sh *shell) separators() string {
	if ifs := sh.variables["IFS"]; ifs.set {
		return ifs.value
	}
	return " \t\n"
}

func isBlank(r rune) bool { return r == ' ' || r == '\t' || r == '\n' }

// split makes fields. Blanks in IFS only end a field, while each of its other characters also makes an empty one.
func split(pieces []piece, ifs string) (fields [][]piece) {
	var field []piece
	endedByBlank := false
	end := func() {
		fields = append(fields, field)
		field = nil
	}
	add := func(each piece) {
		if each.text != "" || each.kind == quoted {
			field = append(field, each)
			endedByBlank = false
		}
	}
	for _, each := range pieces {
		if each.kind == separator {
			if field != nil {
				end()
			}
			continue
		}
		start := 0
		for i, r := range each.text {
			if each.kind != expanded || len(fields) > maxItems {
				break
			}
			if i < start || !strings.ContainsRune(ifs, r) {
				continue
			}
			add(piece{text: each.text[start:i], kind: expanded})
			start = min(i+len(string(r)), len(each.text))
			switch {
			case field != nil:
				end()
				endedByBlank = isBlank(r)
			case isBlank(r):
			case endedByBlank:
				endedByBlank = false
			default:
				end()
			}
		}
		add(piece{text: each.text[start:], kind: each.kind})
	}
	if field != nil {
		end()
	}
	return fields
}
