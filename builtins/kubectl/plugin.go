package kubectl

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/starkube/starkube/internal/environ"
)

const pluginPrefix = "kubectl-"

// plugins lists the executables on the shell's PATH that extend kubectl, as far as the shell may read its folders.
func (r *run) plugins() (paths []string) {
	if r.command.Shell == nil {
		return nil
	}
	for _, dir := range slices.Compact(filepath.SplitList(environ.Get(r.command.Env, "PATH"))) {
		resolved, err := r.files.resolve(dir)
		if err != nil {
			continue
		}
		entries, _ := os.ReadDir(resolved)
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), pluginPrefix) {
				continue
			}
			if info, err := os.Stat(filepath.Join(resolved, entry.Name())); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
				paths = append(paths, strings.TrimSuffix(dir, "/")+"/"+entry.Name())
			}
		}
	}
	return paths
}

// pluginLine returns the shell line for the plugin with the longest name that args start with, or "" if there is none.
func (r *run) pluginLine(args []string) string {
	words := args
	if end := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") }); end >= 0 {
		words = args[:end]
	}
	if len(words) == 0 || words[0] == "help" || strings.HasPrefix(words[0], "__") {
		return ""
	}
	plugins := r.plugins()
	for count := len(words); count > 0; count-- {
		name := pluginPrefix + strings.NewReplacer("-", "_", " ", "-").Replace(strings.Join(words[:count], " "))
		at := slices.IndexFunc(plugins, func(path string) bool { return filepath.Base(path) == name })
		if at < 0 {
			continue
		}
		line := slices.Concat(plugins[at:at+1], args[count:])
		for i, word := range line {
			line[i], _ = syntax.Quote(word, syntax.LangBash) // it refuses only a NUL, which no argument holds
		}
		return strings.Join(line, " ")
	}
	return ""
}

// runPlugin ends the command with the plugin's status.
func (r *run) runPlugin(line string) error {
	status, err := newExternalEditor(r).launch(line)
	if status != 0 {
		panic(exit{status: status})
	}
	return err
}

func pluginCommand(r *run) *cobra.Command {
	cmd := &cobra.Command{Use: "plugin", Short: "Provides utilities for interacting with plugins"}
	list := &cobra.Command{Use: "list", Short: "List all visible plugin executables on a user's PATH", Args: cobra.NoArgs}
	nameOnly := list.Flags().Bool("name-only", false, "If true, display only the binary name of each plugin, rather than its full path")
	cmd.AddCommand(takeOver(list, func(*cobra.Command, []string) error {
		plugins := r.plugins()
		if len(plugins) == 0 {
			return errors.New("unable to find any kubectl plugins in your PATH")
		}
		fmt.Fprint(r.streams.Out, "The following compatible plugins are available:\n\n")
		for _, path := range plugins {
			if *nameOnly {
				path = filepath.Base(path)
			}
			fmt.Fprintln(r.streams.Out, path)
		}
		return nil
	}))
	return cmd
}
