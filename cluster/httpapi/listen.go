package httpapi

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/internal/core"
	"github.com/starkube/starkube/cluster/internal/restapi"
)

// Listener serves a cluster's API on loopback, over TLS, to the holders of a random token and of the service
// account tokens issued since it started.
type Listener struct {
	http       *http.Server
	config     rest.Config
	kubeconfig []byte
	mapped     []*http.Server
}

// Listen starts to serve on a port of 127.0.0.1. With port 0 it takes any free one.
// It also opens, on 127.0.0.1, the host ports that the cluster's kind config maps.
func Listen(c *cluster.Cluster, port uint16) (*Listener, error) {
	certificate, err := loopbackCertificate()
	if err != nil {
		return nil, err
	}
	socket, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return nil, err
	}
	l := &Listener{config: rest.Config{Host: "https://" + socket.Addr().String(), BearerToken: rand.Text(), QPS: -1}}
	l.config.CAData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})
	l.kubeconfig, err = kubeconfigFor(&l.config)
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	_ = core.Of(c).Do(func(p *core.Parts) error {
		p.API.Tokens.UseSecretKey()
		return nil
	})
	l.http = &http.Server{
		Handler:           server{restapi.Server{Cluster: core.Of(c), AdminToken: l.config.BearerToken}},
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{certificate}},
		ReadHeaderTimeout: clientTimeout,
		ErrorLog:          log.New(io.Discard, "", 0), // a failed handshake is the client's to report
	}
	if err := l.openMappedPorts(c); err != nil {
		return nil, errors.Join(err, socket.Close(), l.Close())
	}
	go l.http.ServeTLS(socket, "", "") //nolint:errcheck // it ends only with Close
	return l, nil
}

// Config returns a client configuration for the administrator.
func (l *Listener) Config() *rest.Config { return rest.CopyConfig(&l.config) }

// Kubeconfig returns the same as the contents of a kubeconfig file. It holds the token.
func (l *Listener) Kubeconfig() []byte { return slices.Clone(l.kubeconfig) }

// Close stops serving and drops every connection.
func (l *Listener) Close() error {
	err := l.http.Close()
	for _, server := range l.mapped {
		err = errors.Join(err, server.Close())
	}
	return err
}

func kubeconfigFor(config *rest.Config) ([]byte, error) {
	const name = "lab"
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}

// loopbackCertificate signs itself, with a key that never leaves memory.
func loopbackCertificate() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "starkube"},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:   time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		IsCA:        true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
