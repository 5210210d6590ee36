package diagnose

import (
	"fmt"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster"
)

// admissionWebhook is what mutating and validating webhooks have in common.
type admissionWebhook struct {
	configuration cluster.Object
	// path is its place in the configuration.
	path, name string
	client     registrationv1.WebhookClientConfig
	policy     registrationv1.FailurePolicyType
	namespaces *metav1.LabelSelector
}

func webhooksOf(configuration cluster.Object) (hooks []admissionWebhook) {
	add := func(name string, client registrationv1.WebhookClientConfig, policy *registrationv1.FailurePolicyType, in *metav1.LabelSelector) {
		hooks = append(hooks, admissionWebhook{
			configuration: configuration,
			path:          fmt.Sprintf("webhooks[%d]", len(hooks)),
			name:          name,
			client:        client,
			policy:        *policy,
			namespaces:    in,
		})
	}
	switch configuration := configuration.(type) {
	case *registrationv1.MutatingWebhookConfiguration:
		for _, hook := range configuration.Webhooks {
			add(hook.Name, hook.ClientConfig, hook.FailurePolicy, hook.NamespaceSelector)
		}
	case *registrationv1.ValidatingWebhookConfiguration:
		for _, hook := range configuration.Webhooks {
			add(hook.Name, hook.ClientConfig, hook.FailurePolicy, hook.NamespaceSelector)
		}
	}
	return hooks
}

func (d *diagnosis) allWebhooks() (hooks []admissionWebhook) {
	for _, configuration := range list[registrationv1.MutatingWebhookConfiguration](d, "") {
		hooks = append(hooks, webhooksOf(configuration)...)
	}
	for _, configuration := range list[registrationv1.ValidatingWebhookConfiguration](d, "") {
		hooks = append(hooks, webhooksOf(configuration)...)
	}
	return hooks
}

// webhooksOver looks at the webhooks whose failure would refuse writes in a namespace.
func (d *diagnosis) webhooksOver(namespace *corev1.Namespace) {
	for _, hook := range d.allWebhooks() {
		if hook.policy == registrationv1.Fail && selects(hook.namespaces, namespace) {
			d.webhook(hook)
		}
	}
}

// webhook follows a webhook to the pods that should answer it.
func (d *diagnosis) webhook(hook admissionWebhook) {
	ref := hook.client.Service
	if ref == nil {
		return
	}
	outcome := "refused"
	if hook.policy == registrationv1.Ignore {
		outcome = "let through unchecked"
	}
	link := fmt.Sprintf(": webhook %s calls service/%s in %s", hook.name, ref.Name, ref.Namespace)
	service := get[corev1.Service](d, ref.Namespace, ref.Name)
	if service == nil {
		d.say(hook.configuration, "%s, which does not exist, so what it matches is %s", link, outcome)
		d.blame(hook.configuration, hook.path+".clientConfig.service",
			"install what serves it, or if that was removed: kubectl delete %s", named(hook.configuration))
		return
	}
	port := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == *ref.Port })
	if port < 0 {
		d.say(hook.configuration, "%s, which has no port %d, so what it matches is %s", link, *ref.Port, outcome)
		d.blame(hook.configuration, hook.path+".clientConfig.service.port", "name a port of the Service")
		return
	}
	isNew := d.follow(service, func() {
		d.through(hook.configuration, link+"; while that fails, what it matches is "+outcome, func() {
			d.service(service, service.Spec.Ports[port:port+1])
		})
	})
	if !isNew { // its own pods are what it refuses
		d.say(hook.configuration, "%s, and so keeps its own pods from being created", link)
		d.blame(hook.configuration, hook.path+".namespaceSelector", "leave out the namespace %s", ref.Namespace)
	}
}

// refusedByWebhook explains a message of the API server's that names a webhook, and reports whether it does.
func (d *diagnosis) refusedByWebhook(message string) bool {
	for _, hook := range d.allWebhooks() {
		switch {
		case strings.Contains(message, fmt.Sprintf("admission webhook %q denied", hook.name)):
			d.say(hook.configuration, ": webhook %s has refused it", hook.name)
			d.blame(hook.configuration, hook.path, "change the object as the message asks, or leave it out of the webhook's rules or selectors")
		case !strings.Contains(message, fmt.Sprintf("failed calling webhook %q", hook.name)):
			continue
		case d.finds(func() { d.webhook(hook) }):
		case strings.Contains(message, "certificate"):
			d.say(hook.configuration, ": webhook %s does not trust its server's certificate", hook.name)
			d.blame(hook.configuration, hook.path+".clientConfig.caBundle",
				"give it the authority that signed the certificate, which must name the Service and not have expired")
		default:
			d.say(hook.configuration, ": the call of webhook %s has failed", hook.name)
			d.blameKnown(hook.configuration, message, []cause{
				{"could not find the requested resource", hook.path + ".clientConfig", "give a path that its server has"},
				{"HTTP response to HTTPS client", hook.path + ".clientConfig", "have its server speak TLS, or name the port that does"},
				{"context deadline exceeded", hook.path + ".timeoutSeconds",
					"let its server answer sooner, and let no NetworkPolicy keep the control plane from it"},
			})
		}
		return true
	}
	return false
}
