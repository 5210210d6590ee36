package ingressnginx

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// acmePath is exempt from redirects to HTTPS and from authentication, so that a certificate can be issued.
const acmePath = "/.well-known/acme-challenge"

// securedServer returns the server that has TLS for a host, or nil.
func (conf *config) securedServer(host string) *server {
	for _, name := range serverNames(host) {
		if s := conf.named(name); s != nil && s.secured != nil {
			return s
		}
	}
	return nil
}

func (e *exchange) redirectToTLS() *proc.Response {
	l := e.location
	isWanted := l.isTrue("force-ssl-redirect") || l.isTrue("ssl-redirect") && e.config.securedServer(e.Host) != nil
	if !isWanted || e.scheme != "http" || l.ingress == nil || l.isCatchAllBackend() || strings.HasPrefix(l.path, acmePath) {
		return nil
	}
	host, _, _ := strings.Cut(e.bestHost, ":")
	target := e.Request.Target
	if !l.isTrue("preserve-trailing-slash") {
		target = strings.TrimSuffix(target, "/")
	}
	return e.redirect(e.settings.number("http-redirect-code"), "https://"+host+target)
}

// secure gives a response what it has over HTTPS.
func (e *exchange) secure(response *proc.Response) {
	response.Certificate = e.certificate(strings.ToLower(e.Request.ServerName))
	if !e.settings.isTrue("hsts") {
		return
	}
	policy := "max-age=" + e.settings.text("hsts-max-age")
	if e.settings.isTrue("hsts-include-subdomains") {
		policy += "; includeSubDomains"
	}
	if e.settings.isTrue("hsts-preload") {
		policy += "; preload"
	}
	response.Header.Set("Strict-Transport-Security", policy)
}

// certificate goes by the name in the TLS handshake. It falls back on --default-ssl-certificate, and then on a fake one.
func (e *exchange) certificate(name string) *proc.Certificate {
	if s := e.config.securedServer(name); s != nil {
		for _, tls := range s.secured.Spec.TLS {
			certificate := e.certificateIn(s.secured.Namespace, tls.SecretName)
			switch key := s.secured.Namespace + "/" + tls.SecretName; {
			case certificate != nil && certificate.Covers(name):
				return certificate
			case tls.SecretName == "" || !slices.Contains(tls.Hosts, s.host):
			case certificate == nil:
				e.logOnce('W', fmt.Sprintf(
					"Error getting SSL certificate %q: local SSL certificate %s was not found. Using default certificate", key, key))
			default:
				e.logOnce('W', fmt.Sprintf(
					"SSL certificate %q does not contain a Common Name or Subject Alternative Name for server %q", key, s.host))
			}
		}
	}
	namespace, secret, _ := strings.Cut(e.flags["default-ssl-certificate"], "/")
	if certificate := e.certificateIn(namespace, secret); certificate != nil {
		return certificate
	}
	return &proc.Certificate{Subject: "O=Acme Co; CN=Kubernetes Ingress Controller Fake Certificate"}
}

func (e *exchange) certificateIn(namespace, name string) *proc.Certificate {
	secret, exists := e.secrets.Named(namespace, name)
	if !exists {
		return nil
	}
	return proc.ParseCertificate(secret.Data[corev1.TLSCertKey])
}
