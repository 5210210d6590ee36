package helm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	"helm.sh/helm/v4/pkg/downloader"
	"helm.sh/helm/v4/pkg/getter"
	"helm.sh/helm/v4/pkg/registry"
	"helm.sh/helm/v4/pkg/repo/v1"
	"oras.land/oras-go/v2/registry/remote/auth"

	kubeclient "github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

// anyVersion is the constraint that admits pre-releases too.
const anyVersion = ">0.0.0-0"

func needsNetwork(address string) error {
	return fmt.Errorf("reading %s needs the network, which a script may use only with --allow-host", address)
}

// fetcher downloads charts and the indexes of repositories.
type fetcher struct {
	ctx     context.Context
	command *cluster.Command
	cluster kubeclient.Client
	options *globalOptions
	files   chartFiles
	home    *tempHome
}

func newFetcher(r *run) fetcher {
	return fetcher{
		ctx:     r.ctx,
		command: r.command,
		cluster: r.cluster,
		options: r.options,
		files:   r.files,
		home:    r.home,
	}
}

// getters are the library's own, without those of plugins.
func (f fetcher) getters() getter.Providers {
	providers := getter.Getters()
	for i, provider := range providers {
		providers[i].New = func(options ...getter.Option) (getter.Getter, error) {
			inner, err := provider.New(options...)
			return guardedGetter{inner: inner, ctx: f.ctx, command: f.command}, err
		}
	}
	return providers
}

// guardedGetter uses the network only if the shell may, and can be interrupted.
type guardedGetter struct {
	inner   getter.Getter
	ctx     context.Context
	command *cluster.Command
}

func (g guardedGetter) Get(address string, options ...getter.Option) (*bytes.Buffer, error) {
	if !g.command.Network {
		return nil, needsNetwork(address)
	}
	var content *bytes.Buffer
	done := make(chan error, 1)
	go func() {
		var err error
		content, err = g.inner.Get(address, options...)
		done <- err
	}()
	select {
	case err := <-done:
		return content, err
	case <-g.ctx.Done():
		return nil, g.ctx.Err()
	}
}

// source says where a chart comes from. Its entry has no name.
type source struct {
	repo.Entry
	version          string
	devel, plainHTTP bool
}

func credentialFlags(flags *pflag.FlagSet, entry *repo.Entry) {
	flags.StringVar(&entry.Username, "username", "", "the user name for the repository")
	flags.StringVar(&entry.Password, "password", "", "the password for the repository")
	flags.BoolVar(&entry.PassCredentialsAll, "pass-credentials", false, "send the credentials to every domain")
	flags.StringVar(&entry.CertFile, "cert-file", "", "a client certificate")
	flags.StringVar(&entry.KeyFile, "key-file", "", "the key of the client certificate")
	flags.StringVar(&entry.CAFile, "ca-file", "", "the authorities to trust")
	flags.BoolVar(&entry.InsecureSkipTLSVerify, "insecure-skip-tls-verify", false, "trust any server")
}

func (c chartFiles) resolveCredentials(entry *repo.Entry) (err error) {
	for _, name := range []*string{&entry.CertFile, &entry.KeyFile, &entry.CAFile} {
		if *name != "" && err == nil {
			*name, err = c.command.Resolve(*name)
		}
	}
	return err
}

func (s *source) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.URL, "repo", "", "the URL of the chart's repository")
	flags.StringVar(&s.version, "version", "", "the chart's version, or a constraint on it")
	flags.BoolVar(&s.devel, "devel", false, "admit pre-releases")
	flags.BoolVar(&s.plainHTTP, "plain-http", false, "reach a registry without TLS")
	credentialFlags(flags, &s.Entry)
	refuseFlags(flags, "verify", "keyring", "prov")
}

// locate returns the host's path of a chart, which it downloads unless it is a folder or an archive.
func (f fetcher) locate(name string, from source) (string, error) {
	if from.URL == "" && !strings.Contains(name, "://") {
		path, err := f.files.resolveTree(name)
		if err != nil {
			return "", err
		}
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
		if filepath.IsAbs(name) || strings.HasPrefix(name, ".") {
			return "", fmt.Errorf("path %q not found", name)
		}
	}
	return f.download(name, from)
}

