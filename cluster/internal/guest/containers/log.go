package containers

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/sim/clock"
)

const (
	// maxLogSize bounds a container's log. The oldest lines go first, as when a real log is rotated.
	maxLogSize = 1 << 20
	// maxLogEntries bounds the memory of a log of very short lines, each from a moment of its own.
	maxLogEntries = 1 << 16
	// maxLineSize splits a line that never ends.
	maxLineSize = 16 << 10
	// requestTime is how web servers write the time in an access log.
	requestTime = "02/Jan/2006:15:04:05"
)

// Log is what a container has written to its standard output and error.
type Log struct {
	Entries []entry `json:"Lines,omitempty"`
	// Joined is the sum of the entries' Joined.
	Joined int `json:",omitempty"`
	// Dropped counts the lines before the first entry.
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

// entry holds lines that were written at one moment. Apart, a short line would take many times its length.
type entry struct {
	Line
	// Joined counts the lines after the first.
	Joined int `json:",omitempty"`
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
		if len(l.Partial) == 0 && endsLine(piece) && !bytes.HasSuffix(piece, []byte("\r\n")) {
			l.add(l.clock.Now(), piece)
			continue
		}
		l.Partial = append(l.Partial, piece...)
		if endsLine(piece) || len(l.Partial) >= maxLineSize {
			l.flush()
		}
	}
	if len(l.Partial) == 0 {
		l.Partial = nil
	}
	return len(data), nil
}

func endsLine(text []byte) bool { return len(text) > 0 && text[len(text)-1] == '\n' }

func (l *Log) flush() {
	if text, found := bytes.CutSuffix(l.Partial, []byte("\r\n")); found { // containerd drops the carriage return
		l.Partial = append(text, '\n')
	}
	if len(l.Partial) > 0 {
		l.add(l.clock.Now(), l.Partial)
		l.Partial = l.Partial[:0]
	}
}

// add keeps a copy of one line.
func (l *Log) add(at time.Time, text []byte) {
	if last := len(l.Entries) - 1; last >= 0 && l.Entries[last].takes(at) {
		l.Entries[last].Text = append(l.Entries[last].Text, text...)
		l.Entries[last].Joined++
		l.Joined++
	} else {
		l.Entries = append(l.Entries, entry{Line: Line{Time: at, Text: bytes.Clone(text)}})
	}
	l.Size += len(text)
	for l.Size > maxLogSize || len(l.Entries) > maxLogEntries {
		l.dropLine()
	}
}

func (e *entry) takes(at time.Time) bool {
	return len(e.Text) < maxLineSize && endsLine(e.Text) && e.Time.Equal(at)
}

func (l *Log) dropLine() {
	first := &l.Entries[0]
	l.Dropped++
	if first.Joined == 0 {
		l.Size -= len(first.Text)
		*first = entry{}
		l.Entries = l.Entries[1:]
		return
	}
	length := bytes.IndexByte(first.Text, '\n') + 1
	l.Size -= length
	first.Text = first.Text[length:]
	first.Joined--
	l.Joined--
}

// End is the number of lines written so far.
func (l *Log) End() int {
	l.catchUp()
	return l.Dropped + len(l.Entries) + l.Joined
}

// From yields the lines that are still kept, from a position that End gave. The caller must not change them.
func (l *Log) From(position int) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		at := l.End()
		first := len(l.Entries)
		for first > 0 && at > position {
			first--
			at -= 1 + l.Entries[first].Joined
		}
		for _, e := range l.Entries[first:] {
			for text := range bytes.Lines(e.Text) {
				if at >= position && !yield(Line{Time: e.Time, Text: text}) {
					return
				}
				at++
			}
		}
	}
}

// Repeat makes the lines from a position on recur, until Hush.
func (l *Log) Repeat(position int, period time.Duration) {
	for line := range l.From(position) {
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
		l.add(next, []byte(strings.Replace(string(echo.Text), echo.Time.Format(requestTime), next.Format(requestTime), 1)))
		echo.Next = next.Add(echo.Period)
	}
}
