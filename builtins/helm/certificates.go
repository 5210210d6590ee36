package helm

import (
	"crypto/tls"
	"crypto/x509"
	"math/big"
	"math/rand/v2"
	"reflect"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"

	"github.com/starkube/starkube/internal/pki"
)

// certificateFunctions replaces the gen functions. Each has the library make its certificate for a key from the seed,
// and signs it again with a serial number from the seed and the cluster's time. They take and return a type that the
// library does not export, with the fields Cert and Key, and so are made by reflection.
func certificateFunctions(source func() *rand.ChaCha8, now func() time.Time) template.FuncMap {
	library := sprig.GenericFuncMap()
	functions := template.FuncMap{"genPrivateKey": func(kind string) (string, error) { return privateKey(source(), kind) }}
	for _, name := range []string{"genCA", "genSelfSignedCert", "genSignedCert"} {
		original := reflect.ValueOf(library[name+"WithKey"])
		withKey := func(args []reflect.Value) []reflect.Value {
			results := original.Call(args)
			if !results[1].IsNil() {
				return results
			}
			made := reflect.New(results[0].Type()).Elem()
			made.Set(results[0])
			authority := made
			if name == "genSignedCert" {
				authority = args[len(args)-2]
			}
			text, err := signAgain(made, authority, pki.Draw(source(), 16), now())
			made.FieldByName("Cert").SetString(text)
			return []reflect.Value{made, reflect.ValueOf(&err).Elem()}
		}
		functions[name+"WithKey"] = reflect.MakeFunc(original.Type(), withKey).Interface()
		functions[name] = reflect.MakeFunc(reflect.TypeOf(library[name]), func(args []reflect.Value) []reflect.Value {
			return withKey(append(args, reflect.ValueOf(pki.PKCS1(pki.RSAKey(source(), 2048)))))
		}).Interface()
	}
	return functions
}

func signAgain(made, authority reflect.Value, serial []byte, now time.Time) (string, error) {
	parse := func(pair reflect.Value) (tls.Certificate, error) {
		return tls.X509KeyPair([]byte(pair.FieldByName("Cert").String()), []byte(pair.FieldByName("Key").String()))
	}
	subject, err := parse(made)
	if err != nil {
		return "", err
	}
	signer, err := parse(authority)
	if err != nil {
		return "", err
	}
	leaf := subject.Leaf
	leaf.NotAfter = now.Add(leaf.NotAfter.Sub(leaf.NotBefore).Round(time.Hour))
	leaf.NotBefore = now
	leaf.SerialNumber = new(big.Int).SetBytes(serial)
	// Without a source of randomness, even an ECDSA signature is always the same.
	der, err := x509.CreateCertificate(nil, leaf, signer.Leaf, leaf.PublicKey, signer.PrivateKey)
	return pki.EncodePEM("CERTIFICATE", der), err
}
