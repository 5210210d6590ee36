package kubectl

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	"github.com/spf13/cobra"
	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/cmd/certificates"
	"k8s.io/kubectl/pkg/scheme"
)

// certificateCommand dates an approval or a denial by the cluster's clock.
func (r *run) certificateCommand() *cobra.Command {
	cmd := certificates.NewCmdCertificate(r.factory, r.streams)
	for _, verdict := range cmd.Commands() {
		verdict.PreRun = func(*cobra.Command, []string) { r.intercept = r.dateVerdict }
	}
	return cmd
}

func (r *run) dateVerdict(request *http.Request, next http.RoundTripper) (*http.Response, error) {
	if request.Method != http.MethodPut {
		return next.RoundTrip(request)
	}
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	var signing certificatesv1.CertificateSigningRequest
	if _, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, &signing); err != nil {
		return nil, err
	}
	if conditions := signing.Status.Conditions; len(conditions) > 0 && conditions[len(conditions)-1].LastTransitionTime.IsZero() {
		conditions[len(conditions)-1].LastUpdateTime = metav1.NewTime(r.cluster.Now())
	}
	if body, err = json.Marshal(&signing); err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Set("Content-Type", "application/json")
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return next.RoundTrip(request)
}
