package shell

import (
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/internal/prompt"
)

// readCommands runs each command of the input as soon as it is whole.
func (sh *shell) readCommands() {
	if sh.prompting {
		sh.p.Handle(proc.SIGTERM, func() {})
		sh.p.Handle(proc.SIGINT, func() { sh.pending = append(sh.pending, proc.SIGINT) })
	}
	if keyboard := sh.p.Keyboard(); keyboard != nil {
		defer keyboard.OnInterrupt(func() bool {
			sh.p.Interrupt()
			return true
		})()
	}
	for source := ""; sh.flow != exiting && sh.p.Err() == nil && !sh.replaced; {
		sh.flow = onward
		line, err := sh.nextLine(source != "")
		sh.pending = nil
		if errors.Is(err, prompt.ErrDiscarded) {
			source, sh.status = "", 128+int(proc.SIGINT)
			continue
		}
		if len(source) > maxValue {
			sh.fatal(2, "out of memory")
		}
		source += line + "\n"
		if err != nil || !Unfinished(source) {
			sh.source(source, false)
			sh.linesBefore += uint(strings.Count(source, "\n"))
			source = ""
		}
		if err != nil {
			return
		}
	}
}

// nextLine prompts for a line, if the shell is interactive. With io.EOF it returns what stood after the last line end.
func (sh *shell) nextLine(continued bool) (line string, err error) {
	asked := prompt.Prompt{Text: sh.prompt(continued), Complete: func(text string) (string, []string) {
		return prompt.CompleteWord(text, sh.complete(text))
	}}
	if keyboard := sh.p.Keyboard(); keyboard != nil {
		for done := false; !done; {
			line, done, err = keyboard.TryEdit(asked)
		}
		return line, err
	}
	if stdin := sh.p.Streams[0]; sh.prompting && stdin != nil {
		_, _ = io.WriteString(sh.p.Stderr, asked.Text)
		stdin.Prompt = &asked
		defer func() { stdin.Prompt = nil }()
	}
	line, complete := sh.readLine('\n')
	if sh.p.Machine.Interactive {
		line = strings.TrimPrefix(line, "\ufeff")
	}
	switch {
	case !complete:
		return sh.scriptText(line), io.EOF
	case sh.prompting && strings.ContainsRune(line, proc.InterruptKey):
		return "", prompt.ErrDiscarded
	}
	return line, nil
}

func (sh *shell) prompt(continued bool) string {
	if !sh.prompting {
		return ""
	}
	sign, dir := "$", sh.dir
	if sh.p.Machine.User.UID == 0 {
		sign = "#"
	}
	if home := sh.get("HOME"); home != "/" && home == dir {
		dir = "~"
	}
	switch {
	case continued:
		return "> "
	case sh.p.Machine.Interactive: // PS1 would be the host's own
		return "starkube:" + path.Base(dir) + "$ "
	case sh.get("PS1") != "":
		return sh.get("PS1")
	case sh.dialect == bash:
		return fmt.Sprintf("%s@%s:%s%s ", sh.p.UserName(sh.p.Machine.User.UID, "I have no name!"), sh.p.Machine.Hostname, dir, sign)
	case sh.dialect == ash:
		return dir + " " + sign + " "
	}
	return sign + " "
}
