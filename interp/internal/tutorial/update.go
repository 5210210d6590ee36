package tutorial

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/starkube/starkube/internal/lazy"
)

// edit replaces a stretch of the page.
type edit struct {
	start, end int
	text       string
}

var (
	// container matches what a list or a quote puts before a fence, or before an indented block's prompt.
	container = lazy.Regexp("^[^`~$]*")
	fenceOf   = lazy.Regexp("`{3,}|~{3,}")
	listMark  = lazy.Regexp(`[^\s>]`)
)

// rewrite returns the edit that makes lines the output of a command. They get the indentation and line ends of the block.
func (p *Page) rewrite(b *block, c *command, lines []string) (edit, error) {
	opening := strings.TrimPrefix(string(p.source[b.fence.start:b.fence.end]), byteOrderMark)
	indent := listMark().ReplaceAllString(container().FindString(opening), " ")
	lineEnd := cmp.Or(opening[len(strings.TrimRight(opening, "\r\n")):], "\n")
	first := promptOf(b)
	change := edit{start: c.last.end, end: c.last.end}
	if len(c.shown) > 0 {
		change.end = c.shown[len(c.shown)-1].end
	}
	if p.source[change.start-1] != '\n' { // the block is not closed, and the page ends in it
		change.text = lineEnd
	}
	for _, text := range lines {
		_, isCommand := cutPrompt(first, text)
		isFence := !b.indented && strings.HasPrefix(strings.TrimSpace(text), fenceOf().FindString(opening))
		if isFence || isCommand && b.kind == transcriptBlock {
			return edit{}, fmt.Errorf("the output cannot be written into the page, which would not read this line as output: %s", text)
		}
		change.text += strings.TrimRight(indent+strings.ToValidUTF8(text, "\ufffd"), " ") + lineEnd
	}
	return change, nil
}

// save applies edits that are in the order of the page.
func (p *Page) save(edits []edit) error {
	if present, err := os.ReadFile(p.file); err != nil || !bytes.Equal(present, p.source) {
		return errors.Join(fmt.Errorf("%s has changed while it was run, and is left as it is", p.file), err)
	}
	var text []byte
	copied := 0
	for _, e := range edits {
		text = append(append(text, p.source[copied:e.start]...), e.text...)
		copied = e.end
	}
	return os.WriteFile(p.file, append(text, p.source[copied:]...), 0o666)
}
