package access

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	_ "embed"
	"encoding/pem"
	"slices"
	"sync"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"
)

// RootCA is the certificate of the cluster's authority, in PEM. It is the same for all clusters and its key is no
// secret, so what it signs is never accepted from outside the process.
//
//go:embed ca.crt
var RootCA string

// authorityKey is an Ed25519 key, whose signatures need no chance.
var authorityKey = sync.OnceValue(func() ed25519.PrivateKey {
	seed := sha256.Sum256([]byte("starkube"))
	return ed25519.NewKeyFromSeed(seed[:])
})

var authority = sync.OnceValue(func() *x509.Certificate {
	block, _ := pem.Decode([]byte(RootCA))
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		panic(err) // it is embedded
	}
	return certificate
})

// Sign returns the authority's certificate for a public key, in PEM. The template must have a serial number.
func Sign(template *x509.Certificate, key any) ([]byte, error) {
	der, err := x509.CreateCertificate(nil, template, authority(), key, authorityKey())
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), nil
}

// HolderOf returns the user whom the authority has given a client certificate.
func HolderOf(certificate *x509.Certificate, now time.Time) (user.Info, error) {
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), CurrentTime: now, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	options.Roots.AddCert(authority())
	if _, err := certificate.Verify(options); err != nil {
		return nil, err
	}
	subject := certificate.Subject
	return &user.DefaultInfo{Name: subject.CommonName, Groups: slices.Concat(subject.Organization, []string{user.AllAuthenticated})}, nil
}
