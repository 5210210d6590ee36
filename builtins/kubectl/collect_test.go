package kubectl_test

import (
	"io"
	"runtime"
	"testing"
	"weak"

	"github.com/starkube/starkube/builtins/kubectl"
	"github.com/starkube/starkube/cluster"
)

// cobra keeps the completion function of every flag for as long as the process lives.
func TestFinishedCommandsDoNotKeepTheCluster(t *testing.T) {
	c, err := cluster.New()
	if err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"kubectl", "help"}, {"kubectl", "get", "pods"}, {"kubectl", "__complete", "logs", ""}} {
		if status := kubectl.New(c).Run(t.Context(), &cluster.Command{Args: args, Stdout: io.Discard, Stderr: io.Discard}); status != 0 {
			t.Fatalf("%v ended with %d", args, status)
		}
	}
	c.Close()
	pointer := weak.Make(c)
	for range 3 { // pools let go only after two collections
		runtime.GC()
	}
	if pointer.Value() != nil {
		t.Error("the cluster is still reachable")
	}
}
