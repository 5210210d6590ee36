package shell

import (
	"cmp"
	"path"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
)

func (sh *shell) pwd([]string) int {
	sh.printf("%s\n", sh.dir)
	return 0
}

func (sh *shell) cd(args []string) int {
	_, operands, ok := sh.flags(args, "LP")
	switch {
	case !ok:
		return 2
	case len(operands) == 0:
		return sh.enter(sh.get("HOME"))
	case len(operands) > 1 && sh.dialect == bash:
		return sh.complain(1, "too many arguments")
	case operands[0] != "-":
		return sh.enter(operands[0])
	case sh.get("OLDPWD") == "" && sh.dialect == bash:
		return sh.complain(1, "OLDPWD not set")
	}
	if status := sh.enter(sh.get("OLDPWD")); status != 0 {
		return status
	}
	return sh.pwd(nil)
}

func (sh *shell) enter(target string) int {
	dir := sh.p.Path(cmp.Or(target, "."))
	info, err := sh.p.Stat(dir + "/.") // which needs the right to enter it
	if err == nil && !info.Mode.IsDir() {
		err = files.ErrNotDir
	}
	if err != nil {
		format := sh.wording("can't cd to %s: %s", "can't cd to %[1]s", "%s: %s")
		return sh.complain(sh.failureStatus(), format, sh.legible(target), files.Reason(err))
	}
	sh.export("OLDPWD", sh.dir)
	sh.dir = path.Clean(dir)
	sh.p.Dir = sh.dir
	sh.set("PWD", sh.dir)
	return 0
}

// folderStack is pushd, popd and dirs.
func (sh *shell) folderStack(args []string) int {
	from := sh.dir
	switch {
	case args[0] == "pushd" && len(args) == 2:
		if status := sh.enter(args[1]); status != 0 {
			return status
		}
		sh.folders = append([]string{from}, sh.folders...)
	case len(args) > 1 || args[0] == "pushd":
		return sh.complain(2, "starkube simulates only `pushd FOLDER`, `popd` and `dirs`")
	case args[0] == "popd" && len(sh.folders) == 0:
		return sh.complain(1, "directory stack empty")
	case args[0] == "popd":
		if status := sh.enter(sh.folders[0]); status != 0 {
			return status
		}
		sh.folders = sh.folders[1:]
	}
	sh.printf("%s\n", strings.Join(append([]string{sh.dir}, sh.folders...), " "))
	return 0
}
