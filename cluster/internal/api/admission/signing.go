package admission

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/starkube/starkube/cluster/internal/api/access"
)

// setRequester records in a new CertificateSigningRequest who has made it.
func (c *Chain) setRequester(r *Request) error {
	if csr, ok := created[*certificatesv1.CertificateSigningRequest](r); ok {
		requester := cmp.Or(r.User, access.Administrator())
		csr.Spec.Username = requester.GetName()
		csr.Spec.UID = requester.GetUID()
		csr.Spec.Groups = requester.GetGroups()
		csr.Spec.Extra = nil
	}
	return nil
}

// checkSigningRequest refuses a client certificate for system:masters, and an approval by someone who may not approve
// for the signer.
func (c *Chain) checkSigningRequest(r *Request) error {
	csr, ok := r.Object.(*certificatesv1.CertificateSigningRequest)
	if !ok {
		return nil
	}
	signer := csr.Spec.SignerName
	if r.Subresource == "approval" && r.User != nil && !c.mayApprove(r.User, signer) {
		return r.forbid(fmt.Errorf("user not permitted to approve requests with signerName %q", signer))
	}
	block, _ := pem.Decode(csr.Spec.Request)
	if block != nil && r.Old == nil && signer == certificatesv1.KubeAPIServerClientSignerName {
		request, err := x509.ParseCertificateRequest(block.Bytes)
		if err == nil && slices.Contains(request.Subject.Organization, user.SystemPrivilegedGroup) {
			return r.forbid(fmt.Errorf("use of %s signer with %s group is not allowed", signer, user.SystemPrivilegedGroup))
		}
	}
	return nil
}

func (c *Chain) mayApprove(approver user.Info, signer string) bool {
	domain, _, _ := strings.Cut(signer, "/")
	return slices.ContainsFunc([]string{signer, domain + "/*"}, func(name string) bool {
		return c.RBAC.Require(authorizer.AttributesRecord{
			User:            approver,
			Verb:            "approve",
			ResourceRequest: true,
			APIGroup:        certificatesv1.GroupName,
			Resource:        "signers",
			Name:            name,
		}) == nil
	})
}
