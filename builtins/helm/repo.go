package helm

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"helm.sh/helm/v4/pkg/cli/output"
	"helm.sh/helm/v4/pkg/helmpath"
	"helm.sh/helm/v4/pkg/repo/v1"
)

var errNoRepositories = errors.New("no repositories configured")

// repositories are kept in memory, so the user's own are neither seen nor changed.
type repositories struct {
	lock  sync.Mutex
	known []repository
}

type repository struct {
	repo.Entry
	index []byte
}

func (rs *repositories) all() []repository {
	rs.lock.Lock()
	defer rs.lock.Unlock()
	return slices.Clone(rs.known)
}

func (rs *repositories) find(name string) (repository, bool) {
	all := rs.all()
	if i := slices.IndexFunc(all, named(name)); i >= 0 {
		return all[i], true
	}
	return repository{}, false
}

func (rs *repositories) put(added repository) {
	rs.lock.Lock()
	defer rs.lock.Unlock()
	if i := slices.IndexFunc(rs.known, named(added.Name)); i >= 0 {
		rs.known[i] = added
	} else {
		rs.known = append(rs.known, added)
	}
}

func (rs *repositories) remove(name string) {
	rs.lock.Lock()
	defer rs.lock.Unlock()
	rs.known = slices.DeleteFunc(rs.known, named(name))
}

func named(name string) func(repository) bool {
	return func(known repository) bool { return known.Name == name }
}

// tempHome is a temporary folder, made on demand, that stands in for Helm's configuration and cache.
type tempHome struct {
	repositories *repositories

	dir string
}

func newTempHome(r *run) *tempHome {
	return &tempHome{repositories: &r.repositories}
}

// create writes the repositories into the folder, because the library reads them only from files.
func (h *tempHome) create() (err error) {
	if h.dir != "" {
		return nil
	}
	if h.dir, err = os.MkdirTemp("", "starkube-helm-"); err != nil {
		return err
	}
	file := repo.NewFile()
	for _, known := range h.repositories.all() {
		file.Add(&known.Entry)
		err = errors.Join(err, os.WriteFile(h.indexFile(known.Name), known.index, 0o600))
	}
	return errors.Join(err, file.WriteFile(h.repositoryFile(), 0o600))
}

func (h *tempHome) repositoryFile() string { return filepath.Join(h.dir, "repositories.yaml") }

func (h *tempHome) indexFile(name string) string {
	return filepath.Join(h.dir, helmpath.CacheIndexFile(name))
}

func (f fetcher) downloadIndex(entry *repo.Entry, dir string) (string, error) {
	remote, err := repo.NewChartRepository(entry, f.getters())
	if err != nil {
		return "", err
	}
	remote.CachePath = dir
	return remote.DownloadIndexFile()
}

// repoEditor changes the list of repositories.
type repoEditor struct {
	out          io.Writer
	repositories *repositories
	home         *tempHome
	fetcher      fetcher
}

func newRepoEditor(r *run) repoEditor {
	return repoEditor{
		out:          r.command.Stdout,
		repositories: &r.repositories,
		home:         r.home,
		fetcher:      r.fetcher,
	}
}

func (e repoEditor) refresh(entry repo.Entry) error {
	if err := e.home.create(); err != nil {
		return err
	}
	path, err := e.fetcher.downloadIndex(&entry, e.home.dir)
	if err != nil {
		return err
	}
	index, err := os.ReadFile(path)
	if err == nil {
		e.repositories.put(repository{entry, index})
	}
	return err
}

func unreachable(address string, err error) error {
	return fmt.Errorf("looks like %q is not a valid chart repository or cannot be reached: %w", address, err)
}

func repoCommand(r *run) *cobra.Command {
	return group("repo", "add, list, update, remove and index chart repositories", nil,
		repoAddCommand(r), repoListCommand(r), repoIndexCommand(r),
		command("update [REPO1 [REPO2 ...]]", "fetch the repositories' indexes again", 0, many, newRepoEditor(r).updateRepositories, "up"),
		command("remove [REPO1 [REPO2 ...]]", "remove repositories", 1, many, newRepoEditor(r).removeRepositories, "rm"),
	)
}

