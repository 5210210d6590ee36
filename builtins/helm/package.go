package helm

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/repo/v1"
	"sigs.k8s.io/yaml"
)

func packageCommand(r *run) *cobra.Command {
	pack := action.NewPackage()
	cmd := command("package [CHART_PATH] [...]", "pack a chart's folder into an archive", 1, many, func(args []string) (err error) {
		given := pack.Destination
		if pack.Destination, err = r.files.resolveTree(given); err != nil {
			return err
		}
		if given == "." {
			given = r.command.Dir
		}
		pack.SourceDateEpoch = new(r.cluster.Now())
		for _, name := range args {
			path, err := r.files.resolveTree(name)
			if err == nil && pack.DependencyUpdate {
				err = r.fetcher.fetchDependencies(path, io.Discard, dependencyOptions{})
			}
			if err == nil {
				path, err = pack.Run(path, nil)
			}
			if err != nil {
				return err
			}
			fmt.Fprintln(r.command.Stdout, "Successfully packaged chart and saved it to:", filepath.Join(given, filepath.Base(path)))
		}
		return nil
	})
	flags := cmd.Flags()
	flags.StringVar(&pack.Version, "version", "", "the version to give the chart")
	flags.StringVar(&pack.AppVersion, "app-version", "", "the appVersion to give the chart")
	flags.StringVarP(&pack.Destination, "destination", "d", ".", "the folder to write to")
	flags.BoolVarP(&pack.DependencyUpdate, "dependency-update", "u", false, "update the dependencies first")
	refuseFlags(flags, "sign")
	return cmd
}

func repoIndexCommand(r *run) *cobra.Command {
	var baseURL, merge string
	cmd := command("index [DIR]", "write the index.yaml of a folder of archives", 1, 1, func(args []string) error {
		dir, err := r.files.resolveTree(args[0])
		if err != nil {
			return err
		}
		index, err := repo.IndexDirectory(dir, baseURL)
		if err != nil {
			return err
		}
		index.Generated = r.cluster.Now()
		for _, versions := range index.Entries {
			for _, version := range versions {
				version.Created = index.Generated
			}
		}
		if err := r.files.mergeIndex(index, merge); err != nil {
			return fmt.Errorf("merge failed: %w", err)
		}
		index.SortEntries()
		text, err := yaml.Marshal(index)
		if err != nil {
			return err
		}
		return r.files.writeFile(filepath.Join(args[0], "index.yaml"), text)
	})
	cmd.Flags().StringVar(&baseURL, "url", "", "the repository's URL")
	cmd.Flags().StringVar(&merge, "merge", "", "an index whose entries are kept")
	return cmd
}

func (c chartFiles) mergeIndex(index *repo.IndexFile, name string) error {
	if name == "" {
		return nil
	}
	path, err := c.command.Resolve(name)
	if err != nil {
		return err
	}
	earlier, err := repo.LoadIndexFile(path)
	if err == nil {
		index.Merge(earlier)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
