// Package service keeps the EndpointSlices and Endpoints of Services, and gives load balancers their addresses.
package service

import (
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/internal/podstate"
)

type controller struct {
	clock     *clock.Clock
	services  control.View[*corev1.Service]
	pods      control.View[*corev1.Pod]
	zones     map[string]string // by node
	endpoints control.View[*corev1.Endpoints]
	slices    control.View[*discoveryv1.EndpointSlice]
	slicesOf  func(service string) []*discoveryv1.EndpointSlice
	balancers func(address string) []*corev1.Service
}

// Start runs the controllers.
func Start(env *control.Env) {
	c := &controller{
		clock:     env.Clock,
		services:  control.ViewOf[*corev1.Service](env, kinds.Service),
		pods:      control.ViewOf[*corev1.Pod](env, kinds.Pod),
		zones:     map[string]string{},
		endpoints: control.ViewOf[*corev1.Endpoints](env, kinds.Endpoints),
		slices:    control.ViewOf[*discoveryv1.EndpointSlice](env, kinds.EndpointSlice),
	}
	c.slicesOf = c.slices.Index(func(slice *discoveryv1.EndpointSlice) []string { return []string{serviceOf(slice).String()} })
	control.ViewOf[*corev1.Node](env, kinds.Node).Observe(func(old, node *corev1.Node) {
		if delete(c.zones, control.LastKnown(old, node).Name); node != nil && node.Labels[corev1.LabelTopologyZone] != "" {
			c.zones[node.Name] = node.Labels[corev1.LabelTopologyZone]
		}
	})
	c.balancers = c.services.Index(balancerAddresses)
	// Any one term of a selector is enough to find the Services that might select a pod.
	requiring := c.services.Index(func(service *corev1.Service) (terms []string) {
		least := ""
		for label, value := range service.Spec.Selector {
			if term := service.Namespace + "/" + label + "=" + value; least == "" || term < least {
				least = term
			}
		}
		return []string{least}
	})
	selecting := c.services.Table.Index(func(service store.Object) []string {
		if len(service.(*corev1.Service).Spec.Selector) == 0 {
			return nil
		}
		return []string{service.GetNamespace()}
	})
	queue := env.Loop.Register("endpoint-controller", c.reconcile)
	queue.Watch(c.services.Table)
	queue.Watch(c.endpoints.Table)
	c.slices.Observe(func(old, slice *discoveryv1.EndpointSlice) {
		if slice == nil {
			queue.Add(serviceOf(old))
		}
	})
	removals := env.Loop.Register("endpoint-remover", c.removeEndpoints)
	c.services.Observe(func(old, service *corev1.Service) {
		if service == nil {
			removals.Add(store.KeyOf(old))
		}
	})
	c.pods.Observe(func(old, pod *corev1.Pod) {
		if selecting.Count(control.LastKnown(old, pod).Namespace) == 0 || old != nil && pod != nil && isSameEndpoint(old, pod) {
			return
		}
		for _, side := range []*corev1.Pod{old, pod} {
			if side == nil || side.Status.PodIP == "" {
				continue
			}
			for _, label := range slices.Sorted(maps.Keys(side.Labels)) {
				for _, service := range requiring(side.Namespace + "/" + label + "=" + side.Labels[label]) {
					queue.Add(store.KeyOf(service))
				}
			}
		}
	})
}

func isSameEndpoint(a, b *corev1.Pod) bool {
	return a.Status.PodIP == b.Status.PodIP && podstate.IsReady(a) == podstate.IsReady(b) && podstate.IsFinished(a) == podstate.IsFinished(b) &&
		a.DeletionTimestamp.IsZero() == b.DeletionTimestamp.IsZero() && maps.Equal(a.Labels, b.Labels)
}

// stamped notes on an object that its endpoints have just changed.
func (c *controller) stamped(annotations map[string]string) map[string]string {
	return labels.Merge(annotations, labels.Set{corev1.EndpointsLastChangeTriggerTime: c.clock.Now().Format(time.RFC3339)})
}

func serviceOf(slice *discoveryv1.EndpointSlice) store.Key {
	return store.Key{Namespace: slice.Namespace, Name: slice.Labels[discoveryv1.LabelServiceName]}
}

func (c *controller) reconcile(key store.Key) (control.Result, error) {
	service, ok := c.services.Get(key)
	if !ok || service.DeletionTimestamp != nil {
		return control.Result{}, nil
	}
	err := c.assignAddress(service)
	if len(service.Spec.Selector) == 0 || service.Spec.Type == corev1.ServiceTypeExternalName {
		return control.Result{}, errors.Join(err, c.mirror(service))
	}
	groups := c.groupByPorts(service, c.pods.Select(service.Namespace, labels.ValidatedSetSelector(service.Spec.Selector)))
	return control.Result{}, errors.Join(err, c.publishSlices(service, service, sliceManager, groups), c.publishEndpoints(service, groups))
}

// removeEndpoints deletes a deleted Service's Endpoints, which unlike its slices name no owner.
func (c *controller) removeEndpoints(key store.Key) (control.Result, error) {
	_, recreated := c.services.Get(key)
	if endpoints, ok := c.endpoints.Get(key); ok && !recreated {
		return control.Result{}, c.endpoints.Delete(endpoints)
	}
	return control.Result{}, nil
}
