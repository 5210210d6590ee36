package nginx

import (
	"cmp"
	"fmt"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/shell"
)

// maxIncludes ends a file that includes itself.
const maxIncludes = 16

// directive is a line of a configuration, with its block if it has one.
type directive struct {
	name  string
	args  []string
	block []*directive
	// isBlock tells an empty block from none.
	isBlock bool
	parent  *directive
	// place is "file:line".
	place string
}

func (d *directive) all(name string) []*directive {
	return slices.DeleteFunc(slices.Clone(d.block), func(child *directive) bool { return child.name != name })
}

// own returns the arguments of a directive in this very block, or nil.
func (d *directive) own(name string) []string {
	for _, child := range d.block {
		if child.name == name {
			return child.args
		}
	}
	return nil
}

// setting is own for a directive that is inherited from the blocks around.
func (d *directive) setting(name string, otherwise ...string) []string {
	for ; d != nil; d = d.parent {
		if args := d.own(name); len(args) > 0 {
			return args
		}
	}
	return otherwise
}

// inherited is all for directives that a block takes from the one around it only if it has none of its own.
func (d *directive) inherited(name string) []*directive {
	for ; d != nil; d = d.parent {
		if d.own(name) != nil {
			return d.all(name)
		}
	}
	return nil
}

// descendants yields all the directives in a block, but not those of streams and mail, which have variables of their own.
func (d *directive) descendants() iter.Seq[*directive] {
	return func(yield func(*directive) bool) {
		for waiting := slices.Clone(d.block); len(waiting) > 0 && yield(waiting[0]); waiting = waiting[1:] {
			if name := waiting[0].name; name != "stream" && name != "mail" {
				waiting = append(waiting, waiting[0].block...)
			}
		}
	}
}

func (d *directive) errorf(format string, args ...any) error {
	return fmt.Errorf("%s in %s", fmt.Sprintf(format, args...), d.place)
}

var token = regexp.MustCompile(`#.*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[{};]|(?:\$\{\w+\}|[^\s{};])+|\n`)

// load reads a file's directives into a block.
func load(p *proc.Process, file string, into *directive, depth int) error {
	text, err := p.ReadFile(file)
	if err != nil {
		return fmt.Errorf("open() %q failed (2: %w)", file, err)
	}
	block, current, line := into, &directive{}, 1
	for _, word := range token.FindAllString(string(text), -1) {
		line += strings.Count(word, "\n")
		switch current.place = fmt.Sprintf("%s:%d", file, line); {
		case word == "\n" || word[0] == '#':
		case word == "}" && current.name == "" && block != into:
			block = block.parent
		case word == "}" || current.name == "" && (word == ";" || word == "{"):
			return current.errorf("unexpected %q", word)
		case word == ";" && current.name == "include" && len(current.args) == 1:
			if err := include(p, current, block, depth+1); err != nil {
				return err
			}
			current = &directive{}
		case word == ";" || word == "{":
			current.args, current.parent, block.block = slices.Clip(current.args), block, append(block.block, current)
			if word == "{" {
				block, current.isBlock = current, true
			}
			current = &directive{}
		case current.name == "":
			current.name = cmp.Or(unquote(word), word)
		default:
			current.args = append(current.args, unquote(word))
		}
	}
	if current.place = fmt.Sprintf("%s:%d", file, line); block != into || current.name != "" {
		return current.errorf(`unexpected end of file, expecting ";" or "}"`)
	}
	return nil
}

func inConfigFolder(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return "/etc/nginx/" + name
}

func unquote(word string) string {
	if len(word) < 2 || !strings.ContainsAny(word[:1], `"'`) {
		return word
	}
	return escapes.Replace(word[1 : len(word)-1])
}

var escapes = strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`, `\n`, "\n", `\r`, "\r", `\t`, "\t")

func include(p *proc.Process, d, into *directive, depth int) error {
	pattern := inConfigFolder(d.args[0])
	if depth > maxIncludes {
		return d.errorf("includes are nested too deeply")
	}
	dir, glob := path.Split(pattern)
	if !strings.Contains(glob, "*") {
		return load(p, pattern, into, depth)
	}
	names, _ := p.Machine.Files.ReadDir(dir)
	for _, name := range names {
		if name[0] != '.' && shell.Match(glob, name) {
			if err := load(p, dir+name, into, depth); err != nil {
				return err
			}
		}
	}
	return nil
}
