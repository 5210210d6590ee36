package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	// example is a file, after its name, or a session at a console.
	example = regexp.MustCompile("(?ms)^`([^`\n]+)`:\n\n```\\w+\n(.*?)^```$|^```console\n(.*?)^```$")
	typed   = regexp.MustCompile(`(?m)^>>> (.*\n)`)
)

// In a guide's output, "..." stands for the rest of a line or, on a line of its own, for any lines.
func TestTheGuidesExamplesRun(t *testing.T) {
	for _, page := range []string{"learning.md", "teaching.md", "testing.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile("../../docs/" + page)
			dir, commands := t.TempDir(), 0
			for _, block := range example.FindAllStringSubmatch(string(text), -1) {
				if name := filepath.Join(dir, block[1]); block[1] != "" {
					writeFile(t, name, block[2])
				}
				for _, session := range strings.Split(block[3], "$ starkube")[1:] {
					replaySession(t, dir, session)
					commands++
				}
			}
			if commands == 0 {
				t.Errorf("found no command: %v", err)
			}
		})
	}
}

func writeFile(t testing.TB, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func replaySession(t *testing.T, dir, session string) {
	args, shown, _ := strings.Cut(session, "\n")
	input := ""
	for _, line := range typed.FindAllStringSubmatch(shown, -1) {
		input += line[1]
	}
	command := starkube(t, strings.Fields(args)...)
	command.Dir, command.Stdin = dir, strings.NewReader(input)
	command.Env = append(command.Env, "HOME="+dir, "XDG_CONFIG_HOME="+dir, "AppData="+dir)
	got, err := command.CombinedOutput()
	want := typed.ReplaceAllString(shown, "")
	pattern := strings.NewReplacer("\n\\.\\.\\.\n", "\n(?s:.*)", `\.\.\.`, ".*").Replace(regexp.QuoteMeta(want))
	if !regexp.MustCompile("^"+pattern+"$").Match(got) || (err != nil) != strings.HasPrefix(want, "FAIL") {
		t.Errorf("starkube%s: %v\ngot:\n%s\nwant:\n%s", args, err, got, want)
	}
}
