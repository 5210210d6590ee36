package programs

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"hash"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

var cat = withOptions("n,number u", func(p *proc.Process, o options, names []string) int {
	if number := 0; o.has("n") {
		return mapLines(p, names, func(line string) (string, bool) {
			number++
			return fmt.Sprintf("%6d\t%s", number, line), true
		})
	}
	return eachInput(p, names, func(_ string, input io.Reader) error { return pour(p.Stdout, input) })
})

// pour is io.Copy with a buffer that suits the small files of a lab.
func pour(to io.Writer, from io.Reader) error {
	_, err := io.CopyBuffer(to, from, make([]byte, 8<<10))
	return err
}

func tac(p *proc.Process) int {
	lines, status := readLines(p, p.Args[1:])
	slices.Reverse(lines)
	return status + printLines(p, lines...)
}

func rev(p *proc.Process) int {
	return mapLines(p, p.Args[1:], func(line string) (string, bool) {
		letters := []rune(line)
		slices.Reverse(letters)
		return string(letters), true
	})
}

func writeFlags(appending bool) int {
	if appending {
		return os.O_WRONLY | os.O_CREATE | os.O_APPEND
	}
	return os.O_WRONLY | os.O_CREATE | os.O_TRUNC
}

var tee = withOptions("a,append i", func(p *proc.Process, o options, names []string) (status int) {
	outputs := []io.Writer{p.Stdout}
	for _, name := range names {
		file, err := p.Open(name, writeFlags(o.has("a")))
		if err != nil {
			status = failOn(p, name, err)
			continue
		}
		p.AtExit(func() { _ = file.Close() })
		outputs = append(outputs, file)
	}
	if err := pour(io.MultiWriter(outputs...), p.Stdin); err != nil {
		return failOn(p, "write error", err)
	}
	return status
})

var base64Program = withOptions("d,decode,D w,wrap=", func(p *proc.Process, o options, names []string) int {
	width, given := parseSize(o.get("w"))
	if !given {
		width = 76
	}
	valid := true
	status := eachInput(p, names, func(_ string, input io.Reader) error {
		data, err := p.ReadAll(input)
		if o.has("d") {
			decoded, decodeErr := base64.StdEncoding.AppendDecode(nil, bytes.TrimSpace(data))
			_, _ = p.Stdout.Write(decoded)
			valid = decodeErr == nil
			return err
		}
		encoded := base64.StdEncoding.AppendEncode(nil, data)
		if width <= 0 {
			_, _ = p.Stdout.Write(encoded)
			return err
		}
		for line := range slices.Chunk(encoded, int(width)) {
			fmt.Fprintf(p.Stdout, "%s\n", line)
		}
		return err
	})
	if !valid {
		return p.Failf("%s", wording(p, "truncated input", "invalid input"))
	}
	return status
})

func checksum(newHash func() hash.Hash) proc.Program {
	return withOptions("", func(p *proc.Process, _ options, names []string) int {
		return eachInput(p, names, func(name string, input io.Reader) error {
			sum := newHash()
			err := pour(sum, input)
			fmt.Fprintf(p.Stdout, "%x  %s\n", sum.Sum(nil), name)
			return err
		})
	})
}

var compare = withOptions("s", func(p *proc.Process, o options, names []string) int {
	var contents [][]byte
	if eachInput(p, names, func(_ string, input io.Reader) error {
		data, err := p.ReadAll(input)
		contents = append(contents, data)
		return err
	}) != 0 || len(contents) != 2 {
		return 2
	}
	if bytes.Equal(contents[0], contents[1]) {
		return 0
	}
	if !o.has("s") {
		fmt.Fprintln(p.Stdout, names[0], names[1], "differ")
	}
	return 1
})

func dd(p *proc.Process) int {
	operands := map[string]string{"if": "/dev/stdin", "of": "/dev/stdout", "bs": "512"}
	for _, arg := range p.Args[1:] {
		name, value, _ := strings.Cut(arg, "=")
		if operands[name] = value; !slices.Contains([]string{"if", "of", "bs", "count", "status", "conv", "oflag"}, name) {
			return p.Failf("starkube does not simulate the operand %s", name)
		}
	}
	size, ok := parseSize(operands["bs"])
	if !ok || size <= 0 {
		return p.Failf("invalid number '%s'", operands["bs"])
	}
	if p.Hold(0, size) != nil {
		return 1
	}
	from, err := p.Open(operands["if"], os.O_RDONLY)
	if err != nil {
		return cannot(p, "open", operands["if"], err)
	}
	defer from.Close() //nolint:errcheck // it is only read
	to, err := p.Open(operands["of"], writeFlags(false))
	if err != nil {
		return cannot(p, "open", operands["of"], err)
	}
	defer to.Close() //nolint:errcheck // writes are not buffered
	var input io.Reader = from
	if count, limited := parseSize(operands["count"]); limited {
		input = io.LimitReader(from, count*size)
	}
	copied, err := io.Copy(to, input)
	if err != nil {
		return failOn(p, "error writing '"+operands["of"]+"'", err)
	}
	if operands["status"] != "none" {
		fmt.Fprintf(p.Stderr, "%d+%d records in\n%[1]d+%[2]d records out\n", copied/size, min(copied%size, 1))
	}
	return 0
}
