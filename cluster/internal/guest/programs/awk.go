package programs

import (
	"io"
	"regexp"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/programs/awk"
	"github.com/starkube/starkube/cluster/internal/guest/shell"
)

var awkProgram = withOptions("+F= v= f=", func(p *proc.Process, o options, operands []string) int {
	source, err := p.ReadFile(o.get("f"))
	if !o.has("f") && len(operands) > 0 {
		source, operands, err = []byte(operands[0]), operands[1:], nil
	}
	if err != nil {
		return 1 + p.Failf("usage: awk [-F SEP] [-v NAME=VALUE] PROGRAM [FILE]...")
	}
	if o.has("F") {
		o["v"] = append(o["v"], "FS="+o.get("F"))
	}
	program, err := awk.New(string(source), awk.Host{
		Stdout: p.Stdout, Stderr: p.Stderr, Env: p.Environ(), Step: func() error { return p.Spend(1) }, Format: shell.Format, Unescape: shell.Unescape,
		Random:  func() float64 { return float64(p.Machine.Random().Below(1<<30)) / (1 << 30) },
		Compile: func(pattern string) (*regexp.Regexp, error) { return regexp.Compile(posixToGo(pattern, true)) },
	})
	if err != nil {
		return 1 + p.Failf("%v", err)
	}
	for _, assignment := range o["v"] {
		name, value, _ := strings.Cut(assignment, "=")
		program.Set(name, shell.Unescape(value))
	}
	status := 0
	if program.Begin() {
		status = eachInput(p, operands, func(name string, input io.Reader) error {
			program.Set("FILENAME", name)
			program.Set("FNR", "0")
			return eachLine(p, input, func(line string) bool { return program.Record(strings.TrimSuffix(line, "\n")) })
		})
	}
	exit, err := program.End()
	if err != nil {
		return 1 + p.Failf("%v", err)
	}
	return max(exit, status)
})
