package programs

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// walk visits a file and, for as long as visit allows, what is below it. It follows no link.
func walk(p *proc.Process, name string, depth int, visit func(name string, info files.Info, depth int) bool) (status int) {
	info, err := p.Machine.Files.Lstat(p.Path(name))
	if strings.HasSuffix(name, "/") {
		info, err = p.Stat(name)
	}
	var entries []string
	if err == nil && p.Spend(1) == nil && visit(name, info, depth) && info.Mode.IsDir() {
		entries, err = p.Machine.Files.ReadDir(p.Path(name))
	}
	if err != nil {
		return failOn(p, name, err)
	}
	for _, entry := range entries {
		status = cmp.Or(walk(p, strings.TrimSuffix(name, "/")+"/"+entry, depth+1, visit), status)
	}
	return status
}

var ls = withOptions("l a,all A d 1 h n R L F t r color", func(p *proc.Process, o options, names []string) (status int) {
	if len(names) == 0 {
		names = []string{"."}
	}
	var plain, folders []string
	for _, name := range slices.Sorted(slices.Values(names)) {
		info, err := p.Stat(name)
		if link, linkErr := p.Machine.Files.Lstat(p.Path(name)); linkErr == nil && (err != nil || o.has("l") && !o.has("L") && !strings.HasSuffix(name, "/")) {
			info, err = link, nil
		}
		switch {
		case err != nil && p.Machine.Flavor == proc.GNU:
			status = 1 + cannot(p, "access", name, err)
		case err != nil:
			status = failOn(p, name, err)
		case info.Mode.IsDir() && !o.has("d"):
			folders = append(folders, name)
		default:
			plain = append(plain, name)
		}
	}
	listEntries(p, o, "", plain)
	for i := 0; i < len(folders); i++ {
		entries, err := p.Machine.Files.ReadDir(p.Path(folders[i]))
		if err != nil {
			status = cannot(p, "open", folders[i], err)
			continue
		}
		if len(names) > 1 || o.has("R") {
			fmt.Fprintf(p.Stdout, "%s%s:\n", strings.Repeat("\n", min(i+len(plain), 1)), folders[i])
		}
		entries = slices.DeleteFunc(entries, func(entry string) bool { return entry[0] == '.' && !o.has("a") && !o.has("A") })
		for _, entry := range slices.Backward(entries) {
			if info, _ := p.Machine.Files.Lstat(p.Path(path.Join(folders[i], entry))); o.has("R") && info.Mode.IsDir() {
				folders = slices.Insert(folders, i+1, strings.TrimSuffix(folders[i], "/")+"/"+entry)
			}
		}
		if o.has("a") {
			entries = append([]string{".", ".."}, entries...)
		}
		listEntries(p, o, folders[i]+"/", entries)
	}
	return status
})

func listEntries(p *proc.Process, o options, dir string, names []string) {
	infos, blocks := map[string]files.Info{}, int64(0)
	for _, name := range names {
		if infos[name], _ = p.Machine.Files.Lstat(p.Path(dir + name)); o.has("L") {
			infos[name], _ = p.Stat(dir + name)
		}
		blocks += diskSpace(infos[name])
	}
	if o.has("t") {
		slices.SortStableFunc(names, func(a, b string) int { return infos[b].ModTime.Compare(infos[a].ModTime) })
	}
	if o.has("r") {
		slices.Reverse(names)
	}
	if !o.has("l") && !o.has("n") {
		for i, name := range names {
			if info := infos[name]; o.has("F") {
				names[i] += map[string]string{"d": "/", "l": "@", "-": "*"[:min(info.Mode&0o111, 1)]}[permissions(info.Mode)[:1]]
			}
		}
		if p.Streams[1].IsTerminal() && !o.has("1") && len(names) > 0 {
			names = []string{strings.Join(names, "  ")}
		}
		printLines(p, names...)
		return
	}
	if dir != "" && o.has("h") {
		fmt.Fprintln(p.Stdout, "total", strings.Replace(humanSize(p, blocks), wording(p, ".0", "?"), "", 1))
	} else if dir != "" {
		fmt.Fprintln(p.Stdout, "total", blocks>>10)
	}
	for _, name := range names {
		info, date := infos[name], "Jan _2 15:04"
		if p.Machine.Clock.Now().Sub(info.ModTime) > 182*24*time.Hour {
			date = "Jan _2  2006"
		}
		size := strconv.FormatInt(info.Size, 10)
		if o.has("h") {
			size = humanSize(p, info.Size)
		}
		owners := "%U %G"
		if o.has("n") {
			owners = "%u %g"
		}
		user, group, _ := strings.Cut(describe(p, owners, name, info), " ")
		fmt.Fprintf(p.Stdout, wording(p, "%s %4s %-8s %-8s %9s %s %s\n", "%s %s %s %s %4s %s %s\n"), describe(p, "%A", name, info), describe(p, "%h", name, info),
			user, group, size, info.ModTime.Format(date), strings.TrimSuffix(name+" -> "+info.Target, " -> "))
	}
}

