package shell

import (
	"io"
	"os"

	"mvdan.cc/sh/v3/syntax"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// capture runs statements in a subshell, and returns their output.
func (sh *shell) capture(stmts []*syntax.Stmt) string {
	reader, writer := proc.NewPipe(sh.p.Machine.Tasks)
	defer reader.Release()
	streams := sh.p.Streams
	streams[1] = writer
	child := sh.fork(streams, func(sub *shell) {
		sub.substitutions++
		if sub.dialect == bash && len(stmts) == 1 && stmts[0].Cmd == nil && len(stmts[0].Redirs) == 1 { // $(<file)
			if sub.redirect(stmts[0].Redirs[0]) {
				_, _ = io.Copy(sub.p.Stdout, sub.p.Stdin)
			}
			return
		}
		if sub.dialect != dash && !sub.options["inherit_errexit"] {
			sub.options["errexit"] = false
		}
		sub.stmts(stmts, true)
	})
	writer.Release()
	if child == nil {
		return ""
	}
	output, _ := io.ReadAll(io.LimitReader(reader.Reader, maxValue+1))
	if len(output) > maxValue {
		sh.outOfMemory()
		return ""
	}
	sh.p.RestOn(reader.Unknown())
	sh.substituted, _ = sh.p.Wait(child)
	return string(output)
}

// substituteProcess is <(...) or >(...) as an argument. It goes through a file, which lasts as long as the shell,
// because a program of the host could not open a simulated pipe.
func (sh *shell) substituteProcess(substitution *syntax.ProcSubst) string {
	content := ""
	if substitution.Op == syntax.CmdIn {
		content = sh.capture(substitution.Stmts)
	}
	name, err := sh.p.TempName("substitution")
	if err == nil {
		err = sh.p.WriteFile(name, []byte(content))
	}
	if err != nil {
		sh.reject("cannot make a file for %v...): %s", substitution.Op, files.Reason(err))
		return ""
	}
	sh.p.AtExit(func() { _ = sh.p.Machine.Files.Remove(name) })
	if substitution.Op != syntax.CmdIn {
		sh.readers = append(sh.readers, func(sub *shell) {
			if sub.open(name, os.O_RDONLY, 0) {
				sub.stmts(substitution.Stmts, true)
			}
		})
	}
	return name
}

// runReaders runs each >(...) that was an argument of the command that has just ended.
func (sh *shell) runReaders() {
	readers := sh.readers
	sh.readers = nil
	for _, reader := range readers {
		if child := sh.fork(sh.p.Streams, reader); child != nil {
			_, _ = sh.p.Wait(child)
		}
	}
}

// pipeTo starts the <(...) or >(...) of a redirection, and returns the shell's end of its pipe. The caller holds it.
func (sh *shell) pipeTo(substitution *syntax.ProcSubst) *proc.Stream {
	streams := sh.p.Streams
	ours, theirs := proc.NewPipe(sh.p.Machine.Tasks)
	if substitution.Op == syntax.CmdIn {
		streams[1] = theirs
	} else {
		ours, theirs = theirs, ours
		streams[0] = theirs
	}
	defer theirs.Release()
	sh.fork(streams, func(sub *shell) { sub.stmts(substitution.Stmts, true) })
	return ours
}
