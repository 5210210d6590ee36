package console

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/chzyer/readline"
	"golang.org/x/term"
	"golang.org/x/text/width"
)

const (
	// endOfLine separates a painted line from readline's own movement of the cursor, which is dropped.
	endOfLine = "\uf8fd"
	// readlineErases starts the write with which readline takes the edited line off the screen.
	readlineErases = "\x1b[J\x1b[2K"
	fallbackWidth  = 80
)

// readlineReturns ends the write of a list of completions or of the search prompt, below the edited line.
var readlineReturns = regexp.MustCompile(`A\r(\x1b\[\d+C)?$`)

// screen is what readline writes to. It places the cursor itself, because readline moves one column for each
// character, and Korean and Japanese ones take two.
type screen struct {
	out *os.File

	lock sync.Mutex
	// prompt is without its colours.
	prompt []rune
	// cursor is relative to the start of the prompt.
	cursor cell
}

type cell struct{ row, column int }

// width is never zero, on which readline would hang.
func (s *screen) width() int {
	if columns, _, err := term.GetSize(int(s.out.Fd())); err == nil && columns > 0 {
		return columns
	}
	return fallbackWidth
}

func (s *screen) setPrompt(text string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.prompt = readline.Runes{}.ColorFilter([]rune(text))
}

// Paint returns what draws a line after the prompt, and leaves the cursor in its place.
func (s *screen) Paint(line []rune, cursor int) []rune {
	s.lock.Lock()
	defer s.lock.Unlock()
	text, columns := strings.ReplaceAll(string(line), pastedTab, " "), s.width()
	if strings.HasSuffix(text, "\n") {
		s.cursor = cell{}
		return []rune(text + endOfLine)
	}
	end := s.cellOf(line, len(line), columns)
	if end.column == 0 {
		text += " \r" // A terminal wraps only when there is something to put on the next row.
	}
	if s.cursor = s.cellOf(line, cursor, columns); s.cursor != end {
		text += move(end.row-s.cursor.row, 'A') + "\r" + move(s.cursor.column, 'C')
	}
	return []rune(text + endOfLine)
}

// cellOf returns where a character of the line is, or the next one would be.
func (s *screen) cellOf(line []rune, index, columns int) cell {
	var at cell
	for i, r := range slices.Concat(s.prompt, line) {
		if at.column+cellsFor(r) > columns {
			at = cell{at.row + 1, 0}
		}
		if i == len(s.prompt)+index {
			break
		}
		at.column += cellsFor(r)
	}
	if at.column == columns {
		return cell{at.row + 1, 0}
	}
	return at
}

func cellsFor(r rune) int {
	// The vowels and final consonants of decomposed Hangul join the syllable before them.
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) || r >= 0x1160 && r <= 0x11ff {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

func move(cells int, direction byte) string {
	if cells == 0 {
		return ""
	}
	return fmt.Sprintf("\x1b[%d%c", cells, direction)
}

func (s *screen) Write(p []byte) (int, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	text, _, _ := bytes.Cut(p, []byte(endOfLine))
	if bytes.HasPrefix(p, []byte(readlineErases)) {
		text, s.cursor = []byte(move(s.cursor.row, 'A')+"\r\x1b[J"), cell{}
	} else if len(text) == len(p) {
		text = readlineReturns.ReplaceAllLiteral(p, []byte("A\r"+move(s.cursor.column, 'C')))
	}
	_, err := s.out.Write(text)
	return len(p), err
}

// endLine starts a new row unless the cursor is at the start of one, so that the prompt does not erase output that
// has no final newline. A row of spaces wraps only if it does not start in the first column.
func (s *screen) endLine() { io.WriteString(s.out, strings.Repeat(" ", s.width())+"\r\x1b[K") }
