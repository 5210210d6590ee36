package builtins

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"go.starlark.net/starlark"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kubectl/pkg/polymorphichelpers"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

var exposeBuiltin = Builtin{
	Name: "expose", Group: "objects",
	Params: "target, port=None, *, target_port=None, name=None, type=None, protocol=None, cluster_ip=None, namespace=None, record=False",
	Doc: `Creates a Service for a pod, a workload or another Service, as kubectl expose does.
Without a port, it exposes all that the containers declare. target_port is a number or a name. type is "ClusterIP",
"NodePort" or "LoadBalancer", and cluster_ip="None" makes the Service headless.`,
	Example: `run("web", "nginx", port=80)
service = expose("pod/web", 8080, target_port=80)
assert.eq(service.spec.selector, {"run": "web"})`,
	Run: func(c *Call) (starlark.Value, error) {
		var what starlark.Value
		var port int32
		var targetPort portOrName
		var name, serviceType, protocol, clusterIP string
		if err := c.Unpack(&what, &port, &targetPort, &name, &serviceType, &protocol, &clusterIP); err != nil {
			return nil, err
		}
		obj, err := c.finder().one(what)
		if err != nil {
			return nil, err
		}
		service, err := serviceFor(obj, port, corev1.Protocol(protocol))
		if err != nil {
			return nil, err
		}
		service.Name, service.Spec.Type, service.Spec.ClusterIP = cmp.Or(name, obj.GetName()), corev1.ServiceType(serviceType), clusterIP
		if len(service.Spec.Ports) == 0 && clusterIP != corev1.ClusterIPNone {
			return nil, errors.New("couldn't find port via --port flag or introspection; pass a port")
		}
		for i := range service.Spec.Ports {
			service.Spec.Ports[i].TargetPort = targetPort.IntOrString
		}
		arguments := []string{kube.ShortName(obj)}
		for _, given := range [][2]string{
			{"port", fmt.Sprint(port)}, {"target-port", targetPort.String()}, {"name", name},
			{"type", serviceType}, {"protocol", protocol}, {"cluster-ip", clusterIP},
		} {
			if given[1] != "" && given[1] != "0" {
				arguments = append(arguments, "--"+given[0]+"="+given[1])
			}
		}
		return c.writer().generate(service, "expose", arguments, "exposed")
	},
}

func serviceFor(obj cluster.Object, port int32, protocol corev1.Protocol) (*corev1.Service, error) {
	if err := polymorphichelpers.CanBeExposedFn(kube.KindOf(obj).GroupKind()); err != nil {
		return nil, err
	}
	selector, err := polymorphichelpers.MapBasedSelectorForObjectFn(obj)
	if err != nil {
		return nil, fmt.Errorf("couldn't retrieve selectors via --selector flag or introspection: %w", err)
	}
	service := &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: metav1.ObjectMeta{Namespace: obj.GetNamespace(), Labels: obj.GetLabels()},
	}
	if service.Spec.Selector, err = labels.ConvertSelectorToLabelsMap(selector); err != nil {
		return nil, err
	}
	service.Spec.Ports, err = servicePorts(obj, port, protocol)
	return service, err
}

func servicePorts(obj cluster.Object, port int32, protocol corev1.Protocol) (ports []corev1.ServicePort, err error) {
	numbers := []string{fmt.Sprint(port)}
	if port == 0 {
		if numbers, err = polymorphichelpers.PortsForObjectFn(obj); err != nil {
			return nil, err
		}
	}
	declared, err := polymorphichelpers.MultiProtocolsForObjectFn(obj)
	for i, text := range numbers {
		if slices.Contains(numbers[:i], text) {
			continue
		}
		protocols := declared[text]
		if protocol != "" || len(protocols) == 0 {
			protocols = []string{string(protocol)}
		}
		number, _ := strconv.ParseInt(text, 10, 32)
		for _, p := range protocols {
			ports = append(ports, corev1.ServicePort{Name: fmt.Sprint("port-", len(ports)+1), Port: int32(number), Protocol: corev1.Protocol(p)})
		}
	}
	if len(ports) == 1 {
		ports[0].Name = ""
	}
	return ports, err
}

type portOrName struct{ intstr.IntOrString }

func (p *portOrName) Unpack(v starlark.Value) error {
	if name, ok := v.(starlark.String); ok {
		p.IntOrString = intstr.Parse(string(name))
		return nil
	}
	return starlark.AsInt(v, &p.IntVal)
}
