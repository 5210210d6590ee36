package main

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWatchRunsAgainAfterAChange(t *testing.T) {
	command := starkube(t, "test", "--watch")
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(command.Dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("map_test.star", `assert.eq(apply("map.yaml").metadata.name, "right")`)
	write("map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: mistaken}}")
	stdout, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stdout)
	await := func(summary string) {
		for !strings.HasPrefix(lines.Text(), summary) {
			if !lines.Scan() {
				t.Fatalf("the output ended before %q", summary)
			}
		}
	}
	await("0 passed, 1 failed")
	write("map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: right}}")
	await("1 passed, 0 failed")
	_ = command.Process.Signal(os.Interrupt)
	if err := command.Wait(); err != nil {
		t.Errorf("after Ctrl-C: %v", err)
	}
}
