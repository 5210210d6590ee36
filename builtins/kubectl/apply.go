package kubectl

import (
	"net/http"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/cmd/apply"
)

func (r *run) applyCommand() *cobra.Command {
	cmd := r.awaitingDeletions(apply.NewCmdApply("kubectl", r.factory, r.streams))
	_ = cmd.Flags().Lookup("openapi-patch").Value.Set("false") // the compiled-in types give the same patch, sooner
	takeOver(child(cmd, "edit-last-applied"), r.editLastApplied)
	original := cmd.Run
	return takeOver(cmd, func(cmd *cobra.Command, args []string) error {
		if !isOn(cmd, "server-side") {
			r.intercept = chain(r.intercept, r.finalConflicts)
		}
		r.spellOutPruning(cmd)
		original(cmd, args)
		return nil
	})
}

// finalConflicts hides a conflict from the library, which would retry for four real seconds. Nothing else writes
// meanwhile, so the cause can only be a stale resourceVersion in the file. --force still sees a failure that it mends.
func (r *run) finalConflicts(request *http.Request, next http.RoundTripper) (*http.Response, error) {
	const alias = "FinalConflict"
	response, err := next.RoundTrip(request)
	if err != nil || request.Method != http.MethodPatch || response.StatusCode != http.StatusConflict {
		return response, err
	}
	r.files.pairs = append(r.files.pairs, [2]string{alias, string(metav1.StatusReasonConflict)})
	return response, rewrite(response, func(status *metav1.Status) error {
		status.Reason, status.Code = alias, http.StatusUnprocessableEntity
		return nil
	})
}
