// Package resourceclaim is the ResourceClaim controller. It gives a pod a claim of its own for each of its resourceClaims
// that names a template, and writes the generated names in the pod's status, where the scheduler looks for them.
//
// No device is ever allocated, so unlike the real controller this one has no reservations to make or release.
package resourceclaim

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/internal/podstate"
)

const podClaimAnnotation = "resource.kubernetes.io/pod-claim-name"

type controller struct {
	pods      control.View[*corev1.Pod]
	claims    control.View[*resourcev1.ResourceClaim]
	templates control.View[*resourcev1.ResourceClaimTemplate]
	events    events.Source
}

// Start runs the controller.
func Start(env *control.Env) {
	c := &controller{
		pods:      control.ViewOf[*corev1.Pod](env, kinds.Pod),
		claims:    control.ViewOf[*resourcev1.ResourceClaim](env, kinds.ResourceClaim),
		templates: control.ViewOf[*resourcev1.ResourceClaimTemplate](env, kinds.ResourceClaimTemplate),
		events:    env.Events.From("resource_claim"),
	}
	queue := env.Loop.Register("resourceclaim-controller", c.reconcile)
	c.pods.Observe(func(old, pod *corev1.Pod) {
		if old == nil && len(pod.Spec.ResourceClaims) > 0 {
			queue.Add(store.KeyOf(pod))
		}
	})
}

// reconcile creates the claims that a pod lacks, in order, and stops at the first that it cannot.
func (c *controller) reconcile(key store.Key) (control.Result, error) {
	pod, ok := c.pods.Get(key)
	if !ok || pod.DeletionTimestamp != nil {
		return control.Result{}, nil
	}
	updated := *pod
	for _, wanted := range pod.Spec.ResourceClaims {
		if wanted.ResourceClaimTemplateName == nil || podstate.ResourceClaimName(pod, wanted) != "" {
			continue
		}
		claim, err := c.ensureClaim(pod, wanted)
		if err != nil {
			c.events.Warning(pod, "FailedResourceClaimCreation", fmt.Sprintf("PodResourceClaim %s: %v", wanted.Name, err))
			return control.Result{}, err
		}
		updated.Status.ResourceClaimStatuses = append(slices.Clip(updated.Status.ResourceClaimStatuses),
			corev1.PodResourceClaimStatus{Name: wanted.Name, ResourceClaimName: &claim.Name})
	}
	return control.Result{}, c.pods.UpdateStatus(&updated)
}

// ensureClaim returns the claim that an earlier pass made, or makes one from the template.
func (c *controller) ensureClaim(pod *corev1.Pod, wanted corev1.PodResourceClaim) (*resourcev1.ResourceClaim, error) {
	for _, claim := range c.claims.OwnedBy(pod.UID) {
		if claim.Annotations[podClaimAnnotation] == wanted.Name {
			return claim, nil
		}
	}
	name := *wanted.ResourceClaimTemplateName
	template, ok := c.templates.Named(pod.Namespace, name)
	if !ok {
		return nil, fmt.Errorf("resource claim template %q: %w", name, apierrors.NewNotFound(resourcev1.Resource("resourceclaimtemplate"), name))
	}
	template = template.DeepCopy()
	claim := &resourcev1.ResourceClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:    pod.Namespace,
			GenerateName: pod.Name + "-" + wanted.Name + "-",
			Labels:       template.Spec.Labels,
			Annotations:  labels.Merge(template.Spec.Annotations, labels.Set{podClaimAnnotation: wanted.Name}),
		},
		Spec: template.Spec.Spec,
	}
	ownership.SetController(claim, pod)
	return c.claims.Create(claim)
}
