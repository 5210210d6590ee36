package ingressnginx

import (
	"fmt"
	"strings"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// runCertgen is the program of the two Jobs. Its certificate is a placeholder, since no connection is encrypted.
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
	placeholder := []byte("simulated, for " + f["host"] + "\n")
	_, err := a.secrets.Create(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: f["namespace"], Name: f["secret-name"]},
		Data:       map[string][]byte{"ca": placeholder, f.or("cert-name", "cert"): placeholder, f.or("key-name", "key"): placeholder},
	})
	return err
}

func (a *model) patchWebhook(pod *corev1.Pod, f flags, secret *corev1.Secret) error {
	configurations := control.ViewOf[*registrationv1.ValidatingWebhookConfiguration](a.env, kinds.ValidatingWebhookConfiguration)
	if err := a.require(pod, "update", configurations.Kind, "", f["webhook-name"]); err != nil {
		return err
	}
	configuration, ok := configurations.Named("", f["webhook-name"])
	if !ok {
		return fmt.Errorf("failed getting validating webhook: %s %q not found", configurations.Kind.Resource(), f["webhook-name"])
	}
	_, err := configurations.Edit(configuration, func(configuration *registrationv1.ValidatingWebhookConfiguration) {
		for i := range configuration.Webhooks {
			hook := &configuration.Webhooks[i]
			hook.ClientConfig.CABundle = secret.Data["ca"]
			for _, policy := range []registrationv1.FailurePolicyType{registrationv1.Fail, registrationv1.Ignore} {
				if strings.EqualFold(f["patch-failure-policy"], string(policy)) {
					hook.FailurePolicy = &policy
				}
			}
		}
	})
	return err
}

func (f flags) or(name, otherwise string) string {
	if value, given := f[name]; given {
		return value
	}
	return otherwise
}
