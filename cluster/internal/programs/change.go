package programs

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/files"
	"github.com/starkube/starkube/cluster/internal/proc"
)

var touch = withOptions("c a m", func(p *proc.Process, o options, names []string) int {
	return eachOperand(p, names, func(name string) int {
		err := p.Machine.Files.Touch(p.Path(name))
		if errors.Is(err, fs.ErrNotExist) && !o.has("c") {
			err = p.WriteFile(name, nil)
		}
		switch {
		case err == nil:
			return 0
		case p.Machine.Flavor == proc.GNU:
			return cannot(p, "touch", name, err)
		}
		return failOn(p, name, err)
	})
})

func mkdirAll(p *proc.Process, name string) error {
	if info, err := p.Stat(name); err == nil && info.Mode.IsDir() {
		return nil
	}
	if parent := path.Dir(path.Clean(name)); parent != name {
		if err := mkdirAll(p, parent); err != nil {
			return err
		}
	}
	return p.Mkdir(name)
}

var mkdir = withOptions("p,parents m,mode= v", func(p *proc.Process, o options, names []string) int {
	return eachOperand(p, names, func(name string) int {
		err := p.Mkdir(name)
		if err != nil && o.has("p") {
			err = mkdirAll(p, name)
		}
		if mode, ok := files.ChangeMode(o.get("m"), 0o755); ok && err == nil {
			err = p.Machine.Files.Chmod(p.Path(name), mode)
		}
		if err != nil {
			return cannot(p, "create directory", name, err)
		}
		return 0
	})
})

var mktemp = withOptions("d,directory t", func(p *proc.Process, o options, _ []string) int {
	name, err := p.TempName("tmp")
	if err == nil && o.has("d") {
		err = p.Machine.Files.Mkdir(name, 0o700)
	} else if err == nil {
		err = p.WriteFile(name, nil)
	}
	if err != nil {
		return failOn(p, name, err)
	}
	return printLines(p, name)
})

var rm = withOptions("r,R,recursive f,force v", func(p *proc.Process, o options, names []string) int {
	return eachOperand(p, names, func(name string) int {
		switch info, err := p.Machine.Files.Lstat(p.Path(name)); {
		case errors.Is(err, fs.ErrNotExist) && o.has("f"):
			return 0
		case err != nil:
			return cannot(p, "remove", name, err)
		case info.Mode.IsDir() && !o.has("r"):
			return p.Failf(wording(p, "'%s' is a directory", "cannot remove '%s': Is a directory"), name)
		case slices.Contains([]string{".", ".."}, path.Base(name)):
			return p.Failf("can't remove '.' or '..'")
		}
		return removeAll(p, name)
	})
})

func removeAll(p *proc.Process, root string) int {
	var names []string
	status := walk(p, path.Clean(root), 0, func(name string, _ files.Info, _ int) bool {
		names = append(names, name)
		return true
	})
	for _, name := range slices.Backward(names) {
		if err := p.Machine.Files.Remove(p.Path(name)); err != nil {
			status = cannot(p, "remove", name, err)
		}
	}
	return status
}

func rmdir(p *proc.Process) int {
	return eachOperand(p, p.Args[1:], func(name string) int {
		_, err := p.Machine.Files.ReadDir(p.Path(name))
		if err == nil {
			err = p.Machine.Files.Remove(p.Path(name))
		}
		if err != nil {
			return failOn(p, "'"+name+"'", err)
		}
		return 0
	})
}

// eachTarget pairs the sources with where they go: the last operand, or their own names within it.
func eachTarget(p *proc.Process, operands []string, do func(source, target string) int) int {
	if len(operands) < 2 {
		return p.Failf("missing operand")
	}
	last := operands[len(operands)-1]
	info, _ := p.Stat(last)
	if len(operands) > 2 && !info.Mode.IsDir() {
		return p.Failf("target '%s' is not a directory", last)
	}
	return eachOperand(p, operands[:len(operands)-1], func(source string) int {
		if info.Mode.IsDir() {
			return do(source, path.Join(last, path.Base(source)))
		}
		return do(source, last)
	})
}

var cp = withOptions("r,R,recursive,a f p L v", func(p *proc.Process, o options, operands []string) int {
	return eachTarget(p, operands, func(source, target string) int {
		if info, _ := p.Stat(source); info.Mode.IsDir() && !o.has("r") {
			return p.Failf(wording(p, "omitting directory '%s'", "-r not specified; omitting directory '%s'"), source)
		}
		return copyTree(p, source, target, o.has("L") || !o.has("r"))
	})
})

