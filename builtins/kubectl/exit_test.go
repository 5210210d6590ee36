package kubectl_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"k8s.io/klog/v2"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/starkube/starkube/builtins/kubectl"
	"github.com/starkube/starkube/cluster"
)

// onWrite calls a function on a goroutine of the host program's, in the middle of a command.
type onWrite func()

func (do onWrite) Write(data []byte) (int, error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		do()
	}()
	<-done
	return len(data), nil
}

func TestTheHostProgramsExitsAreItsOwn(t *testing.T) {
	const variable = "KUBECTL_TEST_EXIT"
	exits := map[string]func(){
		"klog":     func() { klog.Exit("the host's reason") },
		"CheckErr": func() { cmdutil.CheckErr(errors.New("the host's reason")) },
	}
	if when, name, isChild := strings.Cut(os.Getenv(variable), " "); isChild {
		c, err := cluster.New()
		if err != nil {
			t.Fatal(err)
		}
		args := strings.Fields("kubectl get ns --sort-by=.metadata.name")
		command := &cluster.Command{Args: args, Stdout: io.Discard, Stderr: io.Discard}
		if when == "during" {
			command.Stdout = onWrite(exits[name])
		}
		kubectl.New(c).Run(t.Context(), command)
		if when == "after" {
			exits[name]()
		}
		return
	}
	for _, which := range []string{"during klog", "after klog", "during CheckErr", "after CheckErr"} {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+which)
		output, _ := child.CombinedOutput()
		if status := child.ProcessState.ExitCode(); status != 1 || !strings.Contains(string(output), "the host's reason") {
			t.Errorf("%s: got the status %d and %s", which, status, output)
		}
	}
}
