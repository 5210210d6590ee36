package proc

import (
	"strings"

	"github.com/starkube/starkube/cluster/internal/files"
)

// ErrFormat is why a script without a #! line cannot be started by anything but a shell.
const ErrFormat files.Error = "Exec format error"

// LookPath finds an executable file by its path, or by its name along PATH.
func (p *Process) LookPath(name string) (string, files.Info, error) {
	if strings.Contains(name, "/") {
		info, err := p.Machine.Files.Stat(p.Path(name))
		if err == nil && !isExecutable(info) {
			err = files.ErrPermission
		}
		return p.Path(name), info, err
	}
	for dir := range strings.SplitSeq(p.Getenv("PATH"), ":") {
		path := p.Path(dir + "/" + name)
		if info, err := p.Machine.Files.Stat(path); err == nil && isExecutable(info) {
			return path, info, nil
		}
	}
	return "", files.Info{}, files.ErrNotExist
}

func isExecutable(info files.Info) bool { return info.Mode.IsRegular() && info.Mode&0o111 != 0 }
