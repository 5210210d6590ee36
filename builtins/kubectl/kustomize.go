package kubectl

import (
	"errors"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/starkube/starkube/builtins/internal/files"
	"github.com/starkube/starkube/builtins/internal/manifest"
)

// kustomize builds a folder from no more files and addresses than the shell may read.
func (h hostFiles) kustomize(dir string, restrictions types.LoadRestrictions) ([]byte, error) {
	return manifest.Reader{Files: files.Through(h.resolve), Network: h.command.Network, Warnings: h.streams.ErrOut}.Kustomize(dir, restrictions)
}

// buildKustomization turns -k into -f.
func (f flagFiles) buildKustomization(cmd *cobra.Command) error {
	dir := textFlag(cmd, "kustomize")
	if dir == "" || len(listFlag(cmd, "filename")) > 0 || isOn(cmd, "recursive") {
		return nil // the library refuses those together
	}
	built, err := f.files.kustomize(dir, types.LoadRestrictionsRootOnly)
	if err != nil {
		return err
	}
	paths, err := f.files.asStream(dir, built)
	filename := cmd.Flags().Lookup("filename")
	filename.Changed = true
	return errors.Join(err, filename.Value.(pflag.SliceValue).Replace(paths), cmd.Flags().Set("kustomize", ""))
}

// kustomizeCommand is not the library's, which keeps its flags in process-wide variables and can run plugins.
func kustomizeCommand(r *run) *cobra.Command {
	cmd := &cobra.Command{
		Use: "kustomize DIR", Short: "Build a kustomization target from a directory or URL", Args: cobra.MaximumNArgs(1),
		Long: "Build a set of KRM resources using a 'kustomization.yaml' file. If DIR is omitted, '.' is assumed.",
	}
	output := cmd.Flags().StringP("output", "o", "", "If specified, write output to this path.")
	restrictor := cmd.Flags().String("load-restrictor", types.LoadRestrictionsRootOnly.String(), "LoadRestrictionsNone admits files outside a kustomization's folder.")
	return takeOver(cmd, func(_ *cobra.Command, args []string) error {
		restrictions, err := manifest.ParseRestrictions(*restrictor)
		if err != nil {
			return err
		}
		built, err := r.files.kustomize(append(args, ".")[0], restrictions)
		if err != nil {
			return err
		}
		if *output == "" {
			_, err = r.streams.Out.Write(built)
			return err
		}
		path, err := r.files.hostPath(*output)
		if err != nil {
			return err
		}
		return os.WriteFile(path, built, 0o666)
	})
}
