// Package tutorial runs a Markdown page as a test.
//
// A [Page] is its code blocks: files to write, Starlark to run, and commands with the output that the page shows. A
// [Reader] goes through them on one session, in a copy of the page's folder.
package tutorial

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/starkube/starkube/internal/lazy"
	"github.com/starkube/starkube/interp/internal/engine"
)

// Page is a parsed tutorial.
type Page struct {
	file   string
	source []byte
	blocks []*block
}

type blockKind int

const (
	otherBlock blockKind = iota
	fileBlock
	starlarkBlock
	// transcriptBlock has prompts, and the output below each. scriptBlock has only commands.
	transcriptBlock
	scriptBlock
	// outputBlock is what the script block before it prints. So is a plainBlock, if no prose stands between them.
	outputBlock
	plainBlock
)

type block struct {
	kind blockKind
	// fence is the line that opens the block. An indented block has none, and this is its first line.
	fence    line
	indented bool
	lines    []line
	// file is the name of a file block.
	file string
	// fresh asks for a new cluster before the block.
	fresh  bool
	output *block
}

// line is a line of a block.
type line struct {
	text   string
	number int
	// start and end are offsets in the page. They include the indentation of a list or a quote, and the line's end.
	start, end int
}

func (b *block) text() string {
	var text strings.Builder
	for _, l := range b.lines {
		text.WriteString(l.text + "\n")
	}
	return text.String()
}

// IsMarkdown goes by a file's name.
func IsMarkdown(file string) bool {
	return slices.Contains([]string{".md", ".markdown", ".mdx"}, strings.ToLower(path.Ext(file)))
}

// IsEmpty reports whether the page has nothing to run.
func (p *Page) IsEmpty() bool {
	return !slices.ContainsFunc(p.blocks, func(b *block) bool { return b.kind != fileBlock })
}

const byteOrderMark = "\ufeff"

// Parse finds the blocks of a page.
func Parse(file string, source []byte) (*Page, error) {
	if !utf8.Valid(source) || bytes.IndexByte(source, 0) >= 0 {
		return nil, fmt.Errorf("%s: the text is not UTF-8; save it as UTF-8", file)
	}
	if bytes.IndexByte(source, '\r') >= 0 && bytes.IndexByte(source, '\n') < 0 {
		return nil, fmt.Errorf("%s: the lines end in CR alone; save it with LF or CRLF", file)
	}
	p := &Page{file: file, source: source}
	body := bytes.TrimPrefix(source, []byte(byteOrderMark))
	finder := &blockFinder{body: body, offset: len(source) - len(body), number: 1}
	var previous *block
	err := ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(body)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering || node.Kind() != ast.KindFencedCodeBlock && !finder.isIndentedTranscript(node) {
			return ast.WalkContinue, nil
		}
		b, err := finder.read(node)
		if _, isAdjacent := node.PreviousSibling().(*ast.FencedCodeBlock); b.kind == plainBlock && isAdjacent {
			b.kind = outputBlock
		}
		switch {
		case err != nil:
			return ast.WalkStop, fmt.Errorf("%s:%d: %w", file, b.fence.number, err)
		case b.kind == outputBlock && previous != nil && previous.kind == scriptBlock:
			previous.output = b
		case b.kind != outputBlock && b.kind != plainBlock && b.kind != otherBlock:
			p.blocks = append(p.blocks, b)
		}
		previous = b
		return ast.WalkContinue, nil
	})
	return p, err
}

// blockFinder reads blocks in the order of the page.
type blockFinder struct {
	// body is the page without its byte order mark, whose length is offset.
	body   []byte
	offset int
	// number is that of the line which starts at position.
	position, number int
}

func (f *blockFinder) lineAt(at int) line {
	start := bytes.LastIndexByte(f.body[:at], '\n') + 1
	f.number += bytes.Count(f.body[f.position:start], []byte("\n"))
	f.position = start
	end := len(f.body)
	if i := bytes.IndexByte(f.body[at:], '\n'); i >= 0 {
		end = at + i + 1
	}
	return line{number: f.number, start: f.offset + start, end: f.offset + end}
}

// isIndentedTranscript holds for a block without fences that starts with a prompt.
func (f *blockFinder) isIndentedTranscript(node ast.Node) bool {
	return node.Kind() == ast.KindCodeBlock && bytes.HasPrefix(node.Lines().Value(f.body), []byte("$ "))
}

func (f *blockFinder) read(node ast.Node) (*block, error) {
	fenced, isFenced := node.(*ast.FencedCodeBlock)
	b := &block{indented: !isFenced}
	info := ""
	switch {
	case b.indented:
		b.fence = f.lineAt(node.Lines().At(0).Start)
	case fenced.Info != nil:
		info = string(fenced.Info.Segment.Value(f.body))
		b.fence = f.lineAt(fenced.Info.Segment.Start)
	case fenced.Lines().Len() > 0:
		b.fence = f.lineAt(bytes.LastIndexByte(f.body[:fenced.Lines().At(0).Start], '\n'))
	default:
		return b, nil
	}
	for _, segment := range node.Lines().Sliced(0, node.Lines().Len()) {
		l := f.lineAt(segment.Start)
		l.text = strings.TrimRight(string(segment.Value(f.body)), "\r\n")
		b.lines = append(b.lines, l)
	}
	marks, caption, err := f.surroundings(node)
	if err != nil {
		return b, err
	}
	marks = append(marks, strings.Fields(info)...)
	if slices.Contains(marks, "skip") {
		return b, nil
	}
	b.fresh = slices.Contains(marks, "fresh")
	language := strings.ToLower(languageOf().FindString(info))
	b.file = fileName(language, info, caption, b)
	b.kind = kindOf(language, b)
	return b, nil
}