var statField = regexp.MustCompile(`%.`)

var fileKinds = map[fs.FileMode]string{0: "regular file", fs.ModeDir: "directory", fs.ModeSymlink: "symbolic link", fs.ModeSocket: "socket"}

// describe fills in the fields of stat -c.
func describe(p *proc.Process, format, name string, info files.Info) string {
	number := func(n int64) string { return strconv.FormatInt(n, 10) }
	kind := cmp.Or(fileKinds[info.Mode.Type()], "character special file")
	withTarget := name
	if info.Target != "" {
		withTarget = "'" + name + "' -> '" + info.Target + "'"
	}
	if info.Mode.IsRegular() && info.Size == 0 {
		kind = "regular empty file"
	}
	return statField.ReplaceAllStringFunc(format, func(field string) string {
		switch field[1] {
		case 'U':
			return p.UserName(info.UID, map[bool]string{true: "UNKNOWN", false: number(info.UID)}[p.Name() == "stat"])
		case 'G':
			return p.GroupName(info.GID, map[bool]string{true: "UNKNOWN", false: number(info.GID)}[p.Name() == "stat"])
		}
		return cmp.Or(map[byte]string{
			'n': name, 'N': withTarget, 's': number(info.Size), 'u': number(info.UID), 'g': number(info.GID), 'F': kind, '%': "%",
			'a': strconv.FormatUint(uint64(unixMode(info.Mode)), 8), 'A': permissions(info.Mode), 'h': map[bool]string{true: "2", false: "1"}[info.Mode.IsDir()],
			'Y': number(info.ModTime.Unix()), 'y': info.ModTime.Format("2006-01-02 15:04:05.000000000 -0700"),
		}[field[1]], "?")
	})
}

func unixMode(mode fs.FileMode) uint32 {
	bits := uint32(mode.Perm())
	for special, bit := range files.SpecialBits {
		if mode&special != 0 {
			bits |= bit
		}
	}
	return bits
}

func permissions(mode fs.FileMode) string {
	text := []byte(mode.Perm().String())
	text[0] = cmp.Or(map[fs.FileMode]byte{fs.ModeDir: 'd', fs.ModeSymlink: 'l', fs.ModeSocket: 's', 0: '-'}[mode.Type()], 'c')
	for special, place := range map[fs.FileMode]int{fs.ModeSetuid: 3, fs.ModeSetgid: 6, fs.ModeSticky: 9} {
		if letters := "sSsStT"[place/3*2-2:]; mode&special != 0 {
			text[place] = letters[strings.IndexByte("x-", text[place])]
		}
	}
	return string(text)
}

var stat = withOptions("c,format= L,dereference", func(p *proc.Process, o options, names []string) int {
	return eachOperand(p, names, func(name string) int {
		info, err := p.Machine.Files.Lstat(p.Path(name))
		if o.has("L") {
			info, err = p.Stat(name)
		}
		if err != nil {
			return cannot(p, "stat", name, err)
		}
		return printLines(p, describe(p, cmp.Or(o.get("c"), "  File: %n\n  Size: %s\t%F\nAccess: (%a/%A)  Uid: (%u/%U)   Gid: (%g/%G)\nModify: %y"), name, info))
	})
})

var readlink = withOptions("f,e", func(p *proc.Process, o options, names []string) int {
	return eachOperand(p, names, func(name string) int {
		if view, ok := p.Machine.Files.(*files.View); ok && (o.has("f") || p.Name() == "realpath") {
			return printLines(p, view.Resolve(p.Path(name)))
		}
		if info, _ := p.Machine.Files.Lstat(p.Path(name)); info.Target != "" {
			return printLines(p, info.Target)
		}
		return 1
	})
})

func pwd(p *proc.Process) int { return printLines(p, p.Dir) }

func basename(p *proc.Process) int {
	args := append(slices.Clip(p.Args), "")
	return eachOperand(p, p.Args[1:min(2, len(p.Args))], func(name string) int { return printLines(p, strings.TrimSuffix(path.Base(name), args[2])) })
}

func dirname(p *proc.Process) int {
	return eachOperand(p, p.Args[1:], func(name string) int { return printLines(p, path.Dir(path.Clean(name))) })
}
