package helm

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
)

func pullCommand(r *run) *cobra.Command {
	var from source
	var untar bool
	var destination, untarDir string
	cmd := command("pull [chart URL | repo/chartname] [...]", "download a chart", 1, many, func(args []string) error {
		for _, name := range args {
			archive, err := r.fetcher.download(name, from)
			switch {
			case err != nil:
			case untar && filepath.IsAbs(untarDir):
				err = r.files.unpack(archive, untarDir)
			case untar:
				err = r.files.unpack(archive, filepath.Join(destination, untarDir))
			default:
				err = r.files.copyOut(archive, filepath.Join(destination, filepath.Base(archive)))
			}
			if err != nil {
				return err
			}
		}
		return nil
	}, "fetch")
	from.addFlags(cmd.Flags())
	cmd.Flags().BoolVar(&untar, "untar", false, "unpack the chart")
	cmd.Flags().StringVar(&untarDir, "untardir", ".", "the folder to unpack into")
	cmd.Flags().StringVarP(&destination, "destination", "d", ".", "the folder to write to")
	return cmd
}

func (c chartFiles) copyOut(archive, name string) error {
	data, err := os.ReadFile(archive)
	if err != nil {
		return err
	}
	return c.writeFile(name, data)
}

func (c chartFiles) writeFile(name string, data []byte) error {
	path, err := c.command.Resolve(name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}

func (c chartFiles) unpack(archive, dir string) error {
	loaded, err := c.load(archive)
	if err != nil {
		return err
	}
	path, err := c.command.Resolve(dir)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(filepath.Join(path, loaded.Name())); err == nil {
		return fmt.Errorf("failed to untar: a file or directory with the name %s already exists", filepath.Join(dir, loaded.Name()))
	}
	return chartutil.ExpandFile(path, archive)
}
