package programs

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// longestSleep is taken for forever, and keeps the arithmetic of durations from overflowing.
const longestSleep = 100 * 365 * 24 * time.Hour

// parseSeconds reads a number of seconds, or with a suffix of minutes, hours or days.
func parseSeconds(text string) (time.Duration, bool) {
	number := strings.TrimRight(text, "smhd")
	unit, known := map[string]float64{"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}[text[len(number):]]
	value, err := strconv.ParseFloat(number, 64)
	return time.Duration(min(value*unit, longestSleep.Seconds()) * float64(time.Second)), known && err == nil && value >= 0
}

func sleep(p *proc.Process) int {
	var total time.Duration
	status := eachOperand(p, p.Args[1:], func(arg string) int {
		d, ok := parseSeconds(arg)
		if !ok {
			return p.Failf(wording(p, "invalid number '%s'", "invalid time interval '%s'"), arg)
		}
		total = min(total+d, longestSleep)
		return 0
	})
	switch {
	case status != 0:
		return status
	case p.Name() == "usleep":
		total /= 1_000_000
	case total == longestSleep:
		return p.Idle(time.Time{}, 0)
	case total >= time.Hour && p.Machine.LongSleep != nil:
		if err := p.Machine.LongSleep(p, total); err != nil {
			return p.Failf("%v", err)
		}
		return 0
	}
	if total < time.Second {
		_ = p.Sleep(total)
		return 0
	}
	return p.Idle(p.Machine.Clock.Now().Add(total), 0)
}

var dateField = regexp.MustCompile(`%-?\d?.`)

var date = withOptions("u,utc R I,iso-8601 d,date= s,set=", func(p *proc.Process, o options, operands []string) int {
	now, format := p.Machine.Now(), "%a %b %e %T UTC %Y"
	if seconds, err := strconv.ParseInt(strings.TrimPrefix(o.get("d"), "@"), 10, 64); err == nil {
		now = time.Unix(seconds, 0).UTC()
	} else if o.has("d") {
		return p.Failf("starkube simulates -d only with @SECONDS")
	}
	switch {
	case len(operands) > 0 && strings.HasPrefix(operands[0], "+"):
		format = operands[0][1:]
	case (len(operands) > 0 || o.has("s")) && p.Machine.User.Can(files.CapSysTime):
		return p.Failf("starkube does not simulate setting the clock")
	case len(operands) > 0 || o.has("s"):
		return p.Failf("can't set date: Operation not permitted")
	case o.has("R"):
		format = "%a, %d %b %Y %T %z"
	case o.has("I"):
		format = "%F"
	}
	return printLines(p, strftime(now, format))
})

// dateProgram takes -Iseconds out first, since no other option has a value that may be left out.
func dateProgram(p *proc.Process) int {
	args := append([]string{}, p.Args...)
	for i, arg := range args {
		if strings.HasPrefix(arg, "-Is") || strings.HasPrefix(arg, "--iso-8601=s") {
			args[i] = "+%FT%T+00:00"
		}
	}
	return p.Exec(date, args)
}

func strftime(t time.Time, format string) string {
	layouts := map[byte]string{
		'a': "Mon", 'A': "Monday", 'b': "Jan", 'h': "Jan", 'B': "January", 'c': time.ANSIC, 'd': "02", 'D': "01/02/06", 'e': "_2", 'F': time.DateOnly,
		'H': "15", 'I': "03", 'j': "002", 'm': "01", 'M': "04", 'p': "PM", 'R': "15:04", 'S': "05", 'T': time.TimeOnly, 'X': time.TimeOnly,
		'y': "06", 'Y': "2006", 'z': "-0700", 'Z': "MST", 'n': "\n", 't': "\t", '%': "%",
	}
	return dateField.ReplaceAllStringFunc(format, func(field string) string {
		switch letter := field[len(field)-1]; letter {
		case 's':
			return strconv.FormatInt(t.Unix(), 10)
		case 'N':
			digits, _ := strconv.Atoi(field[1 : len(field)-1])
			return fmt.Sprintf("%09d", t.Nanosecond())[:cmp.Or(max(digits, 0), 9)]
		case 'w':
			return strconv.Itoa(int(t.Weekday()))
		default:
			return cmp.Or(t.Format(layouts[letter]), field)
		}
	})
}

var timeout = withOptions("+s,signal= k,kill-after= foreground preserve-status", func(p *proc.Process, o options, operands []string) int {
	signal, known := proc.ParseSignal(cmp.Or(o.get("s"), "TERM"))
	limit, valid := parseSeconds(append(operands, "")[0])
	if len(operands) < 2 || !known || !valid {
		p.Failf("usage: timeout [-s SIGNAL] SECONDS PROGRAM [ARG]...")
		return 125
	}
	p.Background = p.Background || limit > 0
	child, status := spawn(p, operands[1:])
	if child == nil {
		return status
	}
	expired := false
	if limit > 0 {
		p.At(p.Deadline(limit), func() {
			expired = true
			child.SignalTree(signal)
		})
	}
	if status, _ = p.Wait(child); expired && p.Machine.Flavor == proc.GNU && !o.has("preserve-status") {
		return 124
	}
	if child.KilledBy != 0 {
		p.DieOf(child.KilledBy)
	}
	return status
})

// maxWatchTurns ends a watch that nobody is there to interrupt.
const maxWatchTurns = 300

var watch = withOptions("+n,interval= t,no-title d,differences g,chgexit x c", func(p *proc.Process, o options, command []string) int {
	interval, ok := parseSeconds(cmp.Or(o.get("n"), "2"))
	if !ok || len(command) == 0 {
		return p.Failf("usage: watch [-n SECONDS] PROGRAM [ARG]...")
	}
	screen, line, previous := p.Streams[1], strings.Join(command, " "), ""
	interval = max(interval, 100*time.Millisecond)
	for turn := 0; turn < maxWatchTurns || screen.IsTerminal(); turn++ {
		output := capture(p, []string{"sh", "-c", line})
		if screen.IsTerminal() {
			fmt.Fprint(p.Stdout, "\x1b[H\x1b[2J")
		}
		if !o.has("t") {
			fmt.Fprintf(p.Stdout, "Every %.1fs: %s    %s\n\n", interval.Seconds(), line, p.Machine.Now().Format(time.ANSIC))
		}
		if fmt.Fprint(p.Stdout, output); o.has("g") && turn > 0 && output != previous || p.SleepWatched(interval) != nil {
			return 0
		}
		previous = output
	}
	return p.Failf("stopped after %d turns, since the output is not a terminal", maxWatchTurns)
})

func capture(p *proc.Process, args []string) string {
	var output strings.Builder
	streams := p.Streams
	into := &proc.Stream{Writer: &output}
	p.Streams[1], p.Streams[2] = into, into
	child, _ := spawn(p, args)
	if p.Streams = streams; child != nil {
		_, _ = p.Wait(child)
	}
	return output.String()
}
