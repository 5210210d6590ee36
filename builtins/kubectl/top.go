package kubectl

import (
	"net/http"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/cmd/top"
)

// topCommand makes every pod look new to `top pod`. When none has metrics, it would otherwise print an age by the wall clock.
func topCommand(r *run) *cobra.Command {
	cmd := top.NewCmdTop(r.factory, r.streams)
	child(cmd, "pod").PreRun = func(*cobra.Command, []string) { r.client.intercept = datePodsNow }
	return cmd
}

func datePodsNow(request *http.Request, next http.RoundTripper) (*http.Response, error) {
	if path := request.URL.Path; !strings.HasPrefix(path, "/api/v1/") || !strings.HasSuffix(path, "/pods") {
		return next.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	request.Header.Set("Accept", "application/json")
	response, err := next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	return response, rewrite(response, func(pods *corev1.PodList) error {
		for i := range pods.Items {
			pods.Items[i].CreationTimestamp = metav1.Now()
		}
		return nil
	})
}
