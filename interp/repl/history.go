package repl

import (
	"fmt"
	"io"
	"os"
	"strings"
)

const historyLimit = 5000

// history is the name of a file of typed lines, or is empty. readline's own file would be readable by everyone, and
// what people type includes Secrets.
type history string

func (h history) open() (*os.File, error) {
	return os.OpenFile(string(h), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
}

// load returns the latest lines, and drops the others from a file that has grown to twice the limit.
func (h history) load() ([]string, error) {
	if h == "" {
		return nil, nil
	}
	file, err := h.open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(file)
	lines := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
	latest := lines[max(0, len(lines)-historyLimit):]
	if err == nil && len(lines) > 2*historyLimit {
		err = os.WriteFile(string(h), []byte(strings.Join(latest, "\n")+"\n"), 0o600)
	}
	return latest, err
}

// add writes at once, so that neither a crash nor a second REPL loses the line.
func (h history) add(line string) {
	if h == "" || strings.TrimSpace(line) == "" {
		return
	}
	if file, err := h.open(); err == nil {
		fmt.Fprintln(file, line)
		_ = file.Close()
	}
}
