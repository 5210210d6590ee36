// Package envtest lets starkube stand in for the three programs that controller-runtime's envtest starts.
//
// The folder of assets holds links to starkube, which tells by the name that it was called by which one it is to be.
// kube-apiserver holds the whole cluster, so etcd has only to report that it is healthy. kubectl is the stock one.
package envtest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	_ "github.com/starkube/starkube/cmd/starkube/internal/envtest/help" // answers --help
)

const defaultVersion = "default"

var programs = map[string]func(path string, args []string) error{
	"etcd":           runEtcd,
	"kube-apiserver": runAPIServer,
	"kubectl":        runKubectl,
}

// Assets returns a folder for KUBEBUILDER_ASSETS, which it makes if need be. An empty version means the default.
func Assets(version string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	// The folder's name is how kube-apiserver learns the version.
	folder := filepath.Join(cache, "starkube", "envtest", fmt.Sprintf("%.8x", sha256.Sum256([]byte(self))), cmp.Or(version, defaultVersion))
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	for name := range programs {
		if err := os.Symlink(self, filepath.Join(folder, name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
	return folder, nil
}

// Main runs the program that the process was called as, if it is one of the three, and returns its exit status.
func Main(args []string) (status int, ran bool) {
	name := filepath.Base(args[0])
	run := programs[name]
	if run == nil {
		return 0, false
	}
	if err := run(args[0], args[1:]); err != nil {
		fmt.Fprintf(os.Stderr, "%s (starkube): %v\n", name, err)
		return 1, true
	}
	return 0, true
}

// listen opens a port of loopback. For every interface, it takes loopback alone.
func listen(host, port string) (net.Listener, error) {
	address, err := netip.ParseAddr(host)
	switch {
	case host == "" || host == "localhost" || address.IsUnspecified():
		host = "127.0.0.1"
	case err != nil || !address.IsLoopback():
		return nil, fmt.Errorf("starkube listens only on loopback, not on %s", host)
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

// serve answers requests until the process is told to stop.
func serve(socket net.Listener, server *http.Server) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	server.ReadHeaderTimeout = 30 * time.Second
	failed := make(chan error, 1)
	go func() {
		if server.TLSConfig != nil {
			failed <- server.ServeTLS(socket, "", "")
		} else {
			failed <- server.Serve(socket)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}
