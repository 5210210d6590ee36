package usershell

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/internal/prompt"
)

// view is the machine as the lines of one reach see it. A reach keeps a pasted tutorial from changing the user's
// machine by accident. It is not the seal, which is Machine.Host and Config.Resolve.
type view struct {
	*Machine
	reach prompt.Reach
}

const errOutsideWork files.Error = "an unmarked line writes only to your own work; start the line with ! to write here"

func (v view) runsHostPrograms() bool { return v.Host && v.reach != prompt.BuiltinOnly }

// mayRun returns why a program of the host may not be started, if there is a reason.
func (v view) mayRun(name string) error {
	const remedy = "start the line with ! to run it on this machine for real"
	switch {
	case !v.Host:
		return files.Error("not built into starkube, and programs of the host run only with --allow-host")
	case v.reach == prompt.Everything:
		return nil
	case prompt.Administers(path.Base(name)), v.reach == prompt.BuiltinOnly && !v.isEditorOrPager(name):
		return proc.Forbidden{Reason: "not simulated", Remedy: remedy}
	}
	return nil
}

// isEditorOrPager goes by the variables that starkube started with, since a pasted line can set the shell's.
func (v view) isEditorOrPager(name string) bool {
	for _, variable := range []string{"KUBE_EDITOR", "VISUAL", "EDITOR", "PAGER"} {
		if words := strings.Fields(v.config.Start.Getenv(variable)); len(words) > 0 && words[0] == name {
			return true
		}
	}
	return prompt.IsEditorOrPager(strings.TrimPrefix(strings.TrimPrefix(name, "/usr"), "/bin/"))
}

func (v view) resolveForWriting(name string) (string, error) {
	if v.reach == prompt.BuiltinOnly && !v.isUsersWork(filepath.FromSlash(name)) {
		return "", errOutsideWork
	}
	return v.Resolve(name)
}

// isUsersWork holds for what is in the starting folder, the temporary folder or the home folder, except for the
// settings in the last, such as ~/.kube/config and ~/.bashrc.
func (v view) isUsersWork(name string) bool {
	below := func(dir string) (relative string, ok bool) {
		relative, err := filepath.Rel(dir, name)
		return relative, err == nil && relative != "." && filepath.IsLocal(relative) && filepath.Dir(dir) != dir
	}
	home, start := v.config.Start.Getenv("HOME"), filepath.FromSlash(v.config.Start.Dir)
	if relative, ok := below(home); ok {
		_, inStart := below(start)
		return !strings.HasPrefix(relative, ".") || inStart && len(start) > len(home)
	}
	return slices.ContainsFunc([]string{start, os.TempDir(), "/tmp"}, func(dir string) bool {
		_, ok := below(dir)
		return ok
	})
}
