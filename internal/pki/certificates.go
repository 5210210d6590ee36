package pki

import (
	"crypto"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
)

// EncodePEM returns one block.
func EncodePEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

// Parse returns the first certificate, request or private key in PEM text, or nil.
func Parse(text string) any {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil
	}
	var parsed any
	var err error
	switch block.Type {
	case "CERTIFICATE":
		parsed, err = x509.ParseCertificate(block.Bytes)
	case "CERTIFICATE REQUEST", "NEW CERTIFICATE REQUEST":
		parsed, err = x509.ParseCertificateRequest(block.Bytes)
	case "PRIVATE KEY":
		parsed, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	case "RSA PRIVATE KEY":
		parsed, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	case "EC PRIVATE KEY":
		parsed, err = x509.ParseECPrivateKey(block.Bytes)
	}
	if err != nil {
		return nil
	}
	return parsed
}

// Sign returns a certificate for a public key, in PEM. Without an issuer it signs itself. Its serial number follows
// from its content, and without a source of randomness even an ECDSA signature is always the same.
func Sign(template, issuer *x509.Certificate, public crypto.PublicKey, signer crypto.Signer) (string, error) {
	der, err := x509.MarshalPKIXPublicKey(public)
	if err != nil {
		return "", err
	}
	if template.NotAfter.Before(template.NotBefore) {
		return "", errors.New("the certificate would end before it starts")
	}
	digest := sha256.Sum256(fmt.Append(der, template.NotBefore.UnixNano(), template.RawSubject, template.DNSNames))
	template.SerialNumber = new(big.Int).SetBytes(digest[:16])
	template.BasicConstraintsValid = true
	if issuer == nil {
		issuer = template
	}
	der, err = x509.CreateCertificate(nil, template, issuer, public, signer)
	return EncodePEM("CERTIFICATE", der), err
}
