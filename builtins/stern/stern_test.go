package stern

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/starkube/starkube/builtins/kubectl"
	"github.com/starkube/starkube/cluster"
)

// screen stops the command once it shows a text.
type screen struct {
	text  strings.Builder
	until string
	stop  func()
}

func (s *screen) Write(data []byte) (int, error) {
	if s.text.Write(data); strings.Contains(s.text.String(), s.until) {
		s.stop()
	}
	return len(data), nil
}

func TestAtATerminalItFollowsAndShowsEachLineOnce(t *testing.T) {
	c, err := cluster.New()
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	k := kubectl.New(c)
	script := "echo a; echo a; sleep 0.3; echo b; sleep 0.3; echo c"
	args := append(strings.Fields("kubectl run talk --image=busybox --restart=Never -- sh -c"), script)
	if status := k.Run(t.Context(), &cluster.Command{Args: args, Stdout: io.Discard, Stderr: t.Output()}); status != 0 {
		t.Fatalf("kubectl run: status %d", status)
	}
	ctx, stop := context.WithTimeout(t.Context(), 300*livePace)
	defer stop()
	out := &screen{until: "- talk", stop: stop}
	status := Command().New(c, k)(ctx, &cluster.Command{Args: []string{"stern", "pod/talk"}, Stdout: out, Stderr: out, Terminal: true})
	want := "+ talk › talk\ntalk talk a\ntalk talk a\ntalk talk b\ntalk talk c\n- talk › talk\n"
	if got := out.text.String(); got != want || status != 130 {
		t.Errorf("status %d, and printed\n%s\nwant\n%s", status, got, want)
	}
}
