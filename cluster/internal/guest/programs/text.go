package programs

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/shell"
)

var wc = withOptions("l,lines w,words c,bytes m,chars", func(p *proc.Process, o options, names []string) int {
	var totals [3]int
	report := func(counts [3]int, name string) {
		var columns []string
		for i, shown := range []bool{o.has("l"), o.has("w"), o.has("c") || o.has("m")} {
			if shown || len(o) == 0 {
				columns = append(columns, fmt.Sprintf(wording(p, "%9d", "%7d"), counts[i]))
			}
		}
		if len(columns) == 1 && len(names) < 2 {
			columns[0] = strings.TrimSpace(columns[0])
		}
		fmt.Fprintln(p.Stdout, strings.TrimSuffix(strings.Join(append(columns, name), " "), " -"))
	}
	status := eachInput(p, names, func(name string, input io.Reader) error {
		var counts [3]int
		err := eachLine(p, input, func(line string) bool {
			for i, count := range []int{strings.Count(line, "\n"), len(strings.Fields(line)), len(line)} {
				counts[i], totals[i] = counts[i]+count, totals[i]+count
			}
			return true
		})
		report(counts, name)
		return err
	})
	if len(names) > 1 {
		report(totals, "total")
	}
	return status
})

func yes(p *proc.Process) int {
	line := cmp.Or(strings.Join(p.Args[1:], " "), "y") + "\n"
	for block := strings.Repeat(line, 1+1024/len(line)); ; {
		if _, err := io.WriteString(p.Stdout, block); err != nil {
			return 1
		}
	}
}

func seq(p *proc.Process) int {
	args, separator, padded := p.Args[1:], "\n", false
	for ; len(args) > 1 && (args[0] == "-w" || strings.HasPrefix(args[0], "-s")); args = args[1:] {
		if args[0] == "-w" {
			padded = true
		} else if separator = args[0][2:]; separator == "" {
			separator, args = args[1], args[1:]
		}
	}
	if len(args) == 0 || len(args) > 3 {
		return p.Failf("usage: seq [-w] [-s SEP] [FIRST [INC]] LAST")
	}
	bounds, decimals, width := [3]float64{1, 1, 1}, 0, 0
	for i, arg := range args {
		value, err := strconv.ParseFloat(arg, 64)
		if err != nil {
			return p.Failf("invalid number '%s'", arg)
		}
		if _, fraction, _ := strings.Cut(arg, "."); i == len(args)-1 {
			i = 2
		} else {
			decimals = max(decimals, len(fraction))
		}
		if bounds[i] = value; padded {
			width = max(width, len(arg))
		}
	}
	first, step, last, lead := bounds[0], bounds[1], bounds[2], ""
	for i := 0.0; step != 0 && (first+i*step-last)*math.Copysign(1, step) < 1e-9 && p.Err() == nil; i, lead = i+1, separator {
		fmt.Fprintf(p.Stdout, "%s%0*.*f", lead, width, decimals, first+i*step)
	}
	if lead != "" {
		fmt.Fprintln(p.Stdout)
	}
	return 0
}

var leadingNumber = regexp.MustCompile(`^-?\d*\.?\d*`)

var sortLines = withOptions("n,numeric-sort g r,reverse u,unique f k= t= s", func(p *proc.Process, o options, names []string) int {
	lines, status := readLines(p, names)
	field, modifiers := 0, strings.Trim(o.get("k"), "0123456789,.")
	_, _ = fmt.Sscanf(o.get("k"), "%d", &field)
	key := func(line string) string {
		if fields := strings.Fields(line); field > 0 {
			if o.has("t") {
				fields = strings.Split(line, o.get("t"))
			}
			if fields = fields[min(field-1, len(fields)):]; strings.Contains(o.get("k"), ",") {
				fields = fields[:min(1, len(fields))]
			}
			line = strings.Join(fields, " ")
		}
		if o.has("f") {
			return strings.ToUpper(line)
		}
		return line
	}
	byKey := func(a, b string) int {
		if !o.has("n") && !o.has("g") && !strings.Contains(modifiers, "n") {
			return strings.Compare(key(a), key(b))
		}
		x, _ := strconv.ParseFloat(leadingNumber.FindString(strings.TrimSpace(key(a))), 64)
		y, _ := strconv.ParseFloat(leadingNumber.FindString(strings.TrimSpace(key(b))), 64)
		return cmp.Compare(x, y)
	}
	slices.SortFunc(lines, func(a, b string) int { return cmp.Or(byKey(a, b), strings.Compare(a, b)) })
	if o.has("u") {
		lines = slices.CompactFunc(lines, func(a, b string) bool { return byKey(a, b) == 0 })
	}
	if o.has("r") || strings.Contains(modifiers, "r") {
		slices.Reverse(lines)
	}
	return status + printLines(p, lines...)
})

