package kubectl

import (
	"context"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/completion"

	"github.com/starkube/starkube/cluster"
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
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	directive, _ := strconv.Atoi(strings.TrimPrefix(lines[len(lines)-1], ":"))
	if cobra.ShellCompDirective(directive)&(cobra.ShellCompDirectiveFilterFileExt|cobra.ShellCompDirectiveFilterDirs) != 0 {
		return nil
	}
	last, flag := words[len(words)-1], ""
	if name, _, ok := strings.Cut(last, "="); ok && strings.HasPrefix(last, "-") {
		flag = name + "="
	}
	var candidates []string
	for _, line := range lines[:len(lines)-1] {
		if strings.HasPrefix(flag+line, last) {
			candidates = append(candidates, flag+line)
		}
	}
	slices.Sort(candidates)
	return slices.Compact(candidates)
}

// completeGlobalFlags also replaces the completions of `kubectl config`, which go through a process-wide factory.
func (r *run) completeGlobalFlags(root *cobra.Command) {
	config := r.tool.config()
	contexts, clusters, users := namesIn(config.Contexts), namesIn(config.Clusters), namesIn(config.AuthInfos)
	_ = root.RegisterFlagCompletionFunc("namespace", func(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return completion.CompGetResource(r.factory, "namespace", prefix), cobra.ShellCompDirectiveNoFileComp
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
