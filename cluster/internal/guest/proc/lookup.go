package proc

import (
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
)

// ErrFormat is why a script without a #! line cannot be started by anything but a shell.
const ErrFormat files.Error = "Exec format error"

// Forbidden is why the user's shell does not start a program of the host.
type Forbidden struct{ Reason, Remedy string }

func (f Forbidden) Error() string { return f.Reason + "; " + f.Remedy }

// LookPath finds an executable file by its path, or by its name along PATH.
func (p *Process) LookPath(name string) (string, files.Info, error) {
	if strings.Contains(name, "/") {
		info, err := p.Machine.Files.Stat(p.Path(name))
		if err == nil && !p.isExecutable(info) {
			err = files.ErrPermission
		}
		return p.Path(name), info, err
	}
	for dir := range strings.SplitSeq(p.Getenv("PATH"), ":") {
		path := p.Path(dir + "/" + name)
		if info, err := p.Machine.Files.Stat(path); err == nil && p.isExecutable(info) {
			return path, info, nil
		}
	}
	return "", files.Info{}, files.ErrNotExist
}

// MayExecute reports whether the process may run a file, or enter a folder. Even root needs one execute bit to run one.
func (p *Process) MayExecute(info files.Info) bool {
	return (info.Mode.IsDir() || info.Mode&0o111 != 0) && p.Machine.User.Permits(info, 0o1)
}

func (p *Process) isExecutable(info files.Info) bool {
	return info.Mode.IsRegular() && p.MayExecute(info)
}

// UserName is a user's name in /etc/passwd, or otherwise if it is not there.
func (p *Process) UserName(uid int64, otherwise string) string {
	return p.nameIn("/etc/passwd", uid, otherwise)
}

// GroupName is UserName for /etc/group.
func (p *Process) GroupName(gid int64, otherwise string) string {
	return p.nameIn("/etc/group", gid, otherwise)
}

func (p *Process) nameIn(file string, id int64, otherwise string) string {
	content, _ := p.ReadFile(file)
	if account, ok := files.FindAccount(content, strconv.FormatInt(id, 10)); ok {
		return account.Name
	}
	return otherwise
}

// TempName returns a path for a temporary file.
func (p *Process) TempName(prefix string) (name string, err error) {
	dir := "/tmp"
	if p.Machine.TempDir != nil {
		dir, err = p.Machine.TempDir()
	}
	return dir + "/" + prefix + "." + p.Machine.Random().Suffix(), err
}
