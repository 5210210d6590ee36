package envtest

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/klog/v2"

	"github.com/starkube/starkube/builtins"
	"github.com/starkube/starkube/builtins/kubectl"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/httpapi"
	"github.com/starkube/starkube/internal/private"
)

// ControllersVariable takes the values of --controllers. Without it there are none, as in envtest.
const ControllersVariable = "STARKUBE_CONTROLLERS"

func runAPIServer(path string, args []string) error {
	klog.SetLogger(logr.Discard()) // the streaming libraries log failures that they also send to the client
	s := readFlags(args)
	certificate, err := tls.LoadX509KeyPair(
		cmp.Or(s.values["tls-cert-file"], filepath.Join(s.values["cert-dir"], "apiserver.crt")),
		cmp.Or(s.values["tls-private-key-file"], filepath.Join(s.values["cert-dir"], "apiserver.key")))
	if err != nil {
		return fmt.Errorf("the serving certificate: %w", err)
	}
	// The port is open before the cluster is made, so that a health check waits instead of trying again later.
	socket, err := listen(s.values["bind-address"], cmp.Or(s.values["secure-port"], "6443"))
	if err != nil {
		return err
	}
	c, err := newCluster(filepath.Base(filepath.Dir(path)), s)
	if err != nil {
		return err
	}
	handler, err := authenticated(s, warnOnce(s.warnings, httpapi.Handler(c)))
	if err != nil {
		return err
	}
	go c.FollowWallClock(context.Background(), 1)
	return serve(socket, &http.Server{
		Handler:   handler,
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequestClientCert},
		ErrorLog:  log.New(io.Discard, "", 0), // a failed handshake is the client's to report
	})
}

func newCluster(folder string, s settings) (*cluster.Cluster, error) {
	options := []cluster.Option{
		cluster.WithStartTime(time.Now()),
		cluster.WithLoopbackWebhooks(),
		cluster.WithControllers(cmp.Or(os.Getenv(ControllersVariable), "none")),
	}
	if strings.HasPrefix(strings.TrimPrefix(folder, "v"), "1.") {
		options = append(options, cluster.WithKubernetesVersion(folder))
	}
	c, err := cluster.New(options...)
	if err != nil {
		return nil, err
	}
	builtins.UseImageLibrary(c)
	kubectl.InstallInContainers(c)
	serviceRange, _ := parseServiceRange(s.values["service-cluster-ip-range"])
	return c, private.Of(c).StandInForAPIServer(serviceRange, !slices.Contains(s.disabledPlugins, "ServiceAccount"))
}

// warnOnce prints the warnings. envtest discards that by default, so the first write gets them too, and its client logs them.
func warnOnce(warnings []string, next http.Handler) http.Handler {
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "Warning:", warning)
	}
	var once sync.Once
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			once.Do(func() {
				for _, warning := range warnings {
					header, _ := utilnet.NewWarningHeader(299, "", warning) // it refuses only control characters
					w.Header().Add("Warning", header)
				}
			})
		}
		next.ServeHTTP(w, r)
	})
}
