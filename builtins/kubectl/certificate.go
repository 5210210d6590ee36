package kubectl

import (
	"net/http"

	"github.com/spf13/cobra"
	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/cmd/certificates"
)

// certificateCommand dates an approval or a denial by the cluster's clock.
func (r *run) certificateCommand() *cobra.Command {
	cmd := certificates.NewCmdCertificate(r.factory, r.streams)
	for _, verdict := range cmd.Commands() {
		verdict.PreRun = func(*cobra.Command, []string) { r.intercept = amend(http.MethodPut, r.dateVerdict) }
	}
	return cmd
}

func (r *run) dateVerdict(signing *certificatesv1.CertificateSigningRequest) {
	if conditions := signing.Status.Conditions; len(conditions) > 0 && conditions[len(conditions)-1].LastTransitionTime.IsZero() {
		conditions[len(conditions)-1].LastUpdateTime = metav1.NewTime(r.cluster.Now())
	}
}
