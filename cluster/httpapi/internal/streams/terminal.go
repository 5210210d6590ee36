package streams

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// A client with a TTY puts its own terminal in raw mode, and leaves the work of a terminal to the other end.

// screen returns the carriage at each new line.
type screen struct{ io.Writer }

func (s screen) Write(data []byte) (int, error) {
	_, err := s.Writer.Write(bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")))
	return len(data), err
}

// keyboard echoes keys, and delivers a line at a time. Ctrl-C is delivered at once.
type keyboard struct {
	keys  *bufio.Reader
	echo  io.Writer
	ready []byte
}

const (
	interruptKey, endKey, backspaceKey, killKey, escapeKey, deleteKey = 3, 4, 8, 21, 27, 127
	maxLine                                                           = 4096
)

func (k *keyboard) Read(buffer []byte) (n int, err error) {
	if len(k.ready) == 0 {
		k.ready, err = k.readLine()
	}
	n = copy(buffer, k.ready)
	k.ready = k.ready[n:]
	return n, err
}

func (k *keyboard) readLine() ([]byte, error) {
	var line []rune
	erase := func(count int) {
		for _, r := range line[len(line)-count:] {
			io.WriteString(k.echo, strings.Repeat("\b \b", columnsOf(r)))
		}
		line = line[:len(line)-count]
	}
	for {
		key, _, err := k.keys.ReadRune()
		switch {
		case err != nil:
			return nil, err
		case key == '\r' || key == '\n':
			io.WriteString(k.echo, "\n")
			return []byte(string(line) + "\n"), nil
		case key == interruptKey:
			io.WriteString(k.echo, "^C\n")
			return []byte{interruptKey}, nil
		case key == endKey && len(line) == 0:
			return nil, io.EOF
		case key == backspaceKey || key == deleteKey:
			erase(min(len(line), 1))
		case key == killKey:
			erase(len(line))
		case key == escapeKey:
			k.skipSequence()
		case (key == '\t' || !unicode.IsControl(key)) && len(line) < maxLine:
			line = append(line, key)
			io.WriteString(k.echo, string(key))
		}
	}
}

// skipSequence drops the rest of an arrow key or the like, which arrives together with its escape.
func (k *keyboard) skipSequence() {
	for first := true; k.keys.Buffered() > 0; first = false {
		if key, _ := k.keys.ReadByte(); !first && key >= '@' {
			return
		}
	}
}

func columnsOf(r rune) int {
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}
