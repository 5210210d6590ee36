package shell

import (
	"io"
	"strings"

	"github.com/starkube/starkube/cluster/internal/files"
	"github.com/starkube/starkube/cluster/internal/proc"
)

// Main is sh, ash, dash and bash.
func Main(p *proc.Process) int {
	d := ash
	switch {
	case p.Name() == "bash" || p.Machine.Interactive:
		d = bash
	case p.Machine.Flavor == proc.GNU:
		d = dash
	}
	sh := newState(d, p.Command, p.Machine.Clock.Now()).on(p)
	sh.params = nil
	args, ok := sh.setOptions(p.Args[1:])
	switch {
	case !ok:
		return 2
	case sh.options["c"] && len(args) == 0:
		return sh.complain(2, "-c requires an argument")
	case sh.options["c"]:
		if len(args) > 1 {
			sh.name, sh.params = args[1], args[2:]
		}
		sh.source(args[0], true)
	case len(args) > 0 && !sh.options["s"]:
		script, err := p.ReadFile(args[0])
		if err != nil {
			return sh.complain(map[dialect]int{ash: 2, dash: 2, bash: 127}[d], sh.wording("can't open '%s': %s", "cannot open %s: %s", "%s: %s"), args[0], files.Reason(err))
		}
		sh.name, sh.params = args[0], args[1:]
		sh.source(sh.withLineEnds(string(script)), false)
	default:
		sh.params, sh.prompting = args, sh.options["i"] || p.Streams[0].IsTerminal()
		sh.readCommands()
	}
	return sh.finish()
}

func (sh *shell) wording(forAsh, forDash, forBash string) string {
	return [...]string{forAsh, forDash, forBash}[sh.dialect]
}

// withLineEnds lets the user's own shell read a script whose lines all end in CR, which would otherwise be one comment.
func (sh *shell) withLineEnds(script string) string {
	if !sh.p.Machine.Interactive || strings.Contains(script, "\n") {
		return script
	}
	return strings.ReplaceAll(script, "\r", "\n")
}

// readLine reads a byte at a time, so that what follows the line is left for the next program.
func (sh *shell) readLine(end byte) (line string, complete bool) {
	var text strings.Builder
	for one := make([]byte, 1); text.Len() < maxValue; {
		if _, err := io.ReadFull(sh.p.Stdin, one); err != nil {
			return text.String(), false
		}
		if one[0] == end {
			break
		}
		text.WriteByte(one[0])
	}
	return text.String(), true
}
