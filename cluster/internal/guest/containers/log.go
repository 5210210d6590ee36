package containers

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/sim/clock"
)

const (
	// maxLogSize bounds a container's log. The oldest lines go first, as when a real log is rotated.
	maxLogSize = 1 << 20
	// maxLineSize splits a line that never ends.
	maxLineSize = 16 << 10
	// requestTime is how web servers write the time in an access log.
	requestTime = "02/Jan/2006:15:04:05"
)

// Log is what a container has written to its standard output and error.
type Log struct {
	Lines []Line `json:",omitempty"`
	// Dropped counts the lines before the first of Lines.
	Dropped int `json:",omitempty"`
	// Partial is the start of a line whose end has not been written.
	Partial []byte `json:",omitempty"`
	Size    int    `json:",omitempty"`
	// Echoes stand for the probes that are not being run because their answer cannot change.
	Echoes []Echo `json:",omitempty"`

	clock *clock.Clock
}

// Line is one line of a log, with its line break if it had one.
type Line struct {
	Time time.Time
	Text []byte
}

// Echo is output that recurs at a fixed period, differing only in the time that it mentions.
type Echo struct {
	Line
	Next   time.Time
	Period time.Duration
}

func (l *Log) Write(data []byte) (int, error) {
	l.catchUp()
	for piece := range bytes.Lines(data) {
		if l.Partial = append(l.Partial, piece...); bytes.HasSuffix(piece, []byte("\n")) || len(l.Partial) >= maxLineSize {
			l.flush()
		}
	}
	return len(data), nil
}

func (l *Log) flush() {
	if text, found := bytes.CutSuffix(l.Partial, []byte("\r\n")); found { // containerd drops the carriage return
		l.Partial = append(text, '\n')
	}
	if len(l.Partial) > 0 {
		l.add(Line{l.clock.Now(), l.Partial})
		l.Partial = nil
	}
}

func (l *Log) add(line Line) {
	l.Lines = append(l.Lines, line)
	for l.Size += len(line.Text); l.Size > maxLogSize; l.Dropped++ {
		l.Size -= len(l.Lines[0].Text)
		l.Lines = l.Lines[1:]
	}
}

// End is the number of lines written so far.
func (l *Log) End() int {
	l.catchUp()
	return l.Dropped + len(l.Lines)
}

// From returns the lines that are still kept, from a position that End gave. The caller must not change them.
func (l *Log) From(position int) []Line {
	l.catchUp()
	return l.Lines[min(max(position-l.Dropped, 0), len(l.Lines)):]
}

// Repeat makes the lines from a position on recur, until Hush.
func (l *Log) Repeat(position int, period time.Duration) {
	for _, line := range l.From(position) {
		l.Echoes = append(l.Echoes, Echo{line, line.Time.Add(period), period})
	}
}

// Hush ends the repeating.
func (l *Log) Hush() {
	l.catchUp()
	l.Echoes = nil
}

// NextEcho is when a line will next be repeated, or the zero time.
func (l *Log) NextEcho() (next time.Time) {
	for _, echo := range l.Echoes {
		next = clock.Earlier(next, echo.Next)
	}
	return next
}

func (l *Log) catchUp() {
	if len(l.Echoes) == 0 {
		return
	}
	now := l.clock.Now()
	for i := range l.Echoes {
		echo := &l.Echoes[i]
		if wouldBeDropped := now.Sub(echo.Next)/echo.Period - time.Duration(maxLogSize/len(echo.Text)); wouldBeDropped > 0 {
			echo.Next = echo.Next.Add(wouldBeDropped * echo.Period)
		}
	}
	for next := l.NextEcho(); !next.After(now); next = l.NextEcho() {
		echo := &l.Echoes[slices.IndexFunc(l.Echoes, func(e Echo) bool { return e.Next.Equal(next) })]
		l.add(Line{next, []byte(strings.Replace(string(echo.Text), echo.Time.Format(requestTime), next.Format(requestTime), 1))})
		echo.Next = next.Add(echo.Period)
	}
}
