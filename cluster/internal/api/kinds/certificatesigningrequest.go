package kinds

import (
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

// CertificateSigningRequest asks a signer for a certificate.
var CertificateSigningRequest = define(definition[certificatesv1.CertificateSigningRequest]{
	gvk:          certificatesv1.SchemeGroupVersion.WithKind("CertificateSigningRequest"),
	plural:       "certificatesigningrequests",
	shortNames:   []string{"csr"},
	clusterScope: true,
	status: statusAt(func(csr *certificatesv1.CertificateSigningRequest) *certificatesv1.CertificateSigningRequestStatus {
		return &csr.Status
	}, validateVerdict),
	name: check.PathSegmentName,
	prepare: func(csr, old *certificatesv1.CertificateSigningRequest) {
		if old != nil {
			csr.Spec = old.Spec
		}
	},
	validateNew: validateSigningRequest,
	columns:     "Name, Age, SignerName, Requestor, RequestedDuration, Condition",
	cells: func(csr *certificatesv1.CertificateSigningRequest, now time.Time) []any {
		requested := none
		if seconds := csr.Spec.ExpirationSeconds; seconds != nil {
			requested = duration.HumanDuration(time.Duration(*seconds) * time.Second)
		}
		return []any{csr.Name, age(csr, now), csr.Spec.SignerName, csr.Spec.Username, requested, SigningStatus(&csr.Status)}
	},
	fields: func(csr *certificatesv1.CertificateSigningRequest) fields.Set {
		return fields.Set{"spec.signerName": csr.Spec.SignerName}
	},
})

func validateSigningRequest(root check.At, csr *certificatesv1.CertificateSigningRequest) {
	at, spec := root.In("spec"), &csr.Spec
	if block, _ := pem.Decode(spec.Request); block == nil || block.Type != "CERTIFICATE REQUEST" {
		at.In("request").Invalid(spec.Request, "PEM block type must be CERTIFICATE REQUEST")
	} else if _, err := x509.ParseCertificateRequest(block.Bytes); err != nil {
		at.In("request").Invalid(spec.Request, err.Error())
	}
	if len(spec.Usages) == 0 {
		at.In("usages").Required("")
	}
	for i, usage := range spec.Usages {
		check.OneOf(at.In("usages").Index(i), usage,
			"any", "cert sign", "client auth", "code signing", "content commitment", "crl sign", "data encipherment", "decipher only",
			"digital signature", "email protection", "encipher only", "ipsec end system", "ipsec tunnel", "ipsec user", "key agreement",
			"key encipherment", "microsoft sgc", "netscape sgc", "ocsp signing", "s/mime", "server auth", "signing", "timestamping")
	}
	if at.In("signerName").Present(spec.SignerName) && strings.Count(spec.SignerName, "/") != 1 {
		at.In("signerName").Invalid(spec.SignerName, "must be a fully qualified domain and path of the form 'example.com/signer-name'")
	}
	if spec.SignerName == "kubernetes.io/legacy-unknown" {
		at.In("signerName").Invalid(spec.SignerName, "the legacy signerName is not allowed via this API version")
	}
	if seconds := spec.ExpirationSeconds; seconds != nil && *seconds < 600 {
		at.In("expirationSeconds").Invalid(*seconds, "may not specify a duration less than 600 seconds (10 minutes)")
	}
}

func validateVerdict(at check.At, status *certificatesv1.CertificateSigningRequestStatus) {
	if hasVerdict(status, certificatesv1.CertificateApproved) && hasVerdict(status, certificatesv1.CertificateDenied) {
		at.In("conditions").Invalid(status.Conditions[len(status.Conditions)-1].Type, "Approved and Denied conditions are mutually exclusive")
	}
}

func hasVerdict(status *certificatesv1.CertificateSigningRequestStatus, verdict certificatesv1.RequestConditionType) bool {
	return slices.ContainsFunc(status.Conditions, func(c certificatesv1.CertificateSigningRequestCondition) bool { return c.Type == verdict })
}

// SigningStatus sums up a request as `kubectl get` does, such as "Approved,Issued".
func SigningStatus(status *certificatesv1.CertificateSigningRequestStatus) string {
	text := "Pending"
	if hasVerdict(status, certificatesv1.CertificateDenied) {
		text = "Denied"
	} else if hasVerdict(status, certificatesv1.CertificateApproved) {
		text = "Approved"
	}
	if hasVerdict(status, certificatesv1.CertificateFailed) {
		text += ",Failed"
	}
	if len(status.Certificate) > 0 {
		text += ",Issued"
	}
	return text
}
