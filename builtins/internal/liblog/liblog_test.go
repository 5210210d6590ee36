package liblog_test

import (
	"log"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/starkube/starkube/builtins/internal/liblog"
)

func TestOnlyOneGoroutineIsCaptured(t *testing.T) {
	var usual strings.Builder
	defer log.SetOutput(log.Writer())
	log.SetOutput(&usual)
	before := slog.Default()

	var buffer liblog.Buffer
	logged, others, stopped := make(chan bool), make(chan bool), make(chan bool)
	go func() {
		defer close(stopped)
		defer liblog.Capture(buffer.Messages())()
		log.Print("one")
		go func() {
			slog.Warn("two")
			close(logged)
		}()
		<-others
	}()
	<-logged
	log.Print("three")
	slog.Warn("four")
	close(others)
	<-stopped

	if got := buffer.Take(); !slices.Equal(got, []string{"one\n", "two\n"}) {
		t.Errorf("captured %q", got)
	}
	got := usual.String()
	if strings.Count(got, "\n") != 2 || !strings.Contains(got, " three\n") || !strings.Contains(got, " WARN four\n") {
		t.Errorf("passed on %q", got)
	}
	if slog.Default() != before || log.Writer() != &usual {
		t.Error("the loggers were not put back")
	}
}
