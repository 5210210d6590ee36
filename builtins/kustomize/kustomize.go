// Package kustomize runs `kustomize build`, from kustomize's own library, and the commands that write a kustomization,
// on the files that a shell may read.
//
// The library's own `create` and `edit` are not used: they clone repositories, log to the process's streams and can exit.
package kustomize

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/starkube/starkube/builtins/internal/files"
	"github.com/starkube/starkube/builtins/internal/manifest"
	"github.com/starkube/starkube/builtins/kubectl"
	"github.com/starkube/starkube/builtins/shell"
	"github.com/starkube/starkube/cluster"
)

// version is the release of the command that goes with the library.
const version = "v5.8.1"

const doc = `Run kustomize, and return what it printed.

kustomize("build overlays/dev") returns the YAML of a folder beside the script, which apply accepts. Plugins and
helmCharts are not run.`

// Command is kustomize for the shell, and the builtin of that name.
func Command() shell.Command {
	return shell.Command{
		Name: "kustomize", Doc: doc, Example: `print(kustomize("version"))`,
		New: func(*cluster.Cluster, *kubectl.Tool) cluster.Program { return run },
	}
}

func run(_ context.Context, command *cluster.Command) int {
	root := &cobra.Command{Use: "kustomize", Short: "Build customised Kubernetes manifests", SilenceUsage: true}
	root.CompletionOptions.DisableDefaultCmd = true
	root.SetArgs(command.Args[1:])
	root.SetOut(command.Stdout)
	root.SetErr(command.Stderr)
	here := folder{command, files.Through(command.Resolve)}
	root.AddCommand(buildCommand(command), here.createCommand(), here.editCommand(), &cobra.Command{
		Use: "version", Short: "Print the version", Run: func(*cobra.Command, []string) { fmt.Fprintln(command.Stdout, version) },
	})
	for _, name := range []string{"cfg", "completion", "fn", "localize"} {
		root.AddCommand(&cobra.Command{Use: name, Hidden: true, DisableFlagParsing: true, RunE: func(*cobra.Command, []string) error {
			return fmt.Errorf("starkube does not simulate \"kustomize %s\"", name)
		}})
	}
	if root.Execute() != nil {
		return 1
	}
	return 0
}

func buildCommand(command *cluster.Command) *cobra.Command {
	cmd := &cobra.Command{Use: "build DIR", Short: "Build the kustomization in a folder, by default the working one"}
	flags := cmd.Flags()
	output := flags.StringP("output", "o", "", "write to this file, or one file for each object to this folder")
	restrictor := flags.String("load-restrictor", types.LoadRestrictionsRootOnly.String(), "LoadRestrictionsNone admits files outside a kustomization's folder")
	for _, name := range []string{"enable-helm", "enable-alpha-plugins", "enable-exec"} {
		flags.BoolFunc(name, "", func(string) error { return errors.New("starkube does not run plugins or the host's Helm") })
		_ = flags.MarkHidden(name)
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		restrictions, err := manifest.ParseRestrictions(*restrictor)
		switch dir := append(args, ".")[0]; {
		case len(args) > 1:
			return errors.New("specify one path to kustomization.yaml")
		case err != nil:
			return err
		case isRemote(dir):
			return fmt.Errorf("starkube does not clone %s; clone it, and build the folder", dir)
		default:
			built, err := manifest.Reader{Files: files.Through(command.Resolve), Network: command.Network, Warnings: command.Stderr}.Build(dir, restrictions)
			if err != nil {
				return err
			}
			return write(command, built, *output)
		}
	}
	return cmd
}

func write(command *cluster.Command, built resmap.ResMap, name string) error {
	text, err := built.AsYaml()
	if err != nil {
		return err
	}
	if name == "" {
		_, err = command.Stdout.Write(text)
		return err
	}
	path, err := command.Resolve(name)
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return os.WriteFile(path, text, 0o666)
	}
	severalNamespaces := len(built.GroupedByCurrentNamespace()) > 1
	for _, resource := range built.Resources() {
		file := resource.GetGvk().StringWoEmptyField() + "_" + resource.GetName() + ".yaml"
		if id := resource.CurId(); severalNamespaces && !id.IsClusterScoped() {
			file = id.EffectiveNamespace() + "_" + file
		}
		if filepath.Base(file) != file {
			return fmt.Errorf("%q cannot be the name of a file", file)
		}
		if path, err = command.Resolve(filepath.Join(name, strings.ToLower(file))); err == nil {
			err = os.WriteFile(path, []byte(resource.MustYaml()), 0o666)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
