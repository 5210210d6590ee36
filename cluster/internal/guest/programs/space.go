package programs

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// humanSize is a size as -h shows it.
func humanSize(p *proc.Process, bytes int64) string {
	if bytes < 1024 {
		return strconv.FormatInt(bytes, 10)
	}
	size, unit := float64(bytes)/1024, 0
	for ; size >= 1024; size /= 1024 {
		unit++
	}
	if p.Machine.Flavor == proc.GNU && size >= 10 {
		return fmt.Sprintf("%.0f%c", size, "KMGTPE"[unit])
	}
	return fmt.Sprintf("%.1f%c", size, "KMGTPE"[unit])
}

func spaceAsAsked(p *proc.Process, o options, bytes int64) string {
	switch {
	case o.has("h"):
		return humanSize(p, bytes)
	case o.has("m"):
		return strconv.FormatInt((bytes+1<<20-1)>>20, 10)
	}
	return strconv.FormatInt(bytes>>10, 10)
}

var du = withOptions("s h k m a d,max-depth=", func(p *proc.Process, o options, names []string) int {
	deepest, err := strconv.Atoi(o.get("d"))
	if err != nil && !o.has("s") {
		deepest = 999
	}
	return eachOperand(p, append(names, ".")[:max(len(names), 1)], func(root string) int {
		type entry struct {
			name  string
			bytes int64
			shown bool
		}
		var open []entry // the folders above the present file, whose totals are still growing
		closeTo := func(depth int) {
			for last := len(open) - 1; last >= depth; last-- {
				if open[last].shown {
					fmt.Fprintf(p.Stdout, "%s\t%s\n", spaceAsAsked(p, o, open[last].bytes), open[last].name)
				}
				if last > 0 {
					open[last-1].bytes += open[last].bytes
				}
				open = open[:last]
			}
		}
		defer closeTo(0)
		return walk(p, root, 0, func(name string, info files.Info, depth int) bool {
			closeTo(depth)
			open = append(open, entry{name, diskSpace(info), depth == 0 || depth <= deepest && (o.has("a") || info.Mode.IsDir())})
			return true
		})
	})
})

// diskSpace counts whole pages, and nothing for a folder, as tmpfs does.
func diskSpace(info files.Info) int64 {
	if !info.Mode.IsRegular() {
		return 0
	}
	return (info.Size + 4095) / 4096 * 4096
}

// df shows the limit that every simulated volume has, whatever its claim asks for.
var df = withOptions("h k m P", func(p *proc.Process, o options, names []string) int {
	row := func(cells ...any) { fmt.Fprintf(p.Stdout, "%-20s %9s %9s %9s %4s %s\n", cells...) }
	show := func(m files.Mount) {
		size := m.Volume.Size()
		used := min((m.Volume.Written()+4095)/4096*4096, size)
		row(m.Type(), spaceAsAsked(p, o, size), spaceAsAsked(p, o, used), spaceAsAsked(p, o, size-used), fmt.Sprint(used*100/size, "%"), m.Path)
	}
	row("Filesystem", cmp.Or(map[bool]string{true: "Size"}[o.has("h")], map[bool]string{true: "1M-blocks"}[o.has("m")], "1K-blocks"), "Used", "Available", "Use%", "Mounted on")
	mounts := p.Machine.Mounts()
	if len(names) == 0 || len(mounts) == 0 {
		for _, m := range mounts {
			show(m)
		}
		return 0
	}
	return eachOperand(p, names, func(name string) int {
		if _, err := p.Stat(name); err != nil {
			return p.Failf("%s: %s", name, wording(p, "can't find mount point", files.Reason(err)))
		}
		holder := mounts[0]
		for _, m := range mounts {
			if strings.HasPrefix(path.Clean(p.Path(name))+"/", m.Path+"/") && len(m.Path) >= len(holder.Path) {
				holder = m
			}
		}
		show(holder)
		return 0
	})
})

func mount(p *proc.Process) int {
	switch {
	case len(p.Args) > 1 && p.Machine.User.Can(files.CapSysAdmin):
		return p.Failf("starkube does not simulate mounting")
	case len(p.Args) > 1:
		return p.Failf("permission denied (are you root?)")
	}
	for _, m := range p.Machine.Mounts() {
		fmt.Fprintf(p.Stdout, "%s on %s type %[1]s (%[3]s)\n", m.Type(), m.Path, m.Access())
	}
	return 0
}

// truncate is also fallocate, which never shortens a file.
var truncate = withOptions("s,size,l,length=", func(p *proc.Process, o options, names []string) int {
	size, ok := parseSize(o.get("s"))
	if !ok || size < 0 {
		return p.Failf("invalid number '%s'", o.get("s"))
	}
	return eachOperand(p, names, func(name string) int {
		data, _ := p.ReadFile(name)
		if int64(len(data)) > size && p.Name() == "truncate" {
			data = data[:size]
		}
		file, err := p.Open(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
		if err != nil {
			return cannot(p, "open", name, err)
		}
		defer file.Close() //nolint:errcheck // writes are not buffered
		if _, err = file.Write(data); err == nil && size > files.MaxVolumeSize {
			err = files.ErrNoSpace
		} else if err == nil {
			_, err = file.Write(make([]byte, max(size-int64(len(data)), 0)))
		}
		if err != nil {
			return failOn(p, name, err)
		}
		return 0
	})
})
