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

// noteRequester says in a new signing request who has made it.
func (c *Chain) noteRequester(r *Request) error {
	if csr, ok := created[*certificatesv1.CertificateSigningRequest](r); ok {
		requester := cmp.Or(r.User, access.Administrator())
		csr.Spec.Username, csr.Spec.UID, csr.Spec.Groups, csr.Spec.Extra = requester.GetName(), requester.GetUID(), requester.GetGroups(), nil
	}
	return nil
}

// guardSigners keeps a signing request from making an administrator, and its approval to those whom the signer trusts.
func (c *Chain) guardSigners(r *Request) error {
	csr, ok := r.Object.(*certificatesv1.CertificateSigningRequest)
	if !ok {
		return nil
	}
	signer := csr.Spec.SignerName
	if r.Subresource == "approval" && r.User != nil && !c.mayApprove(r.User, signer) {
		return r.forbid(fmt.Errorf("user not permitted to approve requests with signerName %q", signer))
	}
	if block, _ := pem.Decode(csr.Spec.Request); block != nil && r.Old == nil && signer == certificatesv1.KubeAPIServerClientSignerName {
		if request, err := x509.ParseCertificateRequest(block.Bytes); err == nil && slices.Contains(request.Subject.Organization, user.SystemPrivilegedGroup) {
			return r.forbid(fmt.Errorf("use of %s signer with %s group is not allowed", signer, user.SystemPrivilegedGroup))
		}
	}
	return nil
}

func (c *Chain) mayApprove(approver user.Info, signer string) bool {
	domain, _, _ := strings.Cut(signer, "/")
	return slices.ContainsFunc([]string{signer, domain + "/*"}, func(name string) bool {
		return c.RBAC.Require(authorizer.AttributesRecord{
			User: approver, Verb: "approve", ResourceRequest: true, APIGroup: certificatesv1.GroupName, Resource: "signers", Name: name,
		}) == nil
	})
}
