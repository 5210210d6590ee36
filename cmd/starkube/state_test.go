package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAStateHasOneUserAtATime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.json")
	holder := &commonFlags{state: stateFile{path: path}}
	c, err := holder.newCluster()
	if err != nil {
		t.Fatal(err)
	}
	if out, err := starkube(t, "run", "--state", path, "-c", "pass").CombinedOutput(); err == nil || !strings.Contains(string(out), "in use") {
		t.Errorf("while it is held: got %q and %v", out, err)
	}
	holder.release(c)
	if out, err := starkube(t, "run", "--state", path, "-c", "pass").CombinedOutput(); err != nil {
		t.Errorf("afterwards: got %q and %v", out, err)
	}
}
