package shell

import (
	"io"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/internal/scripttext"
)

// Main is sh, ash, dash and bash.
func Main(p *proc.Process) int {
	d := ash
	switch {
	case p.Name() == "bash" || p.Machine.Interactive || p.Machine.Assumed:
		d = bash
	case p.Machine.Flavor == proc.GNU:
		d = dash
	}
	sh := newState(d, p.Command, p.Machine.Clock.Now()).on(p)
	sh.params, sh.unknownParams = nil, p.Unknown
	args, ok := sh.setOptions(p.Args[1:])
	switch {
	case !ok:
		return sh.status
	case sh.options["c"] && len(args) == 0:
		return sh.mutter(2, "%s: %s", sh.name, sh.wording("-c requires an argument", "0: -c requires an argument", "-c: option requires an argument"))
	case sh.options["c"]:
		if len(args) > 1 {
			sh.name, sh.params = args[1], args[2:]
		}
		sh.source(args[0], true)
	case len(args) > 0 && !sh.options["s"]:
		script, err := p.ReadFile(args[0])
		if err != nil && p.MissingFile != "" && p.Machine.Assumed {
			// The image is taken to have the script, like any other program.
			sh.start(args, true)
			return sh.status
		}
		if err != nil {
			return sh.cannotRead(args[0], err)
		}
		sh.fromFile = true
		sh.name, sh.params = args[0], args[1:]
		sh.source(sh.scriptText(string(script)), false)
	default:
		sh.params, sh.prompting = args, sh.options["i"] || p.Streams[0].IsTerminal()
		sh.readCommands()
	}
	return sh.finish()
}

// scriptText is how the shell reads a script's file. Only the user's own shell makes up for how it was saved.
func (sh *shell) scriptText(saved string) string {
	if sh.p.Machine.Interactive {
		return scripttext.Decode(saved)
	}
	return saved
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
