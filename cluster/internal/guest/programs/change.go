package programs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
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

// mkdirAll's error is an *fs.PathError for the folder that it could not make.
func mkdirAll(p *proc.Process, name string) error {
	if info, err := p.Stat(name); err == nil && info.Mode.IsDir() {
		return nil
	}
	if parent := path.Dir(path.Clean(name)); parent != name {
		if err := mkdirAll(p, parent); err != nil {
			return err
		}
	}
	if err := p.Mkdir(name); err != nil {
		return &fs.PathError{Path: name, Err: errors.New(files.Reason(err))}
	}
	return nil
}

var mkdir = withOptions("p,parents m,mode= v", func(p *proc.Process, o options, names []string) int {
	return eachOperand(p, names, func(name string) int {
		err := p.Mkdir(name)
		if err != nil && o.has("p") {
			err = mkdirAll(p, name)
			if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path != name {
				name = failed.Path + wording(p, "/", "")
			}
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

var mktemp = withOptions("d,directory t p,tmpdir= u,dry-run q,quiet", func(p *proc.Process, o options, operands []string) int {
	template := append(operands, wording(p, "tmp.XXXXXX", "tmp.XXXXXXXXXX"))[0]
	stem := strings.TrimRight(template, "X")
	usual, err := p.TempName("tmp")
	if len(operands) == 0 || o.has("t") || o.has("p") {
		dir := path.Dir(usual)
		if !p.Machine.Interactive {
			dir = cmp.Or(p.Getenv("TMPDIR"), dir)
		}
		stem = cmp.Or(o.get("p"), dir) + "/" + stem
	}
	random := p.Machine.Random().Digest()
	name := stem + random[:min(len(template)-len(strings.TrimRight(template, "X")), len(random))]
	switch {
	case err != nil || o.has("u"):
	case o.has("d"):
		err = p.Machine.Files.Mkdir(p.Path(name), 0o700)
	default:
		err = createFile(p, name, nil, 0o600)
	}
	if err != nil {
		pattern := stem + strings.Repeat("X", len(name)-len(stem))
		return failOn(p, wording(p, "(null)", "failed to create file via template '"+pattern+"'"), err)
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
	unreadable := 0
	status := walk(p, path.Clean(root), 0, func(name string, info files.Info, _ int) bool {
		if _, err := p.Machine.Files.ReadDir(p.Path(name)); info.Mode.IsDir() && err != nil {
			unreadable = 1
			if p.Machine.Flavor == proc.GNU { // BusyBox gives up in silence
				cannot(p, "remove", name, err)
			}
			return false
		}
		names = append(names, name)
		return true
	})
	status = cmp.Or(status, unreadable)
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

// alterFlags tells the options of chmod and chown from a mode such as -x.
var alterFlags = regexp.MustCompile(`^(-[RvcfhHLP]+|--recursive|--verbose)$`)

// alter changes the files that follow the first operand, and with -R what is below them. change says what it did.
func alter(p *proc.Process, change func(how, name string, info files.Info) (string, error)) int {
	flags := ""
	var operands []string
	for _, arg := range p.Args[1:] {
		if alterFlags.MatchString(arg) {
			flags += strings.NewReplacer("--recursive", "R", "--verbose", "v").Replace(arg)
		} else {
			operands = append(operands, arg)
		}
	}
	return eachOperand(p, operands[min(1, len(operands)):], func(root string) (status int) {
		return cmp.Or(walk(p, root, 0, func(name string, info files.Info, depth int) bool {
			if info.Target != "" && (depth > 0 || strings.Contains(flags, "h")) {
				return false
			}
			if info.Mode.IsDir() && strings.Contains(flags, "R") && p.Name() != "chmod" {
				if _, err := p.Machine.Files.ReadDir(p.Path(name)); err != nil {
					return true // chown comes to a folder after its content, so it fails on that
				}
			}
			switch done, err := change(operands[0], name, info); {
			case err != nil && strings.Contains(flags, "f"):
				status = 1
			case err != nil:
				status = failOn(p, name, err)
			case strings.ContainsAny(flags, "vc"):
				printLines(p, done)
			}
			return strings.Contains(flags, "R")
		}), status)
	})
}

func chmod(p *proc.Process) int {
	return alter(p, func(how, name string, info files.Info) (string, error) {
		if info.Target != "" {
			info, _ = p.Stat(name)
		}
		mode, ok := files.ChangeMode(how, info.Mode)
		if !ok {
			return "", errors.New("invalid mode '" + how + "'")
		}
		done := fmt.Sprintf("mode of '%s' changed to %04o (%s)", name, unixMode(mode), permissions(mode)[1:])
		return done, p.Machine.Files.Chmod(p.Path(name), mode)
	})
}

func chown(p *proc.Process) int {
	return alter(p, func(how, name string, _ files.Info) (string, error) {
		user, group, _ := strings.Cut(map[string]string{"chgrp": ":"}[p.Name()]+how, ":")
		ids := [2]int64{-1, -1}
		for i, owner := range []string{user, group} {
			database, _ := p.ReadFile([]string{"/etc/passwd", "/etc/group"}[i])
			if account, known := files.FindAccount(database, owner); known {
				ids[i] = account.ID
			} else if number, err := strconv.ParseInt(owner, 10, 64); err == nil {
				ids[i] = number
			} else if owner != "" {
				return "", errors.New("unknown user/group " + how)
			}
		}
		return fmt.Sprintf("changed ownership of '%s' to %s", name, how), p.Machine.Files.Chown(p.Path(name), ids[0], ids[1])
	})
}
