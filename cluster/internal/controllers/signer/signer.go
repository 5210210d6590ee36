// Package signer issues the certificates of CertificateSigningRequests.
//
// Once a request is approved, and names one of the three built-in signers, its subject and usages are checked against
// what that signer allows. It then gets a certificate from the cluster's CA in its status, or a Failed condition.
// Requests for other signers are left to whoever runs them.
//
// Nothing here approves a request. A real cluster approves those of its own kubelets, and these make none.
package signer

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/api/access"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

const (
	maxDuration = 365 * 24 * time.Hour
	// backdating allows for clocks that differ.
	backdating = 5 * time.Minute
)

type signingRequest = certificatesv1.CertificateSigningRequest

// signer says what one of the built-in signers issues certificates for.
type signer struct {
	purpose  certificatesv1.KeyUsage
	forNodes bool
}

var signers = map[string]signer{
	certificatesv1.KubeAPIServerClientSignerName:        {purpose: certificatesv1.UsageClientAuth, forNodes: false},
	certificatesv1.KubeAPIServerClientKubeletSignerName: {purpose: certificatesv1.UsageClientAuth, forNodes: true},
	certificatesv1.KubeletServingSignerName:             {purpose: certificatesv1.UsageServerAuth, forNodes: true},
}

type controller struct {
	env      *control.Env
	requests control.View[*signingRequest]
}

// Start runs the controller.
func Start(env *control.Env) {
	c := &controller{env: env, requests: control.ViewOf[*signingRequest](env, kinds.CertificateSigningRequest)}
	env.Loop.Register("certificate-controller", c.reconcile).Watch(c.requests.Table)
}

// reconcile signs a request that is approved and has no outcome yet.
func (c *controller) reconcile(key store.Key) (_ control.Result, err error) {
	csr, ok := c.requests.Get(key)
	if !ok || kinds.SigningStatus(&csr.Status) != string(certificatesv1.CertificateApproved) {
		return control.Result{}, nil
	}
	s, builtin := signers[csr.Spec.SignerName]
	if !builtin {
		return control.Result{}, nil
	}
	csr = csr.DeepCopy()
	csr.Status.Certificate, err = c.issue(s, csr)
	if err != nil {
		csr.Status.Conditions = append(csr.Status.Conditions, certificatesv1.CertificateSigningRequestCondition{
			Type:               certificatesv1.CertificateFailed,
			Status:             corev1.ConditionTrue,
			Reason:             "SignerValidationFailure",
			Message:            err.Error(),
			LastUpdateTime:     c.env.Clock.Stamp(),
			LastTransitionTime: c.env.Clock.Stamp(),
		})
	}
	return control.Result{}, c.requests.UpdateStatus(csr)
}

// issue validates a request, and returns its certificate as PEM.
func (c *controller) issue(s signer, csr *signingRequest) ([]byte, error) {
	block, _ := pem.Decode(csr.Spec.Request)
	if block == nil {
		return nil, errors.New("PEM block type must be CERTIFICATE REQUEST")
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err == nil {
		err = s.validate(request, csr.Spec.Usages)
	}
	if err != nil {
		return nil, err
	}
	duration := maxDuration
	now := c.env.Clock.Now()
	if seconds := csr.Spec.ExpirationSeconds; seconds != nil {
		duration = min(duration, time.Duration(*seconds)*time.Second)
	}
	template := &x509.Certificate{
		SerialNumber:          new(big.Int).SetUint64(uint64(c.env.Dice.Fixed("certificate", string(csr.UID)))),
		Subject:               request.Subject,
		DNSNames:              request.DNSNames,
		IPAddresses:           request.IPAddresses,
		EmailAddresses:        request.EmailAddresses,
		URIs:                  request.URIs,
		NotBefore:             now.Add(-backdating),
		NotAfter:              now.Add(duration),
		BasicConstraintsValid: true,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	if s.purpose == certificatesv1.UsageServerAuth {
		template.ExtKeyUsage[0] = x509.ExtKeyUsageServerAuth
	}
	for _, usage := range csr.Spec.Usages {
		template.KeyUsage |= keyUsages[usage]
	}
	return access.Sign(template, request.PublicKey)
}

// keyUsages are those that every signer allows besides its purpose.
var keyUsages = map[certificatesv1.KeyUsage]x509.KeyUsage{
	certificatesv1.UsageDigitalSignature: x509.KeyUsageDigitalSignature,
	certificatesv1.UsageKeyEncipherment:  x509.KeyUsageKeyEncipherment,
}

func (s signer) validate(request *x509.CertificateRequest, usages []certificatesv1.KeyUsage) error {
	switch {
	case s.forNodes && !slices.Equal(request.Subject.Organization, []string{"system:nodes"}):
		return errors.New("subject organization is not system:nodes")
	case s.forNodes && !strings.HasPrefix(request.Subject.CommonName, "system:node:"):
		return errors.New("subject common name does not begin with system:node:")
	}
	for _, usage := range usages {
		if usage != s.purpose && keyUsages[usage] == 0 {
			return fmt.Errorf("invalid usage for %s certificate: %s", strings.TrimSuffix(string(s.purpose), " auth"), usage)
		}
	}
	if !slices.Contains(usages, s.purpose) {
		return fmt.Errorf("missing required usage for %s certificate: %s",
			strings.TrimSuffix(string(s.purpose), " auth"), s.purpose)
	}
	return nil
}
