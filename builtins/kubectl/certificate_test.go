package kubectl_test

import (
	"crypto/ed25519"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"math/big"
	"testing"
	"time"
)

var janesKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

func (l *lab) pem(kind string, der []byte, err error) []byte {
	if err != nil {
		l.Fatal(err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

// approve has Jane ask for a certificate for an hour, and returns what she gets.
func (l *lab) approve(name, signer, usage string) string {
	der, err := x509.CreateCertificateRequest(nil, &x509.CertificateRequest{Subject: pkix.Name{CommonName: "jane", Organization: []string{"dev"}}}, janesKey)
	l.write("csr.yaml", fmt.Sprintf("apiVersion: certificates.k8s.io/v1\nkind: CertificateSigningRequest\nmetadata: {name: %s}\nspec: {request: %s, signerName: %s, usages: [%s], expirationSeconds: 3600}",
		name, base64.StdEncoding.EncodeToString(l.pem("CERTIFICATE REQUEST", der, err)), signer, usage))
	l.expect("apply -f csr.yaml", 0, "created")
	l.expect("get csr "+name, 0, "Pending")
	l.expect("certificate approve "+name, 0, "approved")
	certificate, err := base64.StdEncoding.DecodeString(l.expect("get csr "+name+" -o jsonpath={.status.certificate}", 0, ""))
	if err != nil {
		l.Fatal(err)
	}
	return string(certificate)
}

func TestAnIssuedCertificateIsACredential(t *testing.T) {
	l := newLab(t)
	certificate := l.approve("jane", "kubernetes.io/kube-apiserver-client", "client auth")
	if again := newLab(t).approve("jane", "kubernetes.io/kube-apiserver-client", "client auth"); again != certificate {
		t.Errorf("two clusters issued different certificates:\n%s%s", certificate, again)
	}
	l.expect("get csr", 0, "Approved,Issued")
	l.write("jane.crt", certificate)
	der, err := x509.MarshalPKCS8PrivateKey(janesKey)
	l.write("jane.key", string(l.pem("PRIVATE KEY", der, err)))
	l.expect("config set-credentials jane --client-certificate=jane.crt --client-key=jane.key --embed-certs", 0, "set")
	l.expect("--user=jane get pods", 1, `User "jane" cannot list`)
	l.expect("create rolebinding dev --clusterrole=view --group=dev", 0, "created")
	l.expect("--user=jane get pods", 0, "No resources")
	l.expect("--user=jane get pods --as=root", 1, `User "jane" cannot impersonate`)
	l.expect("run web --image=nginx", 0, "created")
	l.sleep(time.Minute)
	l.expect("--user=jane exec web -- ls", 1, `User "jane" cannot create resource "pods/exec"`)

	homemade := &x509.Certificate{SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "jane"}, NotAfter: l.cluster.Now().Add(time.Hour)}
	der, err = x509.CreateCertificate(nil, homemade, homemade, janesKey.Public(), janesKey)
	l.write("homemade.crt", string(l.pem("CERTIFICATE", der, err)))
	l.expect("--user=jane --client-certificate=homemade.crt get pods", 1, "Unauthorized")

	l.sleep(time.Hour)
	l.expect("--user=jane get pods", 1, "Unauthorized")
}

func TestSignersIssueOnlyWhatTheyAreFor(t *testing.T) {
	l := newLab(t)
	for i, c := range []struct{ signer, usage, want string }{
		{"kubernetes.io/kube-apiserver-client", "server auth", "Approved,Failed\n"},
		{"kubernetes.io/kubelet-serving", "server auth", "Approved,Failed\n"},
		{"example.com/own", "client auth", "Approved\n"},
	} {
		name := fmt.Sprint("request-", i)
		l.approve(name, c.signer, c.usage)
		l.expect("get csr "+name, 0, c.want)
	}
}