func repoAddCommand(r *run) *cobra.Command {
	var entry repo.Entry
	var force, passwordFromStdin bool
	cmd := command("add [NAME] [URL]", "add a repository", 2, 2, func(args []string) error {
		if entry.Name, entry.URL = args[0], args[1]; strings.ContainsAny(entry.Name, `/\`) {
			return fmt.Errorf("repository name (%s) contains '/', please specify a different name without '/'", entry.Name)
		}
		if err := r.files.resolveCredentials(&entry); err != nil {
			return err
		}
		if passwordFromStdin {
			password, err := newValuesReader(r).read("-")
			if entry.Password = strings.TrimRight(string(password), "\r\n"); err != nil {
				return err
			}
		}
		if known, exists := r.repositories.find(entry.Name); exists && !force {
			if known.Entry != entry {
				return fmt.Errorf("repository name (%s) already exists, please specify a different name", entry.Name)
			}
			fmt.Fprintf(r.command.Stdout, "%q already exists with the same configuration, skipping\n", entry.Name)
			return nil
		}
		if err := newRepoEditor(r).refresh(entry); err != nil {
			return unreachable(entry.URL, err)
		}
		fmt.Fprintf(r.command.Stdout, "%q has been added to your repositories\n", entry.Name)
		return nil
	})
	credentialFlags(cmd.Flags(), &entry)
	cmd.Flags().BoolVar(&force, "force-update", false, "replace a repository of the same name")
	cmd.Flags().BoolVar(&passwordFromStdin, "password-stdin", false, "read the password from standard input")
	return cmd
}

func repoListCommand(r *run) *cobra.Command {
	var format output.Format
	var noHeaders bool
	cmd := command("list", "list the repositories", 0, 0, func([]string) error {
		type row struct {
			Name string `json:"name"`
			URL  string `json:"url"`
		}
		rows := []row{}
		for _, known := range r.repositories.all() {
			rows = append(rows, row{known.Name, known.URL})
		}
		if len(rows) == 0 && format == output.Table {
			fmt.Fprintln(r.command.Stderr, "no repositories to show")
			return nil
		}
		return r.printer.print(format, rows, func() error {
			return printTable(r.command.Stdout, table{header: []any{"NAME", "URL"}, noHeader: noHeaders}, rows, func(it row) []any { return []any{it.Name, it.URL} })
		})
	}, "ls")
	outputFlag(cmd.Flags(), &format)
	cmd.Flags().BoolVar(&noHeaders, "no-headers", false, "leave out the header")
	return cmd
}

func (e repoEditor) updateRepositories(names []string) error {
	if len(e.repositories.all()) == 0 {
		return errors.New("no repositories found. You must add one before updating")
	}
	for _, name := range names {
		if _, exists := e.repositories.find(name); !exists {
			return fmt.Errorf("no repositories found matching '%s'.  Nothing will be updated", name)
		}
	}
	fmt.Fprintln(e.out, "Hang tight while we grab the latest from your chart repositories...")
	var failed []string
	for _, known := range e.repositories.all() {
		if len(names) > 0 && !slices.Contains(names, known.Name) {
			continue
		}
		if err := e.refresh(known.Entry); err != nil {
			fmt.Fprintf(e.out, "...Unable to get an update from the %q chart repository (%s):\n\t%s\n", known.Name, known.URL, err)
			failed = append(failed, known.URL)
		} else {
			fmt.Fprintf(e.out, "...Successfully got an update from the %q chart repository\n", known.Name)
		}
	}
	if failed != nil {
		return fmt.Errorf("failed to update the following repositories: %s", failed)
	}
	fmt.Fprintln(e.out, "Update Complete. ⎈Happy Helming!⎈")
	return nil
}

func (e repoEditor) removeRepositories(names []string) error {
	if len(e.repositories.all()) == 0 {
		return errNoRepositories
	}
	for _, name := range names {
		if _, exists := e.repositories.find(name); !exists {
			return fmt.Errorf("no repo named %q found", name)
		}
		e.repositories.remove(name)
		fmt.Fprintf(e.out, "%q has been removed from your repositories\n", name)
	}
	return nil
}
