package shell

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/starkube/starkube/cluster"
)

// interrupted is the status that a shell gives a command after Ctrl-C.
const interrupted = 130

// lineShell is the user's own shell, so it has the run of the host.
func (s *session) lineShell() *cluster.Shell {
	if s.follow(); s.lines == nil {
		dir, _ := os.Getwd()
		s.lines = s.open(cluster.ShellConfig{Dir: dir, Host: true})
	}
	return s.lines
}

// Run implements builtins.Shell.
func (s *session) Run(ctx context.Context, source string, stdin io.Reader, terminal bool) int {
	if s.env.Remote != nil {
		fmt.Fprintln(s.env.Stderr, "sh:", errRemote)
		return 1
	}
	status, err := s.lineShell().Run(ctx, source, cluster.Streams{Stdin: stdin, Stdout: s.env.Stdout, Stderr: s.env.Stderr, Terminal: terminal})
	switch {
	case ctx.Err() != nil:
		return interrupted
	case err != nil:
		fmt.Fprintln(s.env.Stderr, "sh:", err)
		return 1
	}
	return status
}

// Unfinished implements builtins.Shell.
func (s *session) Unfinished(source string) bool { return s.lineShell().Unfinished(source) }

// Complete implements builtins.Shell.
func (s *session) Complete(ctx context.Context, line string) (candidates []string) {
	s.follow()
	words := strings.Fields(line[strings.LastIndexAny(line, "|;&(")+1:])
	if len(words) == 0 || strings.HasSuffix(line, " ") {
		words = append(words, "")
	}
	last := words[len(words)-1]
	switch {
	case len(words) == 1:
		candidates = slices.DeleteFunc(slices.Sorted(maps.Keys(s.programs)), func(name string) bool { return !strings.HasPrefix(name, last) })
	case words[0] == "kubectl" || words[0] == "k":
		candidates = s.kubectl.Complete(ctx, words)
	}
	if len(candidates) == 0 && !strings.HasPrefix(last, "-") {
		candidates, _ = filepath.Glob(last + "*")
	}
	return candidates
}
