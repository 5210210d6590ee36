package ingressnginx

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"strings"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/internal/pki"
)

// runCertgen is the program of the two Jobs. Its certificate is its own authority.
func (a *model) runCertgen(pod *corev1.Pod, p *proc.Process) int {
	log := func(level, message string) {
		fmt.Fprintf(p.Stdout, "{\"level\":%q,\"msg\":%q,\"time\":%q}\n", level, message, p.Machine.Clock.Now().Format(time.RFC3339))
	}
	f := parseFlags(p.Args)
	err := a.require(pod, "get", kinds.Secret, f["namespace"], f["secret-name"])
	secret, exists := a.secrets.Named(f["namespace"], f["secret-name"])
	switch command := append(p.Args[1:len(p.Args):len(p.Args)], "")[0]; {
	case err != nil:
	case command == "create" && exists:
		log("info", "secret already exists")
	case command == "create":
		log("info", "creating new secret")
		err = a.createCertificate(pod, f)
	case command != "patch":
		err = fmt.Errorf("unknown command %q", command)
	case !exists:
		err = fmt.Errorf("no secret with '%s' in '%s'", f["secret-name"], f["namespace"])
	default:
		if err = a.patchWebhook(pod, f, secret); err == nil {
			log("info", "Patched hook(s)")
		}
	}
	if err != nil {
		log("fatal", err.Error())
		return 1
	}
	return 0
}

func (a *model) createCertificate(pod *corev1.Pod, f flags) error {
	if err := a.require(pod, "create", kinds.Secret, f["namespace"], ""); err != nil {
		return err
	}
	key, err := pki.NewKey(string(pod.UID), "ECDSA", 0)
	if err != nil {
		return err
	}
	now := a.env.Clock.Now()
	certificate, err := pki.Sign(&x509.Certificate{
		Subject:   pkix.Name{Organization: []string{"nil1"}},
		DNSNames:  strings.Split(f["host"], ","),
		NotBefore: now,
		NotAfter:  now.AddDate(100, 0, 0),
		IsCA:      true,
		KeyUsage:  x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}, nil, key.Public(), key)
	if err != nil {
		return err
	}
	_, err = a.secrets.Create(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: f["namespace"], Name: f["secret-name"]},
		Data: map[string][]byte{
			f.or("ca-name", "ca"):     []byte(certificate),
			f.or("cert-name", "cert"): []byte(certificate),
			f.or("key-name", "key"):   []byte(pki.PKCS1(key)),
		},
	})
	return err
}

func (a *model) patchWebhook(pod *corev1.Pod, f flags, secret *corev1.Secret) error {
	validating, mutating := f["patch-validating"] != "false", f["patch-mutating"] != "false"
	policy := registrationv1.FailurePolicyType(f["patch-failure-policy"])
	switch {
	case f["webhook-name"] == "" && f["apiservice-name"] != "":
		return nil // no aggregated server's certificate is checked
	case !validating && !mutating:
		return errors.New("patch-validating=false, patch-mutating=false. " +
			"You must patch at least one kind of webhook, otherwise this command is a no-op")
	case policy != "" && policy != registrationv1.Fail && policy != registrationv1.Ignore:
		return fmt.Errorf("patch-failure-policy %s is not valid", policy)
	}
	trust := func(client *registrationv1.WebhookClientConfig, failurePolicy **registrationv1.FailurePolicyType) {
		client.CABundle = secret.Data[f.or("ca-name", "ca")]
		if policy != "" {
			*failurePolicy = &policy
		}
	}
	if validating {
		err := editConfiguration(a, pod, kinds.ValidatingWebhookConfiguration, f["webhook-name"],
			func(c *registrationv1.ValidatingWebhookConfiguration) {
				for i := range c.Webhooks {
					trust(&c.Webhooks[i].ClientConfig, &c.Webhooks[i].FailurePolicy)
				}
			})
		if err != nil {
			return fmt.Errorf("failed patching validating webhook: %w", err)
		}
	}
	if mutating {
		err := editConfiguration(a, pod, kinds.MutatingWebhookConfiguration, f["webhook-name"],
			func(c *registrationv1.MutatingWebhookConfiguration) {
				for i := range c.Webhooks {
					trust(&c.Webhooks[i].ClientConfig, &c.Webhooks[i].FailurePolicy)
				}
			})
		if err != nil {
			return fmt.Errorf("failed patching mutating webhook: %w", err)
		}
	}
	return nil
}

// editConfiguration is allowed by either verb, since the image's forks differ in which they use.
func editConfiguration[T store.Object](a *model, pod *corev1.Pod, kind *kinds.Kind, name string, change func(T)) error {
	if err := a.require(pod, "update", kind, "", name); err != nil && a.require(pod, "patch", kind, "", name) != nil {
		return err
	}
	configurations := control.ViewOf[T](a.env, kind)
	configuration, ok := configurations.Named("", name)
	if !ok {
		return fmt.Errorf("%s %q not found", kind.Resource(), name)
	}
	_, err := configurations.Edit(configuration, change)
	return err
}

func (f flags) or(name, otherwise string) string {
	if value, given := f[name]; given {
		return value
	}
	return otherwise
}
