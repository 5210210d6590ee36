package diagnose

import (
	certificatesv1 "k8s.io/api/certificates/v1"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

// definition explains a CustomResourceDefinition that the server does not serve.
func (d *diagnosis) definition(obj cluster.Object) {
	d.badStatus(obj)
	for _, c := range conditionsIn(kube.Status(obj)) {
		if c.isBad() {
			d.blameKnown(obj, c.kind, []cause{
				{"NamesAccepted", "spec.names", "choose names that no other definition of the group has"},
				{"KubernetesAPIApproval", "spec.group", "use a group of your own, outside k8s.io and kubernetes.io"},
			})
		}
	}
}

func (d *diagnosis) signingRequest(request *certificatesv1.CertificateSigningRequest) {
	switch {
	case len(request.Status.Certificate) > 0:
	case len(request.Status.Conditions) == 0:
		d.say(request, " has been neither approved nor denied")
		d.try("kubectl certificate approve %s", request.Name)
	case d.finds(func() { d.badStatus(request) }):
		for _, c := range request.Status.Conditions {
			d.blameKnown(request, c.Reason, []cause{
				{"SignerValidationFailure", "spec", "make a new request, with the subject and the usages that its signer allows"},
			})
		}
	default:
		d.say(request, " is approved, and its signer %s has issued no certificate", request.Spec.SignerName)
	}
}
