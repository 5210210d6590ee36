package kubelet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/internal/podstate"
)

// podField returns a field of the pod for the downward API. Validation has refused any other path.
func (s *podSync) podField(path string) string {
	path, key, subscripted := strings.Cut(strings.TrimSuffix(path, "']"), "['")
	switch path {
	case "metadata.name":
		return s.pod.Name
	case "metadata.namespace":
		return s.pod.Namespace
	case "metadata.uid":
		return string(s.pod.UID)
	case "spec.nodeName":
		return s.pod.Spec.NodeName
	case "spec.serviceAccountName":
		return s.pod.Spec.ServiceAccountName
	case "status.hostIP", "status.hostIPs":
		return s.machine.Address.String()
	case "status.podIP", "status.podIPs":
		return s.state.Address.String()
	}
	pairs := s.pod.Labels
	if path == "metadata.annotations" {
		pairs = s.pod.Annotations
	}
	if subscripted {
		return pairs[key]
	}
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		lines = append(lines, key+"="+strconv.Quote(pairs[key]))
	}
	return strings.Join(lines, "\n")
}

// containerResource returns a container's request or limit, rounded up. Without a limit, a container may use the whole node.
func (s *podSync) containerResource(selector *corev1.ResourceFieldSelector, own *corev1.Container) (string, error) {
	named := own
	if selector.ContainerName != "" {
		named = nil
	}
	for container := range podstate.Containers(&s.pod.Spec) {
		if container.Name == selector.ContainerName {
			named = container
		}
	}
	if named == nil {
		return "", fmt.Errorf("container %s not found", selector.ContainerName)
	}
	resources := named.Resources
	side, name, _ := strings.Cut(selector.Resource, ".")
	amount := resources.Requests[corev1.ResourceName(name)]
	if side == "limits" {
		amount = resources.Limits[corev1.ResourceName(name)]
		if node, ok := s.nodes.Named("", s.pod.Spec.NodeName); ok && amount.IsZero() {
			amount = node.Status.Allocatable[corev1.ResourceName(name)]
		}
	}
	value := amount.Value()
	divisor := cmp.Or(selector.Divisor.Value(), 1)
	if name == string(corev1.ResourceCPU) {
		value = amount.MilliValue()
		divisor = cmp.Or(selector.Divisor.MilliValue(), 1000)
	}
	return strconv.FormatInt((value+divisor-1)/divisor, 10), nil
}
