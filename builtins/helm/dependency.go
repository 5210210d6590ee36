package helm

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"helm.sh/helm/v4/pkg/action"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/downloader"
	"helm.sh/helm/v4/pkg/registry"
	"sigs.k8s.io/yaml"
)

type dependencyOptions struct{ fromLock, skipRefresh, plainHTTP bool }

func dependencyCommand(r *run) *cobra.Command {
	inChart := func(do func(path string) error) func([]string) error {
		return func(args []string) error {
			path, err := r.files.resolveTree(append(args, ".")[0])
			if err != nil {
				return err
			}
			return do(path)
		}
	}
	fetch := func(use, short string, o dependencyOptions, aliases ...string) *cobra.Command {
		cmd := command(use, short, 0, 1, inChart(func(path string) error { return r.fetcher.fetchDependencies(path, r.command.Stdout, o) }), aliases...)
		cmd.Flags().BoolVar(&o.skipRefresh, "skip-refresh", false, "do not fetch the repositories' indexes again")
		cmd.Flags().BoolVar(&o.plainHTTP, "plain-http", false, "reach a registry without TLS")
		refuseFlags(cmd.Flags(), "verify", "keyring")
		return cmd
	}
	lister := action.NewDependency()
	list := command("list CHART", "list the dependencies", 0, 1, inChart(func(path string) error {
		loaded, err := loader.Load(path)
		if err != nil {
			return err
		}
		if err := r.files.checkNames(path, loaded.Metadata.Dependencies); err != nil {
			return err
		}
		return lister.List(path, r.command.Stdout)
	}), "ls")
	list.Flags().UintVar(&lister.ColumnWidth, "max-col-width", 80, "the greatest width of a column")
	return group("dependency", "manage a chart's dependencies", []string{"dep", "dependencies"}, list,
		fetch("update CHART", "fill charts/ as Chart.yaml says", dependencyOptions{}, "up"),
		fetch("build CHART", "fill charts/ as Chart.lock says", dependencyOptions{fromLock: true}),
	)
}

func (f fetcher) fetchDependencies(path string, out io.Writer, o dependencyOptions) error {
	before, err := loader.LoadDir(path)
	if err = errors.Join(err, f.home.create()); err != nil {
		return err
	}
	progress := &sortedRefreshes{out: out}
	defer progress.flush()
	manager := downloader.Manager{
		Out: progress, ChartPath: path, SkipUpdate: o.skipRefresh, Getters: f.getters(), Debug: f.options.debug,
		RepositoryConfig: f.home.repositoryFile(), RepositoryCache: f.home.dir, ContentCache: f.home.dir, SourceDateEpoch: new(f.cluster.Now()),
	}
	dependencies := before.Metadata.Dependencies
	if before.Lock != nil && o.fromLock {
		dependencies = slices.Concat(dependencies, before.Lock.Dependencies)
	}
	if err := f.files.checkNames(path, dependencies); err != nil {
		return err
	}
	for _, dependency := range dependencies {
		address := dependency.Repository
		switch local, isLocal := strings.CutPrefix(address, "file://"); {
		case isLocal && filepath.IsAbs(local):
			_, err = f.files.resolveTree(local)
		case isLocal:
			_, err = f.files.resolveTree(filepath.Join(path, local))
		case registry.IsOCI(address):
			manager.RegistryClient, err = f.registryClient(address, source{plainHTTP: o.plainHTTP})
		case strings.Contains(address, "://") && !f.command.Network:
			err = needsNetwork(address)
		}
		if err != nil {
			return err
		}
	}
	if o.fromLock {
		err = manager.Build()
	} else {
		err = manager.Update()
	}
	if _, missing := errors.AsType[downloader.ErrRepoNotFound](err); missing {
		return fmt.Errorf("%w. Please add the missing repos via 'helm repo add'", err)
	} else if err != nil {
		return err
	}
	return redateLock(filepath.Join(path, "Chart.lock"), before.Lock, f.cluster.Now())
}

// checkNames follows the names of dependencies, which the library takes for paths below the folder charts.
func (c chartFiles) checkNames(path string, dependencies []*chart.Dependency) error {
	for _, dependency := range dependencies {
		if dependency == nil {
			return errors.New("dependencies must not contain empty or null nodes")
		}
		for _, name := range []string{dependency.Name, dependency.Name + "-*.tgz"} {
			if filepath.IsLocal(name) {
				continue
			}
			if _, err := c.resolveTree(filepath.Join(path, "charts", name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// redateLock gives a lock file that the library has just written the cluster's time.
func redateLock(path string, before *chart.Lock, now time.Time) error {
	var lock chart.Lock
	text, err := os.ReadFile(path)
	if err != nil || yaml.Unmarshal(text, &lock) != nil || before != nil && before.Digest == lock.Digest {
		return nil
	}
	lock.Generated = now
	if text, err = yaml.Marshal(lock); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}
