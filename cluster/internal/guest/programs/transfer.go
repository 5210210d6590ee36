package programs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// eachTarget pairs the sources with where they go: the last operand, or their own names within it.
func eachTarget(p *proc.Process, o options, operands []string, do func(source, target string) int) int {
	if o.has("t") {
		operands = append(operands, o.get("t"))
	}
	if len(operands) < 2 {
		return p.Failf("missing operand")
	}
	last := operands[len(operands)-1]
	info, _ := p.Stat(last)
	if len(operands) > 2 && !info.Mode.IsDir() {
		return p.Failf("target '%s' is not a directory", last)
	}
	return eachOperand(p, operands[:len(operands)-1], func(source string) int {
		if info.Mode.IsDir() && !o.has("T") {
			return do(source, strings.TrimSuffix(last, "/")+"/"+path.Base(source))
		}
		return do(source, last)
	})
}

const transferOptions = "f,force i,interactive n,no-clobber u,update v,verbose T,no-target-directory t,target-directory="

// copying is a run of cp or mv.
type copying struct {
	p *proc.Process
	o options
}

// mayReplace reports whether the options let a file take the target's place.
func (t copying) mayReplace(source files.Info, target string) bool {
	old, err := t.p.Stat(target)
	switch {
	case err != nil:
		return true
	case t.o.has("n"), t.o.has("u") && !source.ModTime.After(old.ModTime):
		return false
	case t.o.has("i"):
		fmt.Fprintf(t.p.Stderr, "%s: overwrite '%s'? ", t.p.Name(), target)
		answer := ""
		_, _ = fmt.Fscanln(t.p.Stdin, &answer)
		return strings.HasPrefix(strings.ToLower(answer), "y")
	}
	return true
}

func (t copying) announce(source, target string) {
	if t.o.has("v") {
		fmt.Fprintf(t.p.Stdout, "'%s' -> '%s'\n", source, target)
	}
}

var cp = withOptions(transferOptions+" r,R,recursive a,archive p,preserve L,dereference P,d,no-dereference H",
	func(p *proc.Process, o options, operands []string) int {
		return eachTarget(p, o, operands, func(source, target string) int {
			recursive := o.has("r") || o.has("a")
			if info, _ := p.Stat(source); info.Mode.IsDir() && !recursive {
				return p.Failf(wording(p, "omitting directory '%s'", "-r not specified; omitting directory '%s'"), source)
			}
			return copying{p: p, o: o}.copy(source, target, o.has("L") || o.has("H") || !recursive && !o.has("P"))
		})
	})

func (t copying) copy(source, target string, followLink bool) (status int) {
	p := t.p
	info, err := p.Machine.Files.Lstat(p.Path(source))
	if followLink {
		info, err = p.Stat(source)
	}
	from, to := path.Clean(p.Path(source)), path.Clean(p.Path(target))
	switch {
	case err != nil:
		return cannot(p, "stat", source, err)
	case from == to:
		return p.Failf("'%s' and '%s' are the same file", source, target)
	case info.Mode.IsDir() && strings.HasPrefix(to, from+"/"):
		return p.Failf("recursion detected, omitting directory '%s'", source)
	case info.Mode.IsDir():
		status = t.copyFolder(source, target)
	case !t.mayReplace(info, target):
		return 0
	case info.Target != "":
		status = t.copyLink(info, target)
	default:
		status = t.copyFile(source, target, info.Mode.Perm())
	}
	if status != 0 {
		return status
	}
	if (t.o.has("p") || t.o.has("a")) && info.Target == "" {
		t.preserve(info, target)
	}
	t.announce(source, target)
	return 0
}

func (t copying) copyFolder(source, target string) (status int) {
	p := t.p
	entries, err := p.Machine.Files.ReadDir(p.Path(source))
	if err != nil {
		return cannot(p, wording(p, "open", "access"), source, err)
	}
	if err := mkdirAll(p, target); err != nil {
		return cannot(p, "create directory", target, err)
	}
	for _, entry := range entries {
		status = cmp.Or(t.copy(source+"/"+entry, target+"/"+entry, t.o.has("L")), status)
	}
	return status
}

func (t copying) copyLink(link files.Info, target string) int {
	p := t.p
	if old, err := p.Machine.Files.Lstat(p.Path(target)); err == nil && !old.Mode.IsDir() && !p.Machine.Interactive {
		_ = p.Machine.Files.Remove(p.Path(target))
	}
	if err := p.Machine.Files.Symlink(link.Target, p.Path(target)); err != nil {
		return cannot(p, wording(p, "create symlink", "create symbolic link"), target, err)
	}
	return 0
}

func (t copying) copyFile(source, target string, mode fs.FileMode) int {
	p := t.p
	data, err := p.ReadFile(source)
	if err != nil {
		return cannot(p, "open", source, err)
	}
	if _, missing := p.Stat(target); missing == nil {
		err = p.WriteFile(target, data)
	} else {
		err = createFile(p, target, data, mode&^p.Umask())
	}
	if err != nil {
		return cannot(p, wording(p, "create", "create regular file"), target, err)
	}
	return 0
}

// createFile writes a new file, whatever its mode will allow afterwards.
func createFile(p *proc.Process, name string, data []byte, mode fs.FileMode) error {
	file, err := p.Machine.Files.Open(p.Path(name), writeFlags(false), mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// preserve gives the copy the original's owner and mode. Only BusyBox says if it cannot, and neither fails.
func (t copying) preserve(original files.Info, target string) {
	p := t.p
	if err := p.Machine.Files.Chown(p.Path(target), original.UID, original.GID); err != nil && p.Machine.Flavor == proc.BusyBox {
		cannot(p, "preserve ownership of", target, err)
	}
	if err := p.Machine.Files.Chmod(p.Path(target), original.Mode&^fs.ModeType); err != nil && p.Machine.Flavor == proc.BusyBox {
		cannot(p, "preserve permissions of", target, err)
	}
}

var mv = withOptions(transferOptions, func(p *proc.Process, o options, operands []string) int {
	t := copying{p: p, o: o}
	return eachTarget(p, o, operands, func(source, target string) int {
		if info, err := p.Machine.Files.Lstat(p.Path(source)); err == nil && !t.mayReplace(info, target) {
			return 0
		}
		switch err := p.Machine.Files.Rename(p.Path(source), p.Path(target)); {
		case err == nil:
			t.announce(source, target)
			return 0
		case !errors.Is(err, files.ErrCrossMount):
			return cannot(p, "rename", source, err)
		}
		if copier := (copying{p: p, o: options{"a": {""}}}); copier.copy(source, target, false) != 0 {
			return 1
		}
		return removeAll(p, source)
	})
})

var ln = withOptions("s,symbolic f,force n,T,no-dereference v,verbose", func(p *proc.Process, o options, operands []string) int {
	if !o.has("s") {
		return p.Failf("starkube does not simulate hard links")
	}
	if len(operands) == 1 {
		operands = append(operands, ".")
	}
	if o.has("n") && len(operands) == 2 {
		if info, _ := p.Machine.Files.Lstat(p.Path(operands[1])); info.Target != "" {
			o["T"] = o["n"]
		}
	}
	return eachTarget(p, o, operands, func(source, target string) int {
		if o.has("f") {
			_ = p.Machine.Files.Remove(p.Path(target))
		}
		if err := p.Machine.Files.Symlink(source, p.Path(target)); err != nil {
			return failOn(p, target, err)
		}
		copying{p: p, o: o}.announce(target, source)
		return 0
	})
})
