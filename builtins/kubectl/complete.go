package kubectl

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/util/completion"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/prompt"
)

// Complete returns what the last of a command line's words could become. The first word is the program's name, and
// the last is empty if the line ends with a space. It offers no file names, and does not move the clock.
func (t *Tool) Complete(ctx context.Context, words []string) []string {
	if len(words) < 2 {
		return nil
	}
	var out strings.Builder
	args := append([]string{"kubectl", cobra.ShellCompNoDescRequestCmd}, words[1:]...)
	if t.Run(ctx, &cluster.Command{Args: args, Stdout: &out, Stderr: io.Discard}) != 0 {
		return nil
	}
	return prompt.ParseCompletions(out.String(), words[len(words)-1])
}

// completeGlobalFlags also replaces the completions of `kubectl config`, which go through a process-wide factory.
func completeGlobalFlags(tool *Tool, factory cmdutil.Factory, root *cobra.Command) {
	config := tool.config()
	contexts, clusters, users := namesIn(config.Contexts), namesIn(config.Clusters), namesIn(config.AuthInfos)
	_ = root.RegisterFlagCompletionFunc("namespace", func(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return completion.CompGetResource(factory, "namespace", prefix), cobra.ShellCompDirectiveNoFileComp
	})
	_ = root.RegisterFlagCompletionFunc("context", contexts)
	_ = root.RegisterFlagCompletionFunc("cluster", clusters)
	_ = root.RegisterFlagCompletionFunc("user", users)
	if parent := child(root, "config"); parent != root {
		for _, cmd := range parent.Commands() {
			switch _, noun, _ := strings.Cut(cmd.Name(), "-"); {
			case cmd.ValidArgsFunction == nil:
			case noun == "cluster":
				cmd.ValidArgsFunction = clusters
			case noun == "context":
				cmd.ValidArgsFunction = contexts
			default:
				cmd.ValidArgsFunction = users
			}
		}
	}
}

func namesIn[T any](entries map[string]T) cobra.CompletionFunc {
	return cobra.FixedCompletions(slices.Sorted(maps.Keys(entries)), cobra.ShellCompDirectiveNoFileComp)
}
