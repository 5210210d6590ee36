package kubectl

import (
	"net/http"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/cmd/apply"
)

func applyCommand(r *run) *cobra.Command {
	cmd := newDeletionWaiter(r).awaitingDeletions(apply.NewCmdApply("kubectl", r.factory, r.streams))
	_ = cmd.Flags().Lookup("openapi-patch").Value.Set("false") // the compiled-in types give the same patch, sooner
	takeOver(child(cmd, "edit-last-applied"), func(cmd *cobra.Command, args []string) error {
		return editLastApplied(r, cmd, args)
	})
	original := cmd.Run
	return takeOver(cmd, func(cmd *cobra.Command, args []string) error {
		if !isOn(cmd, "server-side") {
			r.client.intercept = chain(r.client.intercept, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
				return hideConflicts(r.names, request, next)
			})
		}
		listPrunedKinds(r.stdio, r.client, cmd)
		original(cmd, args)
		return nil
	})
}

// hideConflicts hides a conflict from the library, which would retry for four real seconds. Nothing else writes
// meanwhile, so the cause can only be a stale resourceVersion in the file. --force still sees a failure that it can handle.
func hideConflicts(names *fileNames, request *http.Request, next http.RoundTripper) (*http.Response, error) {
	const alias = "FinalConflict"
	response, err := next.RoundTrip(request)
	if err != nil || request.Method != http.MethodPatch || response.StatusCode != http.StatusConflict {
		return response, err
	}
	names.add(alias, string(metav1.StatusReasonConflict))
	return response, rewrite(response, func(status *metav1.Status) error {
		status.Reason, status.Code = alias, http.StatusUnprocessableEntity
		return nil
	})
}