var uniq = withOptions("c,count d,repeated u,unique", func(p *proc.Process, o options, names []string) int {
	lines, status := readLines(p, names)
	for count := 0; len(lines) > 0; lines = lines[count:] {
		if count = slices.IndexFunc(lines, func(line string) bool { return line != lines[0] }); count < 0 {
			count = len(lines)
		}
		switch {
		case o.has("d") && count == 1 || o.has("u") && count > 1:
		case o.has("c"):
			fmt.Fprintf(p.Stdout, "%7d %s\n", count, lines[0])
		default:
			printLines(p, lines[0])
		}
	}
	return status
})

var cut = withOptions("d,delimiter= f,fields= c,characters,b= s", func(p *proc.Process, o options, names []string) int {
	var ranges [][2]int
	for part := range strings.SplitSeq(o.get("f")+o.get("c"), ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(cmp.Or(from, "1"))
		last, lastErr := strconv.Atoi(cmp.Or(to, "999999999"))
		if part == "" || firstErr != nil || lastErr != nil {
			return p.Failf("expected a list of bytes, characters, or fields")
		}
		ranges = append(ranges, [2]int{first, last})
	}
	delimiter := ""
	if o.has("f") {
		delimiter = cmp.Or(o.get("d"), "\t")
	}
	return mapLines(p, names, func(line string) (string, bool) {
		if !strings.Contains(line, delimiter) {
			return line, !o.has("s")
		}
		var kept []string
		for i, field := range strings.Split(line, delimiter) {
			if slices.ContainsFunc(ranges, func(r [2]int) bool { return r[0] <= i+1 && i+1 <= r[1] }) {
				kept = append(kept, field)
			}
		}
		return strings.Join(kept, delimiter), true
	})
})

var paste = withOptions("s d=", func(p *proc.Process, o options, names []string) int {
	if !o.has("s") {
		return p.Failf("starkube simulates only paste -s")
	}
	lines, status := readLines(p, names)
	return status + printLines(p, strings.Join(lines, cmp.Or(shell.Unescape(o.get("d")), "\t")))
})

func envsubst(p *proc.Process) int {
	data, err := p.ReadAll(p.Stdin)
	reference := regexp.MustCompile(`\$(\{[A-Za-z_]\w*\}|[A-Za-z_]\w*)`)
	_, _ = io.WriteString(p.Stdout, reference.ReplaceAllStringFunc(string(data), func(whole string) string {
		if len(p.Args) > 1 && !strings.Contains(p.Args[1], strings.Trim(whole, "${}")) {
			return whole
		}
		return os.Expand(whole, p.Getenv)
	}))
	if err != nil {
		return failOn(p, "read error", err)
	}
	return 0
}

// expr knows one operator at a time, which is how scripts count with it.
func expr(p *proc.Process) int {
	if len(p.Args) != 4 {
		return 1 + p.Failf("starkube simulates only expr A OPERATOR B")
	}
	a, errA := strconv.Atoi(p.Args[1])
	b, errB := strconv.Atoi(p.Args[3])
	results := map[string]int{"+": a + b, "-": a - b, "*": a * b}
	if b != 0 {
		results["/"], results["%"] = a/b, a%b
	}
	for operator, holds := range map[string]bool{"=": a == b, "!=": a != b, "<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b} {
		results[operator] = map[bool]int{true: 1}[holds]
	}
	result, known := results[p.Args[2]]
	if errA != nil || errB != nil || !known {
		return 1 + p.Failf("non-numeric argument, unknown operator or division by zero")
	}
	if fmt.Fprintln(p.Stdout, result); result == 0 {
		return 1
	}
	return 0
}
