package repl

import "strings"

// scanner follows the strings and brackets of Starlark that may be unfinished, which the parser only refuses.
type scanner struct {
	offset int
	// quote is what ends the string that is open, and quoteAt is where its text starts.
	quote   string
	quoteAt int
	// brackets are those that are open, outermost first.
	brackets []bracket
	// last is the last character outside comments and spaces.
	last      byte
	inComment bool
}

type bracket struct {
	at int
	// commas are the offsets of those directly inside it.
	commas []int
}

// open reports whether the next line belongs to the same statement, however it is indented.
func (s *scanner) open() bool { return s.quote != "" || len(s.brackets) > 0 || s.last == '\\' }

// feed takes whole lines, and perhaps the start of one.
func (s *scanner) feed(text string) {
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case s.inComment:
			s.inComment = c != '\n'
		case s.quote != "" && c == '\\':
			i++
		case s.quote != "":
			if strings.HasPrefix(text[i:], s.quote) || c == '\n' && len(s.quote) == 1 {
				i, s.quote = i+len(s.quote)-1, ""
			}
		case c == '"' || c == '\'':
			if s.quote = strings.Repeat(string(c), 3); !strings.HasPrefix(text[i:], s.quote) {
				s.quote = string(c)
			}
			i += len(s.quote) - 1
			s.quoteAt, s.last = s.offset+i+1, c
		case c == '#':
			s.inComment = true
		case c != ' ' && c != '\t' && c != '\n':
			s.punctuate(c, s.offset+i)
		}
	}
	s.offset += len(text)
}

func (s *scanner) punctuate(c byte, at int) {
	s.last = c
	switch top := len(s.brackets) - 1; {
	case c == '(' || c == '[' || c == '{':
		s.brackets = append(s.brackets, bracket{at: at})
	case top >= 0 && (c == ')' || c == ']' || c == '}'):
		s.brackets = s.brackets[:top]
	case top >= 0 && c == ',':
		s.brackets[top].commas = append(s.brackets[top].commas, at)
	}
}
