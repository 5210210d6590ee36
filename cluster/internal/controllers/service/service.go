// Package service holds the controllers that act on Services: those of EndpointSlices, of Endpoints, of mirroring, and
// of load balancers.
//
// For a Service with a selector, each selected pod that has an IP is an endpoint, with conditions that say whether it
// is ready, serving and terminating. The endpoints are grouped by their port numbers and written to EndpointSlices of
// at most 100 (slices.go, distribute.go), and also to the older Endpoints object (endpoints.go). For a Service without
// a selector, the Endpoints that a user writes are mirrored into slices. Traffic follows the slices, in package
// network.
//
// Kubernetes runs these as separate controllers. Here one pass does it all, so slices and Endpoints never disagree. A
// Service of type LoadBalancer gets an address at once, as if the cluster had a cloud provider (loadbalancer.go).
package service

import (
	"errors"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/starkube/starkube/cluster/internal/api/apiserver"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/cluster/internal/sim/memo"
	"github.com/starkube/starkube/internal/podstate"
)

type controller struct {
	clock           *clock.Clock
	api             *apiserver.Server
	large           map[store.Key]*largeService
	services        control.View[*corev1.Service]
	pods            control.View[*corev1.Pod]
	zones           map[string]string // by node
	endpoints       control.View[*corev1.Endpoints]
	slices          control.View[*discoveryv1.EndpointSlice]
	slicesOf        func(service string) []*discoveryv1.EndpointSlice
	loadBalancersAt func(address string) []*corev1.Service
	// lowestFreeIP is where the search for a load balancer's address starts. All below it are taken.
	lowestFreeIP netip.Addr
	portHashes   memo.Cache[corev1.EndpointPort, string]
	// justFinished names, by Service, the pods that have gone from ready to finished since its last pass.
	justFinished map[store.Key][]string
	// inPass is set while a pass runs that no webhook can suspend. Its own writes need not queue the Service again.
	inPass bool
}

// Start runs the controllers.
func Start(env *control.Env) {
	c := &controller{
		clock:        env.Clock,
		api:          env.API,
		large:        map[store.Key]*largeService{},
		services:     control.ViewOf[*corev1.Service](env, kinds.Service),
		pods:         control.ViewOf[*corev1.Pod](env, kinds.Pod),
		justFinished: map[store.Key][]string{},
		lowestFreeIP: firstLoadBalancerIP,
		zones:        map[string]string{},
		endpoints:    control.ViewOf[*corev1.Endpoints](env, kinds.Endpoints),
		slices:       control.ViewOf[*discoveryv1.EndpointSlice](env, kinds.EndpointSlice),
	}
	c.slicesOf = c.slices.Index(func(slice *discoveryv1.EndpointSlice) []string { return []string{serviceOf(slice).String()} })
	c.loadBalancersAt = c.services.Index(loadBalancerIPs)
	c.services.Observe(c.noteFreedIPs)
	control.ViewOf[*corev1.Node](env, kinds.Node).Observe(c.trackZone)

	queue := env.Loop.Register("endpoint-controller", c.reconcile)
	queue.Watch(c.services.Table)
	c.endpoints.Observe(func(old, endpoints *corev1.Endpoints) {
		if !c.inPass {
			queue.Add(store.KeyOf(control.LastKnown(old, endpoints)))
		}
	})
	c.slices.Observe(func(old, slice *discoveryv1.EndpointSlice) {
		if slice == nil {
			queue.Add(serviceOf(old))
		}
	})
	c.watchPods(queue)

	removals := env.Loop.Register("endpoint-remover", c.removeEndpoints)
	c.services.Observe(func(old, service *corev1.Service) {
		if service == nil {
			removals.Add(store.KeyOf(old))
		}
	})
}

func (c *controller) trackZone(old, node *corev1.Node) {
	name := control.LastKnown(old, node).Name
	before := c.zones[name]
	delete(c.zones, name)
	if node != nil && node.Labels[corev1.LabelTopologyZone] != "" {
		c.zones[node.Name] = node.Labels[corev1.LabelTopologyZone]
	}
	if c.zones[name] != before {
		clear(c.large)
	}
}

func selectorOf(service *corev1.Service) labels.Selector {
	if len(service.Spec.Selector) == 0 {
		return nil
	}
	return labels.ValidatedSetSelector(service.Spec.Selector)
}

