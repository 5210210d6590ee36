package podspec

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

type declaredPort struct {
	corev1.ContainerPort
	at *field.Path
}

func (a *advice) onPorts(spec *field.Path, pod *corev1.PodSpec) {
	var ports []declaredPort
	for c, where := range containersOf(pod) {
		for i, port := range c.Ports {
			ports = append(ports, declaredPort{ContainerPort: port, at: spec.Child(where.list).Index(where.index).Child("ports").Index(i)})
		}
	}
	for i, port := range ports {
		if port.HostIP != "" && port.HostPort == 0 {
			a.add(port.at, "hostIP set without hostPort: %+v", port.ContainerPort)
		}
		for _, earlier := range ports[:i] {
			if clash := portClash(port.ContainerPort, earlier.ContainerPort); clash != "" {
				a.add(port.at, "%s port definition with %s", clash, earlier.at)
			}
		}
	}
	named := map[string]*field.Path{}
	for _, port := range ports {
		if first := named[port.Name]; first == nil {
			named[port.Name] = port.at
		} else if port.Name != "" {
			a.add(port.at, "duplicate port name %q with %s, services and probes that select ports by name will use %[2]s", port.Name, first)
		}
	}
}

func portClash(a, b corev1.ContainerPort) string {
	switch {
	case a.ContainerPort != b.ContainerPort || a.Protocol != b.Protocol:
		return ""
	case a.HostIP == b.HostIP && a.HostPort == b.HostPort:
		return "duplicate"
	case a.HostPort == 0 || b.HostPort == 0:
		return "overlapping"
	case a.HostPort == b.HostPort && (a.HostIP == "" || b.HostIP == ""):
		return "dangerously ambiguous"
	}
	return ""
}
