package kubelet

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// namespaceLinks is the variables that tell containers of a namespace's Services: seven for each, and hardly ever read.
type namespaceLinks struct {
	env proc.DeferredEnv
	// isShared says that a container has env, which has to be copied before it is changed.
	isShared bool
}

// trackLinks follows a write to a Service.
func (k *Kubelets) trackLinks(old, service *corev1.Service) {
	subject := control.LastKnown(old, service)
	links := k.links[subject.Namespace]
	if links.isShared {
		links = namespaceLinks{env: slices.Clone(links.env)}
	}
	i, found := links.env.Find(variableName(subject.Name))
	if found {
		links.env = slices.Delete(links.env, i, i+1)
	}
	if pairs := serviceEnvVars(service); pairs != nil {
		links.env = slices.Insert(links.env, i, &proc.EnvGroup{Prefix: variableName(service.Name), Pairs: pairs})
	}
	k.links[subject.Namespace] = links
	if len(links.env) == 0 {
		delete(k.links, subject.Namespace)
	}
}

// serviceLinks returns the variables that tell of the API server, and those of the Services that the pod's namespace has now.
func (s *podSync) serviceLinks() (api []string, others proc.DeferredEnv) {
	inDefault := s.links[metav1.NamespaceDefault].env
	if i, found := inDefault.Find("KUBERNETES"); found {
		api = inDefault[i].Pairs
	}
	links, exist := s.links[s.pod.Namespace]
	if !exist || !ptr.Deref(s.pod.Spec.EnableServiceLinks, true) {
		return api, nil
	}
	s.links[s.pod.Namespace] = namespaceLinks{env: links.env, isShared: true}
	return api, links.env
}

// overriddenBy returns the links that take the place of some variables.
func overriddenBy(links proc.DeferredEnv, env []string) (pairs []string) {
	for _, pair := range env {
		name, _, _ := strings.Cut(pair, "=")
		if value, ok := links.Lookup(name); ok {
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs
}

func variableName(name string) string { return strings.ToUpper(strings.ReplaceAll(name, "-", "_")) }

// serviceEnvVars returns nil for a Service that is nil or has no address.
func serviceEnvVars(service *corev1.Service) (env []string) {
	if service == nil || service.Spec.ClusterIP == "" || service.Spec.ClusterIP == corev1.ClusterIPNone || len(service.Spec.Ports) == 0 {
		return nil
	}
	address := service.Spec.ClusterIP
	name := variableName(service.Name)
	env = append(env, name+"_SERVICE_HOST="+address)
	for j, port := range service.Spec.Ports {
		number := strconv.Itoa(int(port.Port))
		protocol := strings.ToLower(string(port.Protocol))
		url := protocol + "://" + address + ":" + number
		link := name + "_PORT_" + number + "_" + string(port.Protocol)
		if j == 0 {
			env = append(env, name+"_SERVICE_PORT="+number, name+"_PORT="+url)
		}
		if port.Name != "" {
			env = append(env, name+"_SERVICE_PORT_"+variableName(port.Name)+"="+number)
		}
		env = append(env, link+"="+url, link+"_PROTO="+protocol, link+"_PORT="+number, link+"_ADDR="+address)
	}
	return env
}
