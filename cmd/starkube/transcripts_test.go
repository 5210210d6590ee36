package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A transcript holds shell commands, each after "$ ", and what a real cluster printed for them, indented by two
// spaces and masked. A command with a here-document runs to the line EOF. Other lines are comments.
type step struct {
	line    int
	command string
	want    []string
}

// TestTranscripts replays each transcript through `starkube sh`, on a fresh cluster in an empty folder.
func TestTranscripts(t *testing.T) {
	for _, program := range []string{"grep", "sed", "head"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("the transcripts use the host's text programs: %v", err)
		}
	}
	files, _ := filepath.Glob("testdata/transcripts/*.t")
	if len(files) == 0 {
		t.Fatal("no transcripts")
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".t"), func(t *testing.T) {
			t.Parallel()
			steps := readTranscript(t, file)
			for i, got := range replay(t, steps) {
				if diff := cmp.Diff(steps[i].want, got); diff != "" {
					t.Errorf("%s:%d: %s\n(-real +starkube)\n%s", file, steps[i].line, steps[i].command, diff)
				}
			}
		})
	}
}

var hereDocument = regexp.MustCompile(`<< ?'?EOF`)

func readTranscript(t *testing.T, file string) (steps []step) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	inDocument := false
	for i, line := range strings.Split(string(text), "\n") {
		switch last := len(steps) - 1; {
		case inDocument:
			steps[last].command += "\n" + line
			inDocument = line != "EOF"
		case strings.HasPrefix(line, "$ "):
			steps = append(steps, step{line: i + 1, command: line[2:]})
			inDocument = hereDocument.MatchString(line)
		case strings.HasPrefix(line, "  "):
			steps[last].want = append(steps[last].want, line[2:])
		}
	}
	return steps
}

// replay returns each step's masked output, followed by its status if that is not zero.
func replay(t *testing.T, steps []step) (outputs [][]string) {
	const separator = "@@status "
	var script strings.Builder
	for _, step := range steps {
		fmt.Fprintf(&script, "{ %s\n} 2>&1 </dev/null\necho \"%s$?\"\n", step.command, separator)
	}
	output := shellOutput(t, script.String())
	if diff := cmp.Diff(output, shellOutput(t, script.String())); diff != "" {
		t.Errorf("two runs under one seed differ:\n%s", diff)
	}
	for rest := output; len(outputs) < len(steps); {
		text, after, found := strings.Cut(rest, separator)
		if !found {
			t.Fatalf("the shell ended at line %d: %s", steps[len(outputs)].line, rest)
		}
		lines := masked(text)
		status, after, _ := strings.Cut(after, "\n")
		if status != "0" {
			lines = append(lines, "[exit "+status+"]")
		}
		outputs, rest = append(outputs, lines), after
	}
	return outputs
}

// shellOutput returns both streams of `starkube sh`, without the names of the folders that it was given.
func shellOutput(t *testing.T, script string) string {
	file, temp := filepath.Join(t.TempDir(), "transcript.sh"), t.TempDir()
	if err := os.WriteFile(file, []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	shell := starkube(t, "sh", file)
	shell.Env = append(shell.Env, "LC_ALL=C", "TZ=UTC", "NO_COLOR=1", "TMPDIR="+temp)
	output, _ := shell.CombinedOutput()
	return strings.NewReplacer(shell.Dir, "WORK", temp, "TMP", file, "transcript.sh").Replace(string(output))
}

// mask replaces what differs from one real cluster to the next. before and after test a match's surroundings.
type mask struct {
	name                         string
	pattern, before, after, must *regexp.Regexp
}

func newMask(name, before, pattern, after, must string) mask {
	return mask{name, regexp.MustCompile(`^(?:` + pattern + `)`), regexp.MustCompile(`(?:` + before + `)$`), regexp.MustCompile(`^(?:` + after + `)`), regexp.MustCompile(must)}
}

const (
	wordStart, wordEnd = `^|\W`, `$|\W`
	generated          = `[bcdfghjklmnpqrstvwxz2456789]`
)

var masks = []mask{
	newMask("<uid>", wordStart, `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`, wordEnd, ""),
	newMask("<digest>", wordStart, `[0-9a-f]{64}`, wordEnd, ""),
	newMask("<time>", "", `\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| ?[+-]\d\d:?\d\d( UTC)?)?`, "", ""),
	newMask("<time>", "", `\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d \S+|\w{3} \w{3} +\d+ \d\d:\d\d:\d\d \d{4}`, "", ""),
	newMask("<ip>", wordStart, `10\.(244|96)\.\d+\.\d+`, wordEnd, ""),
	newMask("<hash>", `[-=]`, generated+`{7,10}`, wordEnd, `\d`),
	newMask("<id>", `-`, generated+`{5}`, `$|[^a-z0-9]`, ""),
	newMask("<port>", `:`, `3[0-2]\d{3}`, `/`, ""),
	newMask("<age>", `^|[^\w.=-]`, `(\d+m)?\d+(\.\d+)?m?s`, wordEnd, ""),
	newMask(" ", `\S`, `[ \t]+`, "", ""),
}

func (m mask) apply(line string) string {
	var out strings.Builder
	for i := 0; i < len(line); {
		match := m.pattern.FindString(line[i:])
		if match != "" && m.must.MatchString(match) && m.before.MatchString(line[max(i-1, 0):i]) && m.after.MatchString(line[i+len(match):]) {
			out.WriteString(m.name)
			i += len(match)
		} else {
			out.WriteByte(line[i])
			i++
		}
	}
	return out.String()
}

// masked also drops blank lines, and sorts each run of lines whose order generated names decide.
func masked(text string) (lines []string) {
	run := 0
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		for _, m := range masks {
			line = m.apply(line)
		}
		lines = append(lines, strings.TrimRight(line, " \t"))
		if strings.Contains(line, "<id>") || strings.Contains(line, "<hash>") {
			slices.Sort(lines[run:])
		} else {
			run = len(lines)
		}
	}
	return lines
}