// watchPods queues the Services that select a pod, before or after a write that changes its endpoint.
//
// The real controllers see a pod stop being ready, but take no notice when it finishes a moment later. So it stays
// listed, not ready, until something else brings a pass.
func (c *controller) watchPods(queue *control.Queue) {
	servicesOf := c.services.Selecting(selectorOf)
	c.pods.Observe(func(old, pod *corev1.Pod) {
		isUpdate := old != nil && pod != nil
		hasFinished := isUpdate && podstate.IsFinished(pod) && !podstate.IsFinished(old)
		isNoticed := !isUpdate || !givesSameEndpoint(old, pod)
		if !isNoticed && !hasFinished {
			return
		}
		for _, version := range []*corev1.Pod{old, pod} {
			if version == nil || version.Status.PodIP == "" {
				continue
			}
			for _, service := range servicesOf(version) {
				key := store.KeyOf(service)
				if isNoticed {
					queue.Add(key)
				}
				if isNoticed && hasFinished && pod.DeletionTimestamp == nil {
					c.justFinished[key] = append(c.justFinished[key], pod.Name)
				}
				if large := c.large[key]; large != nil && len(large.changes) < maxChanges {
					large.note(version, version == old)
				} else {
					delete(c.large, key)
				}
			}
		}
	})
}

// isGuarded reports whether a webhook may see, and so alter or suspend, this controller's writes.
func (c *controller) isGuarded() bool {
	return c.api.Admission.Guards(kinds.EndpointSlice, "") || c.api.Admission.Guards(kinds.Endpoints, "")
}

func givesSameEndpoint(a, b *corev1.Pod) bool {
	return a.Status.PodIP == b.Status.PodIP && podstate.IsReady(a) == podstate.IsReady(b) &&
		a.DeletionTimestamp.IsZero() == b.DeletionTimestamp.IsZero() && store.SameLabels(a, b)
}

// withTriggerTime returns the annotations with the time of the last change of endpoints set to now.
func (c *controller) withTriggerTime(annotations map[string]string) map[string]string {
	return labels.Merge(annotations, labels.Set{corev1.EndpointsLastChangeTriggerTime: c.clock.Now().Format(time.RFC3339)})
}

func serviceOf(slice *discoveryv1.EndpointSlice) store.Key {
	return store.Key{Namespace: slice.Namespace, Name: slice.Labels[discoveryv1.LabelServiceName]}
}

// reconcile gives a Service its load balancer, and lists the pods that it selects in its slices and Endpoints.
func (c *controller) reconcile(key store.Key) (control.Result, error) {
	large := c.large[key]
	justFinished := sets.New(c.justFinished[key]...)
	delete(c.large, key)
	delete(c.justFinished, key)
	service, ok := c.services.Get(key)
	if !ok {
		return control.Result{}, nil
	}
	isDeleted := service.DeletionTimestamp != nil
	var balancerErr error
	if !isDeleted {
		balancerErr = c.ensureLoadBalancer(service)
	}
	if len(service.Spec.Selector) == 0 || service.Spec.Type == corev1.ServiceTypeExternalName {
		return control.Result{}, errors.Join(balancerErr, c.mirrorEndpoints(service))
	}
	c.inPass = !c.isGuarded()
	defer func() { c.inPass = false }()
	if done, err := c.syncChanged(service, large, justFinished); done {
		if err == nil {
			c.large[key] = large
		}
		return control.Result{}, errors.Join(balancerErr, err)
	}
	pods := c.pods.Select(service.Namespace, selectorOf(service))
	groups := c.groupByPorts(service, pods, justFinished)
	addresses := c.addressGroups(service, groups)
	err := errors.Join(balancerErr, c.syncSlices(service, service, sliceManager, groups), c.syncEndpoints(service, addresses))
	if err == nil && len(pods) > maxEndpointsPerSlice && len(groups) == 1 && len(addresses) == 1 && !isDeleted {
		c.remember(service, groups[0].ports, addresses[0], justFinished)
	}
	return control.Result{}, err
}

// removeEndpoints deletes a deleted Service's Endpoints, which unlike its slices name no owner.
func (c *controller) removeEndpoints(key store.Key) (control.Result, error) {
	_, recreated := c.services.Get(key)
	if endpoints, ok := c.endpoints.Get(key); ok && !recreated {
		return control.Result{}, c.endpoints.Delete(endpoints)
	}
	return control.Result{}, nil
}
