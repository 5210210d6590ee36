package programs

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// wording picks a message by whose program this is.
func wording(p *proc.Process, busybox, gnu string) string {
	if p.Machine.Flavor == proc.GNU {
		return gnu
	}
	return busybox
}

// cannot reports that something could not be done to a file, as in "rm: can't remove 'x': Is a directory".
func cannot(p *proc.Process, verb, name string, err error) int {
	return p.Failf("%s %s '%s': %s", wording(p, "can't", "cannot"), verb, name, files.Reason(err))
}

func failOn(p *proc.Process, name string, err error) int {
	return p.Failf("%s: %s", name, files.Reason(err))
}

// eachOperand returns 1 if do fails for any of the names, or if there are none.
func eachOperand(p *proc.Process, names []string, do func(name string) int) (status int) {
	if len(names) == 0 {
		return p.Failf("missing operand")
	}
	for _, name := range names {
		status = cmp.Or(do(name), status)
	}
	return status
}

// eachInput passes on each named file, or the standard input if there are none.
func eachInput(p *proc.Process, names []string, use func(name string, input io.Reader) error) int {
	if len(names) == 0 {
		names = []string{"-"}
	}
	return eachOperand(p, names, func(name string) int {
		input := p.Stdin
		if name != "-" {
			file, err := p.Open(name, os.O_RDONLY)
			switch {
			case err != nil && (p.Name() == "cat" && p.Machine.Flavor == proc.BusyBox || p.Name() == "tail"):
				return cannot(p, "open", name, err)
			case err != nil:
				return failOn(p, name, err)
			}
			defer file.Close() //nolint:errcheck // it is only read
			input = file
		}
		if err := use(name, input); err != nil {
			return failOn(p, wording(p, "read error", name), err)
		}
		return 0
	})
}

// eachLine passes on lines, with their line breaks, until use returns false. A line is bounded by memory.
func eachLine(p *proc.Process, input io.Reader, use func(line string) bool) error {
	lines := bufio.NewScanner(input)
	lines.Buffer(nil, files.MaxVolumeSize)
	lines.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		length, token, err := bufio.ScanLines(data, atEnd)
		if token != nil {
			token = data[:length]
		}
		return length, token, err
	})
	for lines.Scan() && use(lines.Text()) && p.Spend(1) == nil {
		continue
	}
	if lines.Err() == bufio.ErrTooLong { //nolint:errorlint // the scanner returns it bare
		return p.Exhaust()
	}
	return lines.Err()
}

// mapLines prints what change makes of each line of the inputs.
func mapLines(p *proc.Process, names []string, change func(line string) (result string, keep bool)) int {
	return eachInput(p, names, func(_ string, input io.Reader) error {
		return eachLine(p, input, func(line string) bool {
			if result, keep := change(strings.TrimSuffix(line, "\n")); keep {
				fmt.Fprintln(p.Stdout, result)
			}
			return true
		})
	})
}

// readLines returns all lines of the inputs, without their line breaks.
func readLines(p *proc.Process, names []string) (lines []string, status int) {
	status = eachInput(p, names, func(_ string, input io.Reader) error {
		data, err := p.ReadAll(input)
		for line := range strings.Lines(string(data)) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
		return err
	})
	return lines, status
}

func printLines(p *proc.Process, lines ...string) int {
	if len(lines) > 0 {
		fmt.Fprintln(p.Stdout, strings.Join(lines, "\n"))
	}
	return 0
}
