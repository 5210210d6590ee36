package shell_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/programs"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/cluster/internal/sim/task"
)

var record = flag.Bool("record", false, "rewrite testdata/lines.txt from the host's busybox, dash and bash")

// dialect is a real shell, and how to get the simulated one.
type dialect struct {
	name    string
	real    string
	command string
	flavor  proc.Flavor
}

var dialects = []dialect{
	{name: "ash", real: "busybox", command: "sh", flavor: proc.BusyBox},
	{name: "dash", real: "dash", command: "sh", flavor: proc.GNU},
	{name: "bash", real: "bash", command: "bash", flavor: proc.GNU},
}

// Every line starts in a folder with these files, and with these variables.
var (
	fixtures    = map[string]string{"a.txt": "one\ntwo\n", "b.txt": "", "c d.txt": "x", ".hidden": ""}
	environment = []string{"PATH=/usr/bin:/bin", "HOME=/home/none", "LC_ALL=C.UTF-8"}
)

// visible lets a script with line ends, tabs or nothing at its end be written on one line.
var visible = strings.NewReplacer("⏎", "\n", "␍", "\r", "⇥", "\t", "∅", "")

func outcome(stdout, stderr string, status int) string {
	return fmt.Sprintf("%q %q %d", stdout, stderr, status)
}

func (d dialect) simulate(line string) string {
	root := files.Dir(0o755)
	for name, content := range fixtures {
		root.Put("/work/"+name, files.File(0o644, content))
	}
	root.Put("/tmp", files.Dir(0o777))
	for _, name := range []string{"cat", "sh", "bash", "env", "echo", "stat", "mkdir", "chmod", "sleep"} {
		root.Put("/usr/bin/"+name, &files.Node{Mode: 0o755, Program: name})
	}
	var lock sync.Mutex
	lock.Lock()
	now := clock.New(time.Unix(0, 0))
	tasks := task.NewScheduler(now, &lock)
	defer tasks.Close()
	view := &files.View{}
	view.Mount([]files.Mount{{Path: "/", Volume: files.VolumeOf(root)}}, files.User{}, now, func() {})
	machine := &proc.Machine{Tasks: tasks, Clock: now, Files: view, Flavor: d.flavor, Table: &proc.Table{}, Find: find}
	machine.UsageChanged = func() {}
	// A container's first process ignores signals, so the shell must not be that.
	_, _ = machine.Start(nil, func(p *proc.Process) int { return p.Idle(time.Time{}, 0) }, proc.Command{})

	var stdout, stderr strings.Builder
	shell, _ := machine.Start(nil, programs.Named(d.command), proc.Command{
		Args:    []string{d.command, "-c", visible.Replace(line)},
		Env:     environment,
		Dir:     "/work",
		Streams: proc.Streams{1: {Writer: &stdout}, 2: {Writer: &stderr}},
	})
	for {
		if tasks.RunNext() {
			continue
		}
		next := tasks.NextWake()
		if next.IsZero() || next.Unix() > 0 {
			break
		}
		now.MoveTo(next)
	}
	status, _ := shell.Exited()
	return outcome(stdout.String(), stderr.String(), status)
}

func find(p *proc.Process, name string) (proc.Program, error) {
	_, info, err := p.LookPath(name)
	if err == nil && info.Program == "" {
		err = proc.ErrFormat
	}
	return programs.Named(info.Program), err
}

// ask runs a line in the real shell.
func (d dialect) ask(t *testing.T, line string) string {
	dir := t.TempDir()
	for name, content := range fixtures {
		if err := os.WriteFile(dir+"/"+name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	var stdout, stderr strings.Builder
	command := exec.CommandContext(ctx, d.real, "-c", visible.Replace(line))
	command.Args[0] = d.command
	command.Dir = dir
	command.Env = environment
	command.Stdout = &stdout
	command.Stderr = &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome(stdout.String(), stderr.String(), command.ProcessState.ExitCode())
}

// TestRecordedLines holds each dialect to what the real shell did. In the file, a script follows "$ ". Below it are the
// names of the shells that agree, with their output, errors and status.
func TestRecordedLines(t *testing.T) {
	const file = "testdata/lines.txt"
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if *record {
		text = recordAgain(t, string(text))
		if err := os.WriteFile(file, text, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	scripts, checked := 0, 0
	script := ""
	for line := range strings.SplitSeq(string(text), "\n") {
		if rest, isScript := strings.CutPrefix(line, "$ "); isScript {
			script = rest
			scripts++
		}
		if !strings.HasPrefix(line, "  ") {
			continue
		}
		names, want, _ := strings.Cut(line, ": ")
		for _, d := range dialects {
			if !slices.Contains(strings.Fields(names), d.name) {
				continue
			}
			checked++
			if got := d.simulate(script); got != want {
				t.Errorf("%s: %s\n got %s\nwant %s", d.name, script, got, want)
			}
		}
	}
	if checked == 0 || checked != scripts*len(dialects) {
		t.Errorf("%d results are recorded for %d scripts", checked, scripts)
	}
}

func recordAgain(t *testing.T, old string) (text []byte) {
	for line := range strings.Lines(old) {
		if !strings.HasPrefix(line, "  ") {
			text = append(text, line...)
		}
		script, isScript := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "$ ")
		if !isScript {
			continue
		}
		var outcomes []string
		agreeing := map[string][]string{}
		for _, d := range dialects {
			got := d.ask(t, script)
			if agreeing[got] == nil {
				outcomes = append(outcomes, got)
			}
			agreeing[got] = append(agreeing[got], d.name)
		}
		for _, got := range outcomes {
			text = fmt.Appendf(text, "  %s: %s\n", strings.Join(agreeing[got], " "), got)
		}
	}
	return text
}
