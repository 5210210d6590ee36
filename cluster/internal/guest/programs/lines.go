package programs

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// fold works on bytes as they come, since its usual input is an endless line of noise.
var fold = withOptions("w,width,#= b", func(p *proc.Process, o options, names []string) int {
	width, err := strconv.Atoi(cmp.Or(o.get("w"), "80"))
	if err != nil || width < 1 {
		return p.Failf("invalid number '%s'", o.get("w"))
	}
	return eachInput(p, names, func(_ string, input io.Reader) error {
		for column, buffer := 0, make([]byte, 8<<10); ; {
			n, err := input.Read(buffer)
			var folded []byte
			for _, b := range buffer[:n] {
				if column++; b == '\n' {
					column = 0
				} else if column > width {
					folded, column = append(folded, '\n'), 1
				}
				folded = append(folded, b)
			}
			if _, _ = p.Stdout.Write(folded); err == io.EOF {
				return nil
			} else if err != nil {
				return err
			}
		}
	})
})

var nl = withOptions("b=", func(p *proc.Process, o options, names []string) int {
	number := 0
	return mapLines(p, names, func(line string) (string, bool) {
		if line == "" && o.get("b") != "a" {
			return "       ", true
		}
		number++
		return fmt.Sprintf("%6d\t%s", number, line), true
	})
})

var shuf = withOptions("n,head-count= i,input-range= e,echo", func(p *proc.Process, o options, operands []string) (status int) {
	lines := operands
	size, item := len(lines), func(i int) string { return lines[i] }
	if o.has("i") {
		var low, high int32
		if _, err := fmt.Sscanf(o.get("i"), "%d-%d", &low, &high); err != nil || low < 0 || high < low {
			return p.Failf("bad range '%s'", o.get("i"))
		}
		size, item = int(high-low)+1, func(i int) string { return strconv.Itoa(int(low) + i) }
	} else if !o.has("e") {
		lines, status = readLines(p, operands)
		size = len(lines)
	}
	count, err := strconv.Atoi(cmp.Or(o.get("n"), strconv.Itoa(size)))
	if err != nil {
		return p.Failf("invalid number '%s'", o.get("n"))
	}
	// The shuffle keeps only the places that it has swapped, so a range costs nothing. They count from 1.
	swapped := map[int]int{}
	for i := 1; i <= min(count, size) && p.Err() == nil; i++ {
		if i > maxShuffled {
			return failOn(p, "input", p.Exhaust())
		}
		pick := i + p.Machine.Random().Below(size-i+1)
		printLines(p, item(cmp.Or(swapped[pick], pick)-1))
		swapped[pick] = cmp.Or(swapped[i], i)
	}
	return status
})

const (
	maxShuffled = 1 << 20
	// maxCompared bounds a comparison whose cost grows with the square of the lines.
	maxCompared = 5000
)

// diff prints the unified format, which is BusyBox's only one, or GNU's normal one.
var diff = withOptions("u,unified q,brief s", func(p *proc.Process, o options, names []string) int {
	if len(names) != 2 {
		return 1 + p.Failf("expected two files")
	}
	a, failedA := readLines(p, names[:1])
	b, failedB := readLines(p, names[1:])
	switch same := slices.Equal(a, b); {
	case failedA+failedB > 0:
		return 2
	case same && o.has("s"):
		return printLines(p, fmt.Sprintf("Files %s and %s are identical", names[0], names[1]))
	case same:
		return 0
	case o.has("q") || len(a)+len(b) > 2*maxCompared:
		printLines(p, fmt.Sprintf("Files %s and %s differ", names[0], names[1]))
	case o.has("u") || p.Machine.Flavor == proc.BusyBox:
		_ = difflib.WriteUnifiedDiff(p.Stdout, difflib.UnifiedDiff{A: marked("", a), B: marked("", b), FromFile: names[0], ToFile: names[1], Context: 3})
	default:
		printNormalDiff(p, a, b)
	}
	return 1
})

func marked(mark string, lines []string) (result []string) {
	for _, line := range lines {
		result = append(result, mark+line+"\n")
	}
	return result
}

func printNormalDiff(p *proc.Process, a, b []string) {
	span := func(from, to int) string {
		if to-from > 1 {
			return fmt.Sprintf("%d,%d", from+1, to)
		}
		return strconv.Itoa(to)
	}
	for _, op := range difflib.NewMatcher(a, b).GetOpCodes() {
		if letter := map[byte]string{'r': "c", 'd': "d", 'i': "a"}[op.Tag]; letter != "" {
			fmt.Fprint(p.Stdout, span(op.I1, op.I2), letter, span(op.J1, op.J2), "\n", strings.Join(marked("< ", a[op.I1:op.I2]), ""),
				map[string]string{"c": "---\n"}[letter], strings.Join(marked("> ", b[op.J1:op.J2]), ""))
		}
	}
}
