package repl

import (
	"bufio"
	"cmp"
	"context"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxLine = 16 << 20

// pipe is input that nobody is typing.
type pipe struct{ lines *bufio.Scanner }

// newPipe returns input that ends with ctx, even while a read is blocked.
func newPipe(ctx context.Context, r io.Reader) pipe {
	reader, writer := io.Pipe()
	go func() {
		_, err := io.Copy(writer, r)
		_ = writer.CloseWithError(err)
	}()
	context.AfterFunc(ctx, func() { _ = writer.CloseWithError(ctx.Err()) })
	lines := bufio.NewScanner(transform.NewReader(reader, unicode.BOMOverride(encoding.UTF8Validator)))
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