func copyTree(p *proc.Process, source, target string, followLinks bool) (status int) {
	info, err := p.Machine.Files.Lstat(p.Path(source))
	if followLinks {
		info, err = p.Stat(source)
	}
	var entries []string
	switch {
	case err != nil:
		return cannot(p, "stat", source, err)
	case info.Target != "":
		err = p.Machine.Files.Symlink(info.Target, p.Path(target))
	case !info.Mode.IsDir():
		err = copyFile(p, source, target, info.Mode.Perm())
	case strings.HasPrefix(path.Clean(p.Path(target))+"/", path.Clean(p.Path(source))+"/"):
		return p.Failf("recursion detected, omitting directory '%s'", source)
	default:
		entries, _ = p.Machine.Files.ReadDir(p.Path(source))
		err = mkdirAll(p, target)
	}
	if err != nil {
		return cannot(p, "create", target, err)
	}
	for _, entry := range entries {
		status = cmp.Or(copyTree(p, path.Join(source, entry), path.Join(target, entry), followLinks), status)
	}
	return status
}

func copyFile(p *proc.Process, source, target string, mode fs.FileMode) error {
	data, err := p.ReadFile(source)
	if err != nil {
		return err
	}
	if created, err := p.Machine.Files.Open(p.Path(target), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode&^p.Umask()|0o200); err == nil {
		_ = created.Close()
	}
	return p.WriteFile(target, data)
}

var mv = withOptions("f v", func(p *proc.Process, _ options, operands []string) int {
	return eachTarget(p, operands, func(source, target string) int {
		switch err := p.Machine.Files.Rename(p.Path(source), p.Path(target)); {
		case err == nil:
			return 0
		case !errors.Is(err, files.ErrCrossMount):
			return cannot(p, "rename", source, err)
		case copyTree(p, source, target, false) != 0:
			return 1
		}
		return removeAll(p, source)
	})
})

var ln = withOptions("s,symbolic f,force n", func(p *proc.Process, o options, operands []string) int {
	if !o.has("s") {
		return p.Failf("starkube does not simulate hard links")
	}
	return eachTarget(p, operands, func(source, target string) int {
		if o.has("f") {
			_ = p.Machine.Files.Remove(p.Path(target))
		}
		if err := p.Machine.Files.Symlink(source, p.Path(target)); err != nil {
			return failOn(p, target, err)
		}
		return 0
	})
})

// alter changes the files that follow the first operand, and with -R what is below them.
func alter(p *proc.Process, change func(how, name string, info files.Info) error) int {
	operands := slices.DeleteFunc(slices.Clone(p.Args[1:]), func(arg string) bool { return arg == "-R" })
	return eachOperand(p, operands[min(1, len(operands)):], func(root string) (status int) {
		return cmp.Or(walk(p, root, 0, func(name string, info files.Info, depth int) bool {
			if info.Target != "" && depth > 0 {
				return false
			}
			if err := change(operands[0], p.Path(name), info); err != nil {
				status = failOn(p, name, err)
			}
			return slices.Contains(p.Args, "-R")
		}), status)
	})
}

func chmod(p *proc.Process) int {
	return alter(p, func(how, name string, info files.Info) error {
		if mode, ok := files.ChangeMode(how, info.Mode); ok {
			return p.Machine.Files.Chmod(name, mode)
		}
		return errors.New("invalid mode '" + how + "'")
	})
}

func chown(p *proc.Process) int {
	return alter(p, func(how, name string, _ files.Info) error {
		user, group, _ := strings.Cut(map[string]string{"chgrp": ":"}[p.Name()]+how, ":")
		ids := [2]int64{-1, -1}
		for i, owner := range []string{user, group} {
			database, _ := p.ReadFile([]string{"/etc/passwd", "/etc/group"}[i])
			if account, known := files.FindAccount(database, owner); known {
				ids[i] = account.ID
			} else if number, err := strconv.ParseInt(owner, 10, 64); err == nil {
				ids[i] = number
			} else if owner != "" {
				return errors.New("unknown user/group " + how)
			}
		}
		return p.Machine.Files.Chown(name, ids[0], ids[1])
	})
}
