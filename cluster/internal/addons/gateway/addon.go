// Package gateway is a controller for Gateway API, which stands in for whichever one a GatewayClass names. It does
// nothing until a CustomResourceDefinition of that API exists.
//
// The objects refer to each other in every direction, so it works out one graph from all of them (graph.go), and again
// after a change, unless that concerns only some Gateways and HTTPRoutes (changes.go). From the graph it gives each
// Gateway a Deployment and a Service (deploy.go), and writes every status.
// The Deployment's pods run a proxy that routes by the same graph (serve.go). So a request crosses the simulated
// network like any other, and nothing but the balancer's turns has to be saved.
package gateway

import (
	"errors"
	"maps"
	"regexp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/starkube/starkube/cluster/internal/addons/addon"
	"github.com/starkube/starkube/cluster/internal/addons/proxy"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/node/network"
	"github.com/starkube/starkube/cluster/internal/sim/memo"
	"github.com/starkube/starkube/internal/gatewayapi"
)

// Addon is the controller and its proxy.
var Addon = addon.Addon{
	Name: "gateway",
	Images: images.NewSet(images.Spec{
		Names:  []string{"starkube/gateway-proxy"},
		Newest: [3]int{1, 0, 0},
		Files:  map[string]string{"/": "gateway-proxy"},
		Model:  images.Model{Entrypoint: []string{"/gateway-proxy"}, User: "65532", Size: 30_000_000},
	}),
	Start: start,
}

const proxyImage = "starkube.invalid/starkube/gateway-proxy:v1"

type controller struct {
	env      *control.Env
	images   *images.Catalog
	balancer proxy.Balancer
	queue    *control.Queue

	definitions control.View[*apiextensionsv1.CustomResourceDefinition]
	namespaces  control.View[*corev1.Namespace]
	services    control.View[*corev1.Service]
	secrets     control.View[*corev1.Secret]
	configMaps  control.View[*corev1.ConfigMap]
	deployments control.View[*appsv1.Deployment]

	isWatching bool
	// reporting is the object whose status it is writing, which calls for no further pass.
	reporting   store.Object
	expressions memo.Cache[string, *regexp.Regexp]
	// current is nil after a change that it cannot absorb.
	current *graph
	// decoded holds what has been made of stored objects, which never change, until they are replaced.
	decoded map[store.Object]any
	proxies []*server
}

func start(env *control.Env, fabric *network.Fabric, catalog *images.Catalog) addon.Instance {
	c := &controller{
		env:         env,
		images:      catalog,
		balancer:    proxy.Balancer{Network: fabric, Turns: map[string]int{}},
		definitions: control.ViewOf[*apiextensionsv1.CustomResourceDefinition](env, kinds.CustomResourceDefinition),
		namespaces:  control.ViewOf[*corev1.Namespace](env, kinds.Namespace),
		services:    control.ViewOf[*corev1.Service](env, kinds.Service),
		secrets:     control.ViewOf[*corev1.Secret](env, kinds.Secret),
		configMaps:  control.ViewOf[*corev1.ConfigMap](env, kinds.ConfigMap),
		deployments: control.ViewOf[*appsv1.Deployment](env, kinds.Deployment),
		decoded:     map[store.Object]any{},
	}
	c.queue = env.Loop.Register("gateway", c.reconcile)
	c.definitions.Observe(func(_, crd *apiextensionsv1.CustomResourceDefinition) {
		if !c.isWatching && crd != nil && crd.Spec.Group == gatewayv1.GroupName {
			c.isWatching = true
			env.Store.Observe(c.observe)
			fabric.Unclaimed = c.claimMappedPort
		}
	})
	return addon.Instance{
		Programs: map[string]func(*corev1.Pod, *proc.Process) int{"gateway-proxy": c.runProxy},
		Memory:   &c.balancer.Turns,
	}
}

func (c *controller) observe(table *store.Table, old, obj store.Object) {
	switch changed := control.LastKnown(old, obj).(type) {
	case *corev1.Service, *corev1.Secret, *corev1.ConfigMap, *corev1.Namespace, *apiextensionsv1.CustomResourceDefinition:
	case *appsv1.Deployment:
		if changed.Labels[gatewayapi.NameLabel] == "" {
			return
		}
	case *unstructured.Unstructured:
		// Of another group's object, which may be named as parameters, only its existence matters.
		if table.Resource.Group != gatewayv1.GroupName && old != nil && obj != nil {
			return
		}
	default:
		return
	}
	delete(c.decoded, old)
	if old != nil && old == c.reporting && obj != nil && obj.GetGeneration() == old.GetGeneration() {
		return
	}
	if c.current != nil && !c.current.absorb(table, old, obj) {
		c.current = nil
	}
	c.queue.Add(store.Key{})
}

func (c *controller) reconcile(store.Key) (control.Result, error) {
	g := c.graph()
	for _, s := range c.proxies {
		s.syncPorts()
	}
	var errs []error
	for _, class := range g.classes {
		errs = append(errs, c.reportClass(class))
	}
	gateways := slices.SortedFunc(maps.Keys(g.unreportedGateways), compareAges)
	routes := g.unreportedRoutes
	g.unreportedGateways = map[*gateway]bool{}
	g.unreportedRoutes = nil
	for _, gw := range gateways {
		errs = append(errs, c.deploy(gw), c.reportGateway(gw))
		for _, set := range gw.sets {
			errs = append(errs, c.reportListenerSet(set))
		}
	}
	for _, route := range routes {
		errs = append(errs, c.reportRoute(g, route))
	}
	errs = append(errs, c.reportTLSPolicies(g))
	err := errors.Join(errs...)
	if err != nil {
		c.current = nil // so that the retry comes to what failed
	}
	return control.Result{}, err
}
