// Package liblog takes what Helm and kustomize write to the process's default loggers, where it would carry the host's
// time and pass the shell's redirections.
//
// The libraries offer no other way than to replace those loggers. They are replaced only while a capture lasts, and
// pass on whatever the process's other goroutines log.
package liblog

import (
	"context"
	"io"
	"log"
	"log/slog"
	"regexp"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/starkube/starkube/builtins/internal/override"
)

var (
	// captures maps the number of a goroutine to its slog.Handler.
	captures sync.Map
	loggers  = override.Override{Install: replaceLoggers}
)

// Capture sends to a handler what this goroutine and its children log, until stop is called. The handler must not block.
func Capture(handler slog.Handler) (stop func()) {
	id := goroutines()[0]
	captures.Store(id, handler)
	release := loggers.Hold()
	return func() {
		captures.Delete(id)
		release()
	}
}

func replaceLoggers() (restore func()) {
	logger, writer, flags := slog.Default(), log.Writer(), log.Flags()
	set := func(logger *slog.Logger, writer io.Writer) {
		slog.SetDefault(logger) // this changes the other two
		log.SetOutput(writer)
		log.SetFlags(flags)
	}
	set(slog.New(recordRouter{logger.Handler()}), lineRouter{writer})
	return func() { set(logger, writer) }
}

var (
	goroutineNumber = regexp.MustCompile(`goroutine (\d+)`)
	timestamp       = regexp.MustCompile(`^\d{4}/\d\d/\d\d [\d:.]+ `)
)

// goroutines returns the number of this goroutine, and that of its parent if it has one.
func goroutines() (ids []string) {
	for _, match := range goroutineNumber.FindAllSubmatch(debug.Stack(), -1) {
		ids = append(ids, string(match[1]))
	}
	return ids
}

func captured() slog.Handler {
	for _, id := range goroutines() {
		if handler, found := captures.Load(id); found {
			return handler.(slog.Handler)
		}
	}
	return nil
}

// recordRouter stands in front of the usual handler of slog.
type recordRouter struct{ slog.Handler }

func (r recordRouter) Handle(ctx context.Context, record slog.Record) error {
	handler := captured()
	if handler == nil {
		return r.Handler.Handle(ctx, record)
	}
	if !handler.Enabled(ctx, record.Level) {
		return nil
	}
	return handler.Handle(ctx, record)
}

// lineRouter stands in front of the usual writer of log.
type lineRouter struct{ usual io.Writer }

func (l lineRouter) Write(line []byte) (int, error) {
	handler := captured()
	if handler == nil {
		return l.usual.Write(line)
	}
	message := strings.TrimSuffix(timestamp.ReplaceAllString(string(line), ""), "\n")
	return len(line), handler.Handle(context.Background(), slog.NewRecord(time.Time{}, slog.LevelInfo, message, 0))
}

// Buffer keeps log lines until they can be written. It is safe for concurrent use.
type Buffer struct {
	lock  sync.Mutex
	lines []string
}

func (b *Buffer) Write(line []byte) (int, error) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.lines = append(b.lines, string(line))
	return len(line), nil
}

// Take empties the buffer.
func (b *Buffer) Take() []string {
	b.lock.Lock()
	defer b.lock.Unlock()
	lines := b.lines
	b.lines = nil
	return lines
}

// Messages returns a handler that puts bare messages in the buffer.
func (b *Buffer) Messages() slog.Handler { return messages{slog.NewTextHandler(b, nil), b} }

type messages struct {
	slog.Handler
	buffer *Buffer
}

func (m messages) Handle(_ context.Context, record slog.Record) error {
	_, err := io.WriteString(m.buffer, record.Message+"\n")
	return err
}
