package shell

import (
	"cmp"
	"path"
	"strings"
)

func (sh *shell) eval(args []string) int {
	script := strings.Join(args[1:], " ")
	sh.unknownScript = cmp.Or(sh.unknownScript, sh.p.Unknown)
	if strings.TrimSpace(script) == "" {
		return 0
	}
	outer := sh.within
	if !sh.isInSourcedFile() {
		sh.within = "eval"
	}
	sh.sourceHere(script)
	sh.within = outer
	return sh.status
}

func (sh *shell) sourceFile(args []string) int {
	if len(args) < 2 {
		return sh.complain(2, "filename argument required")
	}
	name := sh.alongPath(args[1])
	if name == "" {
		return sh.fatal(2, "%s: not found", args[1])
	}
	script, err := sh.p.ReadFile(name)
	if sh.dialect == bash {
		sh.builtin = ""
	}
	if err != nil && sh.sourceUnknown() {
		return 0
	}
	if err != nil {
		return sh.cannotOpenScript(name, err)
	}
	if params := sh.params; len(args) > 2 && sh.dialect != dash {
		sh.params = args[2:]
		defer func() { sh.params = params }()
	}
	outer := sh.position
	sh.position = position{fromFile: true, within: name}
	if len(script) == 0 {
		sh.status = 0
	}
	sh.source(sh.scriptText(string(script)), false)
	sh.position = outer
	if sh.flow == returning {
		sh.flow = onward
	}
	return sh.status
}

// alongPath finds a file to source. Only bash looks in the working folder too.
func (sh *shell) alongPath(name string) string {
	if strings.Contains(name, "/") || sh.p.Machine.Interactive {
		return name
	}
	for dir := range strings.SplitSeq(sh.get("PATH"), ":") {
		if info, err := sh.p.Stat(path.Join(dir, name)); err == nil && info.Mode.IsRegular() {
			return path.Join(dir, name)
		}
	}
	return sh.wording("", "", name)
}

func (sh *shell) exec(args []string) int {
	args = args[1:]
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		sh.keepStreams = true
		return 0
	}
	sh.start(args, true)
	if !sh.replaced {
		sh.abort(sh.status)
	}
	return sh.status
}
