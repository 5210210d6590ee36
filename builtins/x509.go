package builtins

import (
	"crypto"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"time"

	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"

	"github.com/starkube/starkube/internal/pki"
)

var x509KeyBuiltin = Builtin{
	Name: "x509.key", Group: "encoding", Params: `seed, algorithm="ECDSA", size=None`,
	Doc: `Returns a private key in PEM, which follows from a text and so keeps nothing secret.
algorithm is "RSA", "ECDSA" or "Ed25519". An object's UID makes a good seed.`,
	Example: `assert.eq(x509.key("a"), x509.key("a"))
assert.eq(x509.parse(x509.key("a", "ECDSA", 384))["size"], 384)`,
	Run: func(c *Call) (starlark.Value, error) {
		var seed string
		var size int
		algorithm := "ECDSA"
		if err := c.Unpack(&seed, &algorithm, &size); err != nil {
			return nil, err
		}
		key, err := pki.NewKey(seed, algorithm, size)
		if err != nil {
			return nil, err
		}
		return starlark.String(pki.PKCS8(key)), nil
	},
}

var x509RequestBuiltin = Builtin{
	Name: "x509.request", Group: "encoding", Params: "key, subject=None, *, dns_names=None, ip_addresses=None, uris=None, emails=None",
	Doc: `Returns a certificate signing request in PEM.
subject maps CN, O, OU, C, ST, L, STREET, POSTALCODE and SERIALNUMBER to a text or a list of texts.`,
	Example: `request = x509.request(x509.key("a"), {"CN": "jane", "O": ["developers"]})
assert.eq(x509.parse(request)["subject"], {"CN": ["jane"], "O": ["developers"]})`,
	Run: func(c *Call) (starlark.Value, error) {
		var key privateKey
		var request x509.CertificateRequest
		var addresses, uris texts
		err := c.Unpack(&key, (*subject)(&request.Subject), (*texts)(&request.DNSNames), &addresses, &uris, (*texts)(&request.EmailAddresses))
		if err != nil {
			return nil, err
		}
		for _, text := range addresses {
			address := net.ParseIP(text)
			if address == nil {
				return nil, fmt.Errorf("for parameter ip_addresses: %q is not an IP address", text)
			}
			request.IPAddresses = append(request.IPAddresses, address)
		}
		for _, text := range uris {
			uri, err := url.Parse(text)
			if err != nil {
				return nil, fmt.Errorf("for parameter uris: %w", err)
			}
			request.URIs = append(request.URIs, uri)
		}
		der, err := x509.CreateCertificateRequest(nil, &request, key.Signer)
		return starlark.String(pki.EncodePEM("CERTIFICATE REQUEST", der)), err
	},
}

var x509SignBuiltin = Builtin{
	Name: "x509.sign", Group: "encoding", Params: "request, key, not_before, not_after, *, issuer=None, is_ca=False, usages=None",
	Doc: `Returns a certificate for a request, in PEM.
key is that of issuer, which is a certificate. Without one, the certificate signs itself. usages are named as in a
CertificateSigningRequest, such as "server auth".`,
	Example: `key = x509.key("a")
certificate = x509.sign(x509.request(key, dns_names=["example.com"]), key, time.now(), time.now() + time.hour)
assert.true(x509.parse(certificate)["self_signed"])`,
	Run: func(c *Call) (starlark.Value, error) {
		var requestText, issuerText string
		var key privateKey
		var start, end startime.Time
		var isCA bool
		var usages texts
		if err := c.Unpack(&requestText, &key, &start, &end, &issuerText, &isCA, &usages); err != nil {
			return nil, err
		}
		request, ok := pki.Parse(requestText).(*x509.CertificateRequest)
		if !ok {
			return nil, errors.New("for parameter request: want a certificate signing request in PEM")
		}
		issuer, ok := pki.Parse(issuerText).(*x509.Certificate)
		if !ok && issuerText != "" {
			return nil, errors.New("for parameter issuer: want a certificate in PEM")
		}
		template := &x509.Certificate{
			RawSubject:     request.RawSubject,
			DNSNames:       request.DNSNames,
			IPAddresses:    request.IPAddresses,
			URIs:           request.URIs,
			EmailAddresses: request.EmailAddresses,
			NotBefore:      time.Time(start),
			NotAfter:       time.Time(end),
			IsCA:           isCA,
		}
		if err := setUsages(template, usages); err != nil {
			return nil, err
		}
		text, err := pki.Sign(template, issuer, request.PublicKey, key.Signer)
		return starlark.String(text), err
	},
}

// The usages in the order of their bits and numbers in package x509.
var (
	keyUsages = []string{
		"digital signature", "content commitment", "key encipherment", "data encipherment", "key agreement", "cert sign", "crl sign",
		"encipher only", "decipher only",
	}
	extendedKeyUsages = []string{
		"any", "server auth", "client auth", "code signing", "email protection", "ipsec end system", "ipsec tunnel", "ipsec user",
		"timestamping", "ocsp signing", "microsoft sgc", "netscape sgc",
	}
)

func setUsages(template *x509.Certificate, usages []string) error {
	if template.IsCA {
		template.KeyUsage = x509.KeyUsageCertSign
	}
	for _, usage := range usages {
		if other, isAlias := map[string]string{"signing": "digital signature", "s/mime": "email protection"}[usage]; isAlias {
			usage = other
		}
		switch bit, number := slices.Index(keyUsages, usage), slices.Index(extendedKeyUsages, usage); {
		case bit >= 0:
			template.KeyUsage |= 1 << bit
		case number >= 0:
			template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsage(number))
		default:
			return fmt.Errorf("for parameter usages: %q is not a key usage", usage)
		}
	}
	return nil
}

type privateKey struct{ crypto.Signer }

func (k *privateKey) Unpack(v starlark.Value) error {
	text, _ := starlark.AsString(v)
	var ok bool
	k.Signer, ok = pki.Parse(text).(crypto.Signer)
	if !ok {
		return errors.New("want a private key in PEM")
	}
	return nil
}

type subject pkix.Name

// lists returns the parts of the name that can have several values.
func (s *subject) lists() map[string]*[]string {
	return map[string]*[]string{
		"O": &s.Organization, "OU": &s.OrganizationalUnit, "C": &s.Country, "ST": &s.Province, "L": &s.Locality,
		"STREET": &s.StreetAddress, "POSTALCODE": &s.PostalCode,
	}
}

func (s *subject) singles() map[string]*string {
	return map[string]*string{"CN": &s.CommonName, "SERIALNUMBER": &s.SerialNumber}
}

func (s *subject) Unpack(v starlark.Value) error {
	parts, ok := v.(*starlark.Dict)
	if !ok {
		return fmt.Errorf("got %s, want a dict", v.Type())
	}
	for key, item := range parts.Entries() {
		name, _ := starlark.AsString(key)
		var values texts
		if text, isText := starlark.AsString(item); isText {
			values = texts{text}
		} else if err := values.Unpack(item); err != nil {
			return err
		}
		switch list, single := s.lists()[name], s.singles()[name]; {
		case list != nil:
			*list = values
		case single != nil && len(values) == 1:
			*single = values[0]
		default:
			return fmt.Errorf("got %s: %s, want one CN or SERIALNUMBER, or any of %v", key, item, slices.Sorted(maps.Keys(s.lists())))
		}
	}
	return nil
}
