package helm_test

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"
	"sigs.k8s.io/yaml"
)

func TestKeysAndHashesFollowFromTheSeedAndAreValid(t *testing.T) {
	render := func(seed int64) (l *lab, text string) {
		l = newLab(t, false, seed)
		l.write("c/templates/a.yaml", `
{{- $ca := genCA "root" 10 }}
{{- $curve := genCAWithKey "curve" 10 (genPrivateKey "ecdsa") }}
{{- $rebuilt := buildCustomCert (b64enc $curve.Cert) (b64enc $curve.Key) }}
{{- $self := genSelfSignedCertWithKey "web" nil (list "web") 1 (genPrivateKey "ed25519") }}
chains:
- {{ list $ca (genSignedCert "web" (list "10.0.0.1") (list "web") 1 $ca) | toJson }}
- {{ list $curve (genSignedCertWithKey "web" nil (list "web") 1 $rebuilt $ca.Key) | toJson }}
- {{ list $self $self | toJson }}
user: {{ htpasswd "jo" "secret" }}
sealed: {{ encryptAES "key" "text" }}
opened: {{ encryptAES "key" "sixteen letters." | decryptAES "key" }}`)
		return l, l.expect(0, "helm template c")
	}
	l, text := render(1)
	if _, again := render(1); again != text {
		t.Errorf("one seed gave\n%s\nand\n%s", text, again)
	}
	var got struct {
		Chains       [][2]struct{ Cert, Key string }
		User, Opened string
	}
	if err := yaml.Unmarshal([]byte(text), &got); err != nil || len(got.Chains) != 3 {
		t.Fatal(err, text)
	}
	if _, other := render(2); strings.Contains(other, got.User) || strings.Contains(other, got.Chains[0][0].Key[40:90]) {
		t.Error("two seeds give the same secrets")
	}
	for i, chain := range got.Chains {
		pair, err := tls.X509KeyPair([]byte(chain[1].Cert), []byte(chain[1].Key))
		if err != nil {
			t.Fatal(i, err)
		}
		roots, now := x509.NewCertPool(), l.cluster.Now()
		roots.AppendCertsFromPEM([]byte(chain[0].Cert))
		if _, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "web", CurrentTime: now}); err != nil {
			t.Error(i, err)
		}
		if !pair.Leaf.NotAfter.Equal(now.Add(24 * time.Hour)) {
			t.Errorf("certificate %d ends at %v", i, pair.Leaf.NotAfter)
		}
	}
	if err := bcrypt.CompareHashAndPassword([]byte(strings.TrimPrefix(got.User, "jo:")), []byte("secret")); err != nil {
		t.Error(err)
	}
	if got.Opened != "sixteen letters." {
		t.Errorf("decrypted %q", got.Opened)
	}
}

func TestRepositoriesAreRefreshedInOrder(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte("{apiVersion: v1, entries: {}}"))
	}))
	defer server.Close()
	l := newLab(t, true, 1)
	l.write("p/Chart.yaml", "{apiVersion: v2, name: p, version: 0.1.0, dependencies: [{name: c, version: ^1, repository: 'file://../c'}]}")
	var want string
	for _, name := range strings.Fields("a b c d e f") {
		l.expect(0, "helm repo add "+name+" "+server.URL+"/"+name)
		want += `...Successfully got an update from the "` + name + "\" chart repository\n"
	}
	l.expect(0, "helm dependency update p", "...\n"+want+"Update Complete")
}
