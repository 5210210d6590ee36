package programs

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// extent is the -n or -c of head and tail.
type extent struct {
	count int64
	bytes bool
	// sign is "+", "-" or "".
	sign string
}

func extentOf(p *proc.Process, o options) (e extent, ok bool) {
	text := cmp.Or(o.get("c"), o.get("n"), "10")
	digits := strings.TrimLeft(text, "+-")
	e.bytes, e.sign = o.has("c"), text[:len(text)-len(digits)]
	if e.count, ok = parseSize(digits); !ok {
		p.Failf("invalid number '%s'", text)
	}
	return e, ok
}

// split returns the position in data that has count lines or bytes before it, or with fromEnd after it.
func (e extent) split(data string, count int64, fromEnd bool) (position int) {
	if e.bytes {
		if position = int(min(count, int64(len(data)))); fromEnd {
			return len(data) - position
		}
		return position
	}
	lines := slices.Collect(strings.Lines(data))
	if count = min(count, int64(len(lines))); fromEnd {
		count = int64(len(lines)) - count
	}
	for _, line := range lines[:count] {
		position += len(line)
	}
	return position
}

func heading(p *proc.Process, o options, names []string, name string) {
	if len(names) > 1 && !o.has("q") {
		fmt.Fprintf(p.Stdout, "%s==> %s <==\n", strings.Repeat("\n", min(slices.Index(names, name), 1)), name)
	}
}

var head = withOptions("n,lines,#= c,bytes= q", func(p *proc.Process, o options, names []string) int {
	e, ok := extentOf(p, o)
	if !ok {
		return 1
	}
	return eachInput(p, names, func(name string, input io.Reader) error {
		switch heading(p, o, names, name); {
		case e.sign == "-":
			data, err := p.ReadAll(input)
			_, _ = p.Stdout.Write(data[:e.split(string(data), e.count, true)])
			return err
		case e.bytes || e.count == 0:
			return pour(p.Stdout, io.LimitReader(input, e.count))
		}
		left := e.count
		return eachLine(p, input, func(line string) bool {
			_, _ = io.WriteString(p.Stdout, line)
			left--
			return left > 0
		})
	})
})

var tail = withOptions("n,lines,#= c,bytes= q f,follow F s=", func(p *proc.Process, o options, names []string) int {
	e, ok := extentOf(p, o)
	if !ok {
		return 1
	}
	seen := map[string]int{}
	status := eachInput(p, names, func(name string, input io.Reader) error {
		heading(p, o, names, name)
		data, err := p.ReadAll(input)
		start := e.split(string(data), e.count, true)
		if e.sign == "+" {
			start = e.split(string(data), max(e.count-1, 0), false)
		}
		if seen[name] = len(data); start < len(data) {
			_, _ = p.Stdout.Write(data[start:])
		}
		return err
	})
	switch {
	case len(seen) == 0 && !o.has("F") && (o.has("f") || p.Machine.Flavor == proc.BusyBox):
		return p.Failf("%s", wording(p, "no files", "no files remaining"))
	case !o.has("f") && !o.has("F") || len(names) == 0:
		return status
	case !slices.ContainsFunc(names, func(name string) bool { info, _ := p.Stat(name); return info.Mode&fs.ModeDevice == 0 }):
		return p.Idle(time.Time{}, 0)
	}
	return follow(p, names, seen, o.has("q"))
})

// follow prints what is added to the files, of which seen says how much has been printed.
func follow(p *proc.Process, names []string, seen map[string]int, quiet bool) int {
	last := names[len(names)-1]
	for p.Machine.FilesChanged.Wait(p.Task, time.Time{}) == nil {
		for _, name := range names {
			file, err := p.Machine.Files.Open(p.Path(name), os.O_RDONLY, 0)
			info, _ := p.Stat(name)
			size, known := seen[name]
			if err != nil || known && info.Size == int64(size) {
				continue
			}
			if !known {
				p.Failf(wording(p, "%s has appeared; following end of new file", "'%s' has appeared;  following new file"), name)
			}
			if len(names) > 1 && name != last && !quiet {
				fmt.Fprintf(p.Stdout, "\n==> %s <==\n", name)
			}
			last = name
			data, _ := p.ReadAll(file)
			if _ = file.Close(); len(data) < seen[name] {
				seen[name] = 0
			}
			_, _ = p.Stdout.Write(data[seen[name]:])
			seen[name] = len(data)
		}
	}
	return 0
}
