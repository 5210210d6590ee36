package programs

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/shell"
)

var tr = withOptions("+d,delete s,squeeze-repeats c,C", func(p *proc.Process, o options, operands []string) int {
	if len(operands) == 0 || len(operands) == 1 && len(o) == 0 {
		return p.Failf("missing operand")
	}
	from, to := byteSet(operands[0], o.has("c")), []byte(nil)
	squeezed := from
	if len(operands) > 1 {
		to = byteSet(operands[1], false)
		squeezed = to
	}
	last := -1
	for buffer := make([]byte, 4<<10); ; {
		n, err := p.Stdin.Read(buffer)
		kept := buffer[:0]
		for _, b := range buffer[:n] {
			i := bytes.LastIndexByte(from, b)
			if i >= 0 && len(to) > 0 && !o.has("d") {
				b = to[min(i, len(to)-1)]
			}
			if (i < 0 || !o.has("d")) && (int(b) != last || !o.has("s") || bytes.IndexByte(squeezed, b) < 0) {
				kept, last = append(kept, b), int(b)
			}
		}
		if _, writeErr := p.Stdout.Write(kept); err != nil || writeErr != nil {
			return 0
		}
	}
})

// byteSet spells out ranges and classes.
func byteSet(text string, complement bool) (set []byte) {
	for text = shell.Unescape(text); text != ""; {
		name, _, isClass := strings.Cut(text, ":]")
		class, err := regexp.Compile("[" + name + ":]]")
		switch {
		case isClass && strings.HasPrefix(text, "[:") && err == nil:
			set, text = append(set, bytesWhere(func(b byte) bool { return b < 128 && class.Match([]byte{b}) })...), text[len(name)+2:]
		case len(text) >= 3 && text[1] == '-':
			set, text = append(set, bytesWhere(func(b byte) bool { return text[0] <= b && b <= text[2] })...), text[3:]
		default:
			set, text = append(set, text[0]), text[1:]
		}
	}
	if complement {
		return bytesWhere(func(b byte) bool { return bytes.IndexByte(set, b) < 0 })
	}
	return set
}

func bytesWhere(holds func(byte) bool) (set []byte) {
	for b := range 256 {
		if holds(byte(b)) {
			set = append(set, byte(b))
		}
	}
	return set
}
