// Package ingressnginx models the two images of ingress-nginx, its controller and its certificate generator, so that
// upstream's manifests and chart work unchanged. Nothing happens unless a pod runs one of them.
package ingressnginx

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/starkube/starkube/cluster/internal/api/access"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/node/kubelet"
	"github.com/starkube/starkube/cluster/internal/node/network"
)

type addon struct {
	env        *control.Env
	network    *network.Fabric
	pods       control.View[*corev1.Pod]
	services   control.View[*corev1.Service]
	secrets    control.View[*corev1.Secret]
	configMaps control.View[*corev1.ConfigMap]
	ingresses  control.View[*networkingv1.Ingress]
	classes    control.View[*networkingv1.IngressClass]
	queue      *control.Queue
	// running is the controllers whose processes live, and departed those whose ingresses still show their address.
	running, departed []*controller
	// turns counts the requests to each backend of each controller's pod.
	turns map[string]int
}

// Start makes the images' programs known to the kubelets.
func Start(env *control.Env, kubelets *kubelet.Kubelets) {
	a := &addon{
		env: env, network: kubelets.Network, turns: map[string]int{},
		pods: control.ViewOf[*corev1.Pod](env, kinds.Pod), services: control.ViewOf[*corev1.Service](env, kinds.Service),
		secrets: control.ViewOf[*corev1.Secret](env, kinds.Secret), configMaps: control.ViewOf[*corev1.ConfigMap](env, kinds.ConfigMap),
		ingresses: control.ViewOf[*networkingv1.Ingress](env, kinds.Ingress), classes: control.ViewOf[*networkingv1.IngressClass](env, kinds.IngressClass),
	}
	env.Memory["ingress-nginx"] = &a.turns
	env.API.Admission.Webhooks = a.review
	a.queue = env.Loop.Register("ingress-nginx", a.publishAddresses)
	for _, table := range []*store.Table{a.ingresses.Table, a.classes.Table, a.services.Table} {
		table.Observe(func(_, _ store.Object) { a.resync() })
	}
	a.pods.Observe(func(_, pod *corev1.Pod) {
		for _, c := range a.running {
			if pod != nil && c.pod.UID == pod.UID {
				a.resync()
			}
		}
	})
	kubelets.Programs["nginx-ingress-controller"] = a.runController
	kubelets.Programs["kube-webhook-certgen"] = a.runCertgen
	kubelets.Programs["wait-shutdown"] = func(*corev1.Pod, *proc.Process) int { return 0 }
}

func (a *addon) resync() {
	if len(a.running)+len(a.departed) > 0 {
		a.queue.Add(store.Key{})
	}
}

// require fails as the API server would if the pod's service account may not do something.
func (a *addon) require(pod *corev1.Pod, verb string, kind *kinds.Kind, namespace, name string) error {
	return access.RBAC{Store: a.env.Store}.Require(authorizer.AttributesRecord{
		User: serviceaccount.UserInfo(pod.Namespace, pod.Spec.ServiceAccountName, ""), ResourceRequest: true,
		Verb: verb, APIGroup: kind.Group, Resource: kind.Plural, Namespace: namespace, Name: name,
	})
}

// flags holds a command line's --name=value and --name value pairs. A flag without a value is "true".
type flags map[string]string

func parseFlags(args []string) flags {
	parsed, last := flags{}, ""
	for _, arg := range args {
		if name, isFlag := strings.CutPrefix(arg, "--"); isFlag {
			name, value, attached := strings.Cut(name, "=")
			if parsed[name], last = value, ""; !attached {
				parsed[name], last = "true", name
			}
		} else if last != "" {
			parsed[last], last = arg, ""
		}
	}
	return parsed
}
