// Package ingressnginx models the two images of ingress-nginx, its controller and its certificate generator, so that
// upstream's manifests and chart work unchanged. Nothing happens unless a pod runs one of them.
package ingressnginx

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/starkube/starkube/cluster/internal/addons/addon"
	"github.com/starkube/starkube/cluster/internal/addons/proxy"
	"github.com/starkube/starkube/cluster/internal/api/admission"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/node/network"
)

// Addon is ingress-nginx.
var Addon = addon.Addon{
	Name:   "ingress-nginx",
	Images: images.NewSet(controllerImage, certgenImage),
	Start:  start,
}

var controllerImage = images.Spec{
	Names:  []string{"ingress-nginx/controller", "ingress-nginx/controller-chroot"},
	Newest: [3]int{2, 60, 30},
	Alpine: true,
	Files:  map[string]string{"/": "nginx-ingress-controller wait-shutdown", "/usr/bin": "curl bash", "/etc/nginx": ""},
	Model:  images.Model{Command: []string{"/nginx-ingress-controller"}, User: "101", WorkingDir: "/etc/nginx", Size: 110_000_000},
}

var certgenImage = images.Spec{
	Names:  []string{"*/kube-webhook-certgen", "*/ingress-nginx-kube-webhook-certgen"},
	Newest: [3]int{2, 60, 30},
	Files:  map[string]string{"/": "kube-webhook-certgen"},
	Model:  images.Model{Entrypoint: []string{"/kube-webhook-certgen"}, User: "65532", Size: 26_000_000},
}

// model is the add-on in one cluster.
type model struct {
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
	balancer          proxy.Balancer
	images            *images.Catalog
	// changed holds the Ingresses that were written since the last pass, and is nil if all need a look.
	changed map[store.Key]bool
	// rivals finds the Ingresses by their values of rivalries.
	rivals func(string) []*networkingv1.Ingress
	// ingressesOf finds them by their values of configParts.
	ingressesOf func(string) []*networkingv1.Ingress
}

func start(env *control.Env, fabric *network.Fabric, catalog *images.Catalog) addon.Instance {
	a := &model{
		env:        env,
		network:    fabric,
		pods:       control.ViewOf[*corev1.Pod](env, kinds.Pod),
		services:   control.ViewOf[*corev1.Service](env, kinds.Service),
		secrets:    control.ViewOf[*corev1.Secret](env, kinds.Secret),
		configMaps: control.ViewOf[*corev1.ConfigMap](env, kinds.ConfigMap),
		ingresses:  control.ViewOf[*networkingv1.Ingress](env, kinds.Ingress),
		classes:    control.ViewOf[*networkingv1.IngressClass](env, kinds.IngressClass),
		balancer:   proxy.Balancer{Network: fabric, Turns: map[string]int{}},
		images:     catalog,
	}
	a.queue = env.Loop.Register("ingress-nginx", a.publishAddresses)
	a.rivals = a.ingresses.SpecIndex(rivalries)
	a.ingressesOf = a.ingresses.Index(configParts)
	a.ingresses.Observe(func(old, ingress *networkingv1.Ingress) {
		if a.changed != nil {
			a.changed[store.KeyOf(control.LastKnown(old, ingress))] = true
		}
		a.enqueue()
	})
	a.classes.Observe(func(_, _ *networkingv1.IngressClass) { a.resync() })
	for flag, table := range map[string]*store.Table{"publish-service": a.services.Table, "configmap": a.configMaps.Table} {
		table.Observe(func(old, obj store.Object) {
			for _, c := range a.running {
				if c.flags[flag] == store.KeyOf(control.LastKnown(old, obj)).String() {
					a.resync()
				}
			}
		})
	}
	a.pods.Observe(func(_, pod *corev1.Pod) {
		for _, c := range a.running {
			if pod != nil && c.pod.UID == pod.UID {
				a.resync()
			}
		}
	})
	return addon.Instance{
		Programs: map[string]func(*corev1.Pod, *proc.Process) int{
			"nginx-ingress-controller": a.runController,
			"kube-webhook-certgen":     a.runCertgen,
			"wait-shutdown":            func(*corev1.Pod, *proc.Process) int { return 0 },
		},
		Webhooks: []admission.WebhookCaller{{Find: a.findWebhook}},
		Memory:   &a.balancer.Turns,
	}
}

// resync has all Ingresses looked at.
func (a *model) resync() {
	a.changed = nil
	a.enqueue()
}

// enqueue asks for a pass, and has the next request read the Ingresses anew.
func (a *model) enqueue() {
	for _, c := range a.running {
		c.conf = nil
	}
	if len(a.running)+len(a.departed) > 0 {
		a.queue.Add(store.Key{})
	} else {
		a.changed = nil
	}
}

// require fails as the API server would if the pod's service account may not do something.
func (a *model) require(pod *corev1.Pod, verb string, kind *kinds.Kind, namespace, name string) error {
	return a.env.API.Admission.RBAC.Require(authorizer.AttributesRecord{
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
