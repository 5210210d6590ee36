package kubelet

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/guest/containers"
	"github.com/starkube/starkube/cluster/internal/guest/images"
)

// Assume records an assumption about a pod under its workload, so that replicas give one.
func (k runtimeView) Assume(image, text string) error {
	return k.kubelets.assume(k.latest, image, text)
}

// AssumeOf records an assumption about a pod that has nothing to do with its images.
func (k *Kubelets) AssumeOf(pod *corev1.Pod, text string) error { return k.assume(pod, "", text) }

func (k *Kubelets) assume(pod *corev1.Pod, image, text string) error {
	return k.Images.Assume(images.Assumption{Namespace: pod.Namespace, Object: k.workloadOf(pod), Image: image, Text: text})
}

// guessAt works out from a pod what its unknown programs are meant to do: whether they end, and where they listen.
func (s *podSync) guessAt(c container, model *images.Model, config *containers.Config) {
	config.AssumedVolumes = s.assumedVolumes()
	ref, err := s.Images.Parse(c.Image)
	if err != nil || !model.Assumed {
		return
	}
	config.Unknown = !s.Images.IsDeclared(ref)
	config.NoModel = config.Unknown && !s.Images.IsInLibrary(ref)
	// Where a pod declares ports, others are closed to the outside, so that a wrong targetPort fails. On the host's
	// network, a listener on any port would answer for the whole node.
	declaresPorts := slices.ContainsFunc(s.pod.Spec.Containers, func(c corev1.Container) bool { return len(c.Ports) > 0 })
	switch {
	case s.pod.Spec.HostNetwork, len(model.Ports)+len(model.Exposed) > 0:
	case !declaresPorts && (config.Unknown || len(config.Ports) == 0):
		config.AnyPortAt = &netip.Addr{}
	case config.Unknown:
		config.AnyPortAt = new(netip.AddrFrom4([4]byte{127, 0, 0, 1}))
	}
	if !config.Unknown {
		return
	}
	isOneShot := c.role == mainRole && s.pod.Spec.RestartPolicy != corev1.RestartPolicyAlways && !c.Stdin
	config.RunsOnce = config.RunsOnce || isOneShot && c.ReadinessProbe == nil
	for _, port := range s.probedPorts(c) {
		if port == 0 || model.HasMain || slices.Contains(config.Ports, port) {
			continue
		}
		if s.assume(s.pod, c.Image, fmt.Sprintf("port %d is not declared, and is assumed to be open", port)) == nil {
			config.Ports = append(config.Ports, port)
		}
	}
}

// noteAssumedStart remembers whether a container that is about to run an unknown image may create Secrets.
func (s *podSync) noteAssumedStart(config *containers.Config) {
	namespace := s.pod.Namespace
	if !config.NoModel || s.SecretMakers[namespace] != "" {
		return
	}
	decision, _, _ := s.env.API.Admission.RBAC.Authorize(context.Background(), authorizer.AttributesRecord{
		User:            serviceaccount.UserInfo(namespace, s.pod.Spec.ServiceAccountName, ""),
		Verb:            "create",
		Namespace:       namespace,
		Resource:        "secrets",
		ResourceRequest: true,
	})
	if decision != authorizer.DecisionAllow {
		return
	}
	if s.SecretMakers == nil {
		s.SecretMakers = map[string]string{}
	}
	s.SecretMakers[namespace] = s.workloadOf(s.pod)
	for _, pod := range s.env.Store.Table(kinds.Pod.Resource()).List(namespace) {
		if pod.(*corev1.Pod).Spec.NodeName != "" {
			s.queue.Add(store.KeyOf(pod))
		}
	}
}

// assumedValue stands for each key of a Secret that is assumed to exist.
const assumedValue = "assumed"

// assumeSecret reports whether a pod may use a Secret that does not exist, because an assumed workload might have
// created it. A pod that is running has had it, or has assumed it already.
func (s *podSync) assumeSecret(name string) bool {
	maker := s.SecretMakers[s.pod.Namespace]
	if maker == "" {
		return false
	}
	text := fmt.Sprintf("secret/%s does not exist; %s may create Secrets, and is assumed to have created it", name, maker)
	if s.pod.Status.Phase != corev1.PodPending {
		return s.Images.HasAssumed(images.Assumption{Namespace: s.pod.Namespace, Object: s.workloadOf(s.pod), Text: text})
	}
	return s.assume(s.pod, "", text) == nil
}

// assumedVolumes lists the volumes of a starting container's pod whose Secret is only assumed, so that nobody knows
// which files they hold.
func (s *podSync) assumedVolumes() (names []string) {
	for _, volume := range s.pod.Spec.Volumes {
		if volume.Secret == nil || ptr.Deref(volume.Secret.Optional, false) {
			continue
		}
		_, exists := s.secrets.Named(s.pod.Namespace, volume.Secret.SecretName)
		if !exists && s.assumeSecret(volume.Secret.SecretName) {
			names = append(names, volume.Name)
		}
	}
	return names
}

// workloadOf names what the user wrote to get a pod, such as "deployment/web".
func (k *Kubelets) workloadOf(pod *corev1.Pod) string {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.Kind == "Node" {
		return "pod/" + pod.Name
	}
	for _, kind := range []*kinds.Kind{kinds.ReplicaSet, kinds.Job} {
		if kind.Kind != owner.Kind {
			continue
		}
		between, exists := k.env.Store.Table(kind.Resource()).Get(store.Key{Namespace: pod.Namespace, Name: owner.Name})
		if exists && metav1.GetControllerOfNoCopy(between) != nil {
			owner = metav1.GetControllerOfNoCopy(between)
			break
		}
	}
	return strings.ToLower(owner.Kind) + "/" + owner.Name
}
