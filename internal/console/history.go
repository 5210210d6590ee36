package console

import (
	"fmt"
	"io"
	"os"
	"strings"
)

const historyLimit = 5000

// history holds typed lines, and keeps them in a file if it has one. readline's own file would be readable by
// everyone, and what people type includes Secrets.
type history struct {
	file  string
	lines []string
}

func openHistory(file string, warnings io.Writer) *history {
	h := &history{file: file}
	if file == "" {
		return h
	}
	if err := h.load(); err != nil {
		h.file = ""
		fmt.Fprintln(warnings, "History will not be saved:", err)
	}
	return h
}

func (h *history) open() (*os.File, error) {
	return os.OpenFile(h.file, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
}

// load reads the latest lines, and drops the others from a file that has grown to twice the limit.
func (h *history) load() error {
	file, err := h.open()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(file)
	lines := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
	h.lines = lines[max(0, len(lines)-historyLimit):]
	if err == nil && len(lines) > 2*historyLimit {
		err = os.WriteFile(h.file, []byte(strings.Join(h.lines, "\n")+"\n"), 0o600)
	}
	return err
}

// add writes at once, so that neither a crash nor a second REPL loses the line.
func (h *history) add(line string) {
	if strings.TrimSpace(line) == "" {
		return
	}
	h.lines = append(h.lines, line)
	if h.file == "" {
		return
	}
	if file, err := h.open(); err == nil {
		fmt.Fprintln(file, line)
		_ = file.Close()
	}
}
