package kubectl

import (
	"net/http"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// prunedByDefault is the library's own list, in its order.
const prunedByDefault = "core/v1/ConfigMap core/v1/Endpoints core/v1/PersistentVolumeClaim core/v1/Pod core/v1/ReplicationController " +
	"core/v1/Secret core/v1/Service batch/v1/Job batch/v1/CronJob networking.k8s.io/v1/Ingress apps/v1/DaemonSet apps/v1/Deployment " +
	"apps/v1/ReplicaSet apps/v1/StatefulSet core/v1/Namespace core/v1/PersistentVolume"

const pruneDeprecation = "Deprecated: kubectl apply will no longer prune non-namespaced resources by default when used with the " +
	"--namespace flag in a future release. To preserve the current behaviour, list the resources you want to target explicitly " +
	"in the --prune-allowlist flag."

// listPrunedKinds names the kinds that --prune covers by default. Left to itself, the library would warn of them on
// the process's own stderr and with the host's time. The warning still comes when the pruning starts.
func listPrunedKinds(stdio *stdio, client *client, cmd *cobra.Command) {
	if !isOn(cmd, "prune") || len(listFlag(cmd, "prune-allowlist")) > 0 {
		return
	}
	_ = cmd.Flags().Lookup("prune-allowlist").Value.(pflag.SliceValue).Replace(strings.Fields(prunedByDefault))
	warn := sync.OnceFunc(func() { stdio.logFrom("prune.go:71", 'W', pruneDeprecation) })
	client.intercept = chain(client.intercept, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Method == http.MethodGet && strings.HasSuffix(request.URL.Path, "/configmaps") {
			warn()
		}
		return next.RoundTrip(request)
	})
}
