package builtins

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"fmt"
	"time"

	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"

	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/internal/pki"
)

var x509ParseBuiltin = Builtin{
	Name: "x509.parse", Group: "encoding", Params: "text",
	Doc: `Returns what the first key, request or certificate in PEM text says, as a dict, or None.
All have a type ("key", "request" or "certificate"), algorithm, size and public_key. A key has itself as pkcs1 and pkcs8.
The others have subject, dns_names, ip_addresses, uris and emails, and a certificate also issuer, serial, not_before,
not_after, is_ca and self_signed.`,
	Example: `assert.eq(x509.parse(x509.key("a"))["type"], "key")
assert.eq(x509.parse("nothing"), None)`,
	Run: func(c *Call) (starlark.Value, error) {
		var text string
		if err := c.Unpack(&text); err != nil {
			return nil, err
		}
		switch parsed := pki.Parse(text).(type) {
		case crypto.Signer:
			facts := keyFacts("key", parsed.Public())
			facts["pkcs1"], facts["pkcs8"] = pki.PKCS1(parsed), pki.PKCS8(parsed)
			return value.FromJSON(facts), nil
		case *x509.CertificateRequest:
			return value.FromJSON(nameFacts("request", parsed)), nil
		case *x509.Certificate:
			return certificateFacts(parsed), nil
		}
		return nil, nil
	},
}

func keyFacts(kind string, public crypto.PublicKey) fields {
	der, _ := x509.MarshalPKIXPublicKey(public) // a key of another algorithm has none
	facts := fields{"type": kind, "algorithm": "Ed25519", "size": int64(256), "public_key": pki.EncodePEM("PUBLIC KEY", der)}
	switch public := public.(type) {
	case *rsa.PublicKey:
		facts["algorithm"], facts["size"] = "RSA", int64(public.N.BitLen())
	case *ecdsa.PublicKey:
		facts["algorithm"], facts["size"] = "ECDSA", int64(public.Params().BitSize)
	}
	return facts
}

func nameFacts(kind string, names *x509.CertificateRequest) fields {
	facts := keyFacts(kind, names.PublicKey)
	facts["subject"] = (*subject)(&names.Subject).facts()
	facts["dns_names"] = printed(names.DNSNames)
	facts["ip_addresses"] = printed(names.IPAddresses)
	facts["uris"] = printed(names.URIs)
	facts["emails"] = printed(names.EmailAddresses)
	return facts
}

func certificateFacts(c *x509.Certificate) starlark.Value {
	facts := nameFacts("certificate", &x509.CertificateRequest{
		PublicKey: c.PublicKey, Subject: c.Subject,
		DNSNames: c.DNSNames, IPAddresses: c.IPAddresses, URIs: c.URIs, EmailAddresses: c.EmailAddresses,
	})
	facts["issuer"] = (*subject)(&c.Issuer).facts()
	facts["serial"] = c.SerialNumber.Text(16)
	facts["is_ca"] = c.IsCA
	facts["self_signed"] = bytes.Equal(c.RawIssuer, c.RawSubject) &&
		c.CheckSignature(c.SignatureAlgorithm, c.RawTBSCertificate, c.Signature) == nil
	dict := value.FromJSON(facts).(*starlark.Dict)
	_ = dict.SetKey(starlark.String("not_before"), startime.Time(c.NotBefore.In(time.UTC)))
	_ = dict.SetKey(starlark.String("not_after"), startime.Time(c.NotAfter.In(time.UTC)))
	return dict
}

func (s *subject) facts() fields {
	facts := fields{}
	for name, list := range s.lists() {
		if len(*list) > 0 {
			facts[name] = printed(*list)
		}
	}
	for name, single := range s.singles() {
		if *single != "" {
			facts[name] = []any{*single}
		}
	}
	return facts
}

func printed[T any](items []T) []any {
	all := make([]any, len(items))
	for i, item := range items {
		all[i] = fmt.Sprint(item)
	}
	return all
}