var (
	languageOf = lazy.Regexp(`^[\w+-]*`)
	markerOf   = lazy.Regexp(`^\s*<!--\s*starkube:?\s+(.*?)\s*-->\s*$`)
)

// surroundings returns the words of a comment such as <!-- starkube: skip --> above a block, and the text above that.
func (f *blockFinder) surroundings(node ast.Node) (marks []string, caption string, _ error) {
	above := node.PreviousSibling()
	if comment, ok := above.(*ast.HTMLBlock); ok {
		if match := markerOf().FindSubmatch(comment.Lines().Value(f.body)); match != nil {
			marks = strings.Fields(string(match[1]))
			above = above.PreviousSibling()
		}
	}
	for _, mark := range marks {
		if mark != "skip" && mark != "fresh" {
			return nil, "", fmt.Errorf("unknown mark %q; a block can be marked skip or fresh", mark)
		}
	}
	switch above.(type) {
	case *ast.Paragraph, *ast.TextBlock, *ast.Heading:
		caption = string(above.Lines().Value(f.body))
	}
	return marks, caption, nil
}

var (
	consoleLanguages = strings.Fields("console shell-session sh-session shellsession terminal")
	shellLanguages   = strings.Fields("sh bash shell zsh")
	plainLanguages   = []string{"", "text", "txt", "none", "plain", "plaintext"}
)

func kindOf(language string, b *block) blockKind {
	isConsole, isShell := slices.Contains(consoleLanguages, language), slices.Contains(shellLanguages, language)
	first := ""
	if i := slices.IndexFunc(b.lines, func(l line) bool { return !isRemark(l.text) }); i >= 0 {
		first = b.lines[i].text
	}
	switch {
	case b.file != "":
		return fileBlock
	case language == "starlark", language == "star", language == "python" && engine.IsStarlark(b.text()):
		return starlarkBlock
	case isConsole && promptOf(b) != "", isShell && strings.HasPrefix(first, promptOf(b)) && promptOf(b) != "":
		return transcriptBlock
	case slices.Contains(plainLanguages, language) && (strings.HasPrefix(first, "$ ") || strings.HasPrefix(first, starlarkPrompt)):
		return transcriptBlock
	case isShell && heading().MatchString(first):
		return outputBlock
	case isShell, isConsole && toolCall().MatchString(first):
		return scriptBlock
	case isConsole, language == "output":
		return outputBlock
	case slices.Contains(plainLanguages, language):
		return plainBlock
	}
	return otherBlock
}

const namePattern = `((?:[\w.-]+/)*(?:[\w.-]*\w\.[A-Za-z]\w*|Dockerfile))`

var (
	// nameInInfo matches title="web.yaml" and the like, and yaml:web.yaml.
	nameInInfo = lazy.Regexp(`(?:\b(?:title|file|filename|name)=["']?|^[\w-]*:)` + namePattern + `(?:["'\s}]|$)`)
	// nameAlone matches a caption that is nothing but a name, perhaps emphasised and before a colon.
	nameAlone     = lazy.Regexp("^[*_`]*" + namePattern + "[*_`]*[:：]?[*_]*\\s*$")
	nameInCaption = lazy.Regexp("`" + namePattern + "`")
	nameInComment = lazy.Regexp(`^#\s*` + namePattern + `\s*$`)
)

// extensionsOf is for the languages whose blocks a sentence or a first comment can name, since they are never run.
var extensionsOf = map[string][]string{
	"yaml": {".yaml", ".yml"}, "yml": {".yaml", ".yml"}, "json": {".json"}, "dockerfile": {""}, "toml": {".toml"},
	"nginx": {".conf"}, "html": {".html"}, "properties": {".properties"}, "ini": {".ini", ".conf"},
}

// fileName returns the name that the page gives a block, or nothing. No rule depends on the language of the prose.
func fileName(language, info, caption string, b *block) string {
	if slices.Contains(consoleLanguages, language) || len(b.lines) > 0 && strings.HasPrefix(b.lines[0].text, "$ ") {
		return ""
	}
	if match := nameInInfo().FindStringSubmatch(info); match != nil {
		return match[1]
	}
	if match := nameAlone().FindStringSubmatch(caption); match != nil {
		if !slices.Contains(shellLanguages, language) || strings.HasSuffix(match[1], "sh") {
			return match[1]
		}
	}
	var inComment, inCaption string
	fits := func(name string) bool { return slices.Contains(extensionsOf[language], path.Ext(name)) }
	if len(b.lines) > 0 {
		if match := nameInComment().FindStringSubmatch(b.lines[0].text); match != nil && fits(match[1]) {
			inComment = match[1]
		}
	}
	for _, match := range nameInCaption().FindAllStringSubmatch(caption, -1) {
		if fits(match[1]) {
			inCaption = match[1] // the last is nearest to the block
		}
	}
	return cmp.Or(inComment, inCaption)
}