// download fetches a chart's archive into the run's temporary folder.
func (f fetcher) download(name string, from source) (string, error) {
	if err := errors.Join(f.home.create(), f.files.resolveCredentials(&from.Entry)); err != nil {
		return "", err
	}
	if from.devel {
		from.version = cmp.Or(from.version, anyVersion)
	}
	var err error
	if from.URL != "" {
		if name, err = f.findInRepository(name, &from); err != nil {
			return "", err
		}
	}
	d := downloader.ChartDownloader{
		Out:              f.command.Stderr,
		Getters:          f.getters(),
		RepositoryConfig: f.home.repositoryFile(),
		RepositoryCache:  f.home.dir,
		ContentCache:     f.home.dir,
		Options: []getter.Option{
			getter.WithBasicAuth(from.Username, from.Password), getter.WithPassCredentialsAll(from.PassCredentialsAll),
			getter.WithTLSClientConfig(from.CertFile, from.KeyFile, from.CAFile), getter.WithInsecureSkipVerifyTLS(from.InsecureSkipTLSVerify),
			getter.WithPlainHTTP(from.plainHTTP),
		},
	}
	if registry.IsOCI(name) {
		if d.RegistryClient, err = f.registryClient(name, from); err != nil {
			return "", err
		}
		d.Options = append(d.Options, getter.WithRegistryClient(d.RegistryClient))
	}
	path, _, err := d.DownloadTo(name, from.version, f.home.dir)
	return path, err
}

// findInRepository returns a chart's URL. If that is on another server, it takes the password out of from.
func (f fetcher) findInRepository(name string, from *source) (string, error) {
	entry := from.Entry
	entry.Name = "direct"
	indexFile, err := f.downloadIndex(&entry, filepath.Join(f.home.dir, entry.Name))
	if err != nil {
		return "", unreachable(entry.URL, err)
	}
	index, err := repo.LoadIndexFile(indexFile)
	if err != nil {
		return "", err
	}
	found, err := index.Get(name, from.version)
	if err != nil || len(found.URLs) == 0 {
		wanted := fmt.Sprintf("chart %q", name)
		if from.version != "" {
			wanted += fmt.Sprintf(" version %q", from.version)
		}
		return "", repo.ChartNotFoundError{Chart: wanted, RepoURL: from.URL}
	}
	address, err := repo.ResolveReferenceURL(from.URL, found.URLs[0])
	if !from.PassCredentialsAll && origin(address) != origin(from.URL) {
		from.Username, from.Password = "", ""
	}
	return address, err
}

func origin(address string) string {
	if parsed, err := url.Parse(address); err == nil {
		return parsed.Scheme + "://" + parsed.Host
	}
	return address
}

// registryClient has only the credentials of the command line, so it runs none of Docker's credential programs.
func (f fetcher) registryClient(address string, from source) (*registry.Client, error) {
	if !f.command.Network {
		return nil, needsNetwork(address)
	}
	client := &http.Client{Transport: interruptible{ctx: f.ctx}}
	authorizer := auth.Client{Client: client}
	if parsed, err := url.Parse(address); err == nil && from.Username != "" {
		authorizer.Credential = auth.StaticCredential(parsed.Host, auth.Credential{Username: from.Username, Password: from.Password})
	}
	options := []registry.ClientOption{
		registry.ClientOptWriter(f.command.Stderr), registry.ClientOptHTTPClient(client), registry.ClientOptAuthorizer(authorizer),
		registry.ClientOptCredentialsFile(filepath.Join(f.home.dir, "registry.json")),
	}
	if from.plainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	return registry.NewClient(options...)
}

type interruptible struct{ ctx context.Context }

func (i interruptible) RoundTrip(request *http.Request) (*http.Response, error) {
	return http.DefaultTransport.RoundTrip(request.WithContext(i.ctx))
}
