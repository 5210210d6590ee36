package envtest

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/pflag"
)

func runEtcd(_ string, args []string) error {
	flags := pflag.NewFlagSet("etcd", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	urls := flags.String("listen-client-urls", "http://localhost:2379", "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	first, _, _ := strings.Cut(*urls, ",")
	location, err := url.Parse(first)
	if err != nil {
		return err
	}
	socket, err := listen(location.Hostname(), location.Port())
	if err != nil {
		return err
	}
	return serve(socket, &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/health" {
			http.Error(w, "starkube does not simulate etcd: its kube-apiserver keeps the objects itself", http.StatusNotImplemented)
			return
		}
		fmt.Fprint(w, `{"health":"true","reason":""}`)
	})})
}
