package repl

import (
	"bufio"
	"cmp"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxLine = 16 << 20

// pipe is input that nobody is typing.
type pipe struct{ lines *bufio.Scanner }

func newPipe(r io.Reader) pipe {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(encoding.UTF8Validator)))
	lines.Buffer(nil, maxLine)
	return pipe{lines}
}

func (p pipe) read(bool) (string, error) {
	if p.lines.Scan() && p.lines.Err() == nil {
		return p.lines.Text(), nil
	}
	return "", cmp.Or(p.lines.Err(), io.EOF)
}

func (pipe) pending() bool { return true }
func (pipe) discard()      {}
