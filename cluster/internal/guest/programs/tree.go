package programs

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// treeListing is one run of tree.
type treeListing struct {
	p                  *proc.Process
	o                  options
	deepest            int
	directories, files int
}

var tree = withOptions("a d f F L= I= P= n C noreport dirsfirst", func(p *proc.Process, o options, roots []string) (status int) {
	t := &treeListing{p: p, o: o}
	if o.has("L") {
		if t.deepest, _ = strconv.Atoi(o.get("L")); t.deepest < 1 {
			return p.Failf("Invalid level, must be greater than 0.")
		}
	}
	if len(roots) == 0 {
		roots = []string{"."}
	}
	for _, root := range roots {
		if _, err := p.Machine.Files.ReadDir(path.Clean(p.Path(root))); err != nil {
			fmt.Fprintf(p.Stdout, "%s  [error opening dir]\n", root)
			status = 2
			continue
		}
		fmt.Fprintln(p.Stdout, root)
		if t.list(strings.TrimSuffix(root, "/"), "", 1) {
			t.directories++
		}
	}
	t.report()
	return status
})

type treeEntry struct {
	name, link string
	isDir      bool
}

// list prints what is in a folder, and reports whether there was anything.
func (t *treeListing) list(dir, margin string, depth int) bool {
	entries := t.entries(dir)
	for i, entry := range entries {
		branch, indent := "├── ", "│   "
		if i == len(entries)-1 {
			branch, indent = "└── ", "    "
		}
		shown := entry.name
		if t.o.has("f") {
			shown = dir + "/" + entry.name
		}
		if entry.link != "" {
			shown += " -> " + entry.link
		}
		if entry.isDir && t.o.has("F") {
			shown += "/"
		}
		fmt.Fprintln(t.p.Stdout, margin+branch+shown)
		if !entry.isDir {
			t.files++
			continue
		}
		t.directories++
		if depth != t.deepest && entry.link == "" && t.p.Err() == nil {
			t.list(dir+"/"+entry.name, margin+indent, depth+1)
		}
	}
	return len(entries) > 0
}

func (t *treeListing) entries(dir string) []treeEntry {
	var first, rest []treeEntry
	names, _ := t.p.Machine.Files.ReadDir(path.Clean(t.p.Path(dir + "/.")))
	for _, name := range names {
		own, _ := t.p.Machine.Files.Lstat(t.p.Path(dir + "/" + name))
		target, _ := t.p.Stat(dir + "/" + name)
		entry := treeEntry{name: name, link: own.Target, isDir: target.Mode.IsDir()}
		switch {
		case strings.HasPrefix(name, ".") && !t.o.has("a"), t.matches("I", name):
		case !entry.isDir && (t.o.has("d") || t.o.has("P") && !t.matches("P", name)):
		case entry.isDir && t.o.has("dirsfirst"):
			first = append(first, entry)
		default:
			rest = append(rest, entry)
		}
	}
	return append(first, rest...)
}

func (t *treeListing) matches(option, name string) bool {
	return slices.ContainsFunc(strings.Split(strings.Join(t.o[option], "|"), "|"), func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

func (t *treeListing) report() {
	count := func(n int, one, many string) string {
		if n == 1 {
			return "1 " + one
		}
		return strconv.Itoa(n) + " " + many
	}
	switch directories := count(t.directories, "directory", "directories"); {
	case t.o.has("noreport"):
	case t.o.has("d"):
		fmt.Fprintf(t.p.Stdout, "\n%s\n", directories)
	default:
		fmt.Fprintf(t.p.Stdout, "\n%s, %s\n", directories, count(t.files, "file", "files"))
	}
}
