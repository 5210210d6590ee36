package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/starkube/starkube/cluster/clustertest"
	"github.com/starkube/starkube/cluster/httpapi"
)

func TestAFailureOnARealClusterIsReplayedThere(t *testing.T) {
	c, _ := clustertest.New(t)
	listener, err := httpapi.Listen(c, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	command := starkube(t, "test", "--context", "lab", "--kubeconfig", "config", "a_test.star")
	if err := os.WriteFile(filepath.Join(command.Dir, "config"), listener.Kubeconfig(), 0o600); err != nil {
		t.Fatal(err)
	}
	writeFile(t, filepath.Join(command.Dir, "a_test.star"), "assert.true(simulated())")
	if output, _ := command.CombinedOutput(); !strings.Contains(string(output), "replay: starkube test --context lab --kubeconfig config a_test.star\n") {
		t.Errorf("got\n%s", output)
	}
}
