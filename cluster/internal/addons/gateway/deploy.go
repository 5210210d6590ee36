package gateway

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/internal/gatewayapi"
)

// proxyName is the name of a Gateway's Deployment and Service: the one that the specification suggests, if a Service
// can have it.
func proxyName(gw *gateway) string {
	name := gw.Name + "-" + gw.class.Name
	if len(validation.IsDNS1035Label(name)) > 0 {
		return fmt.Sprintf("gateway-%.5x", sha256.Sum256([]byte(name)))
	}
	return name
}

func proxySelector(gw *gateway) map[string]string {
	if len(validation.IsValidLabelValue(gw.Name)) > 0 {
		return map[string]string{gatewayapi.NameLabel: proxyName(gw)}
	}
	return map[string]string{gatewayapi.NameLabel: gw.Name}
}

// deploy keeps an accepted Gateway's Deployment and Service, and notes how far they have come.
func (c *controller) deploy(gw *gateway) error {
	gw.addresses = nil
	if err := errors.Join(prune(c.deployments, gw), prune(c.services, gw)); err != nil || gw.rejected != nil {
		gw.unprogrammed = problemf(gatewayv1.GatewayReasonInvalid, "The Gateway is not accepted")
		return err
	}
	if gw.DeletionTimestamp != nil {
		gw.unprogrammed = problemf(gatewayv1.GatewayReasonPending, "The Gateway is being deleted")
		return nil
	}
	deployment, deploymentErr := ensure(c.deployments, gw, newDeployment(gw), func(d *appsv1.Deployment) { decorate(&d.Spec.Template, gw) })
	service, serviceErr := c.ensureService(gw)
	if err := cmp.Or(deploymentErr, serviceErr); err != nil {
		gw.unprogrammed = problemf(gatewayv1.GatewayReasonNoResources, "%v", err)
		return err
	}
	gw.addresses = addressesOf(service)
	gw.unprogrammed = cmp.Or(gw.unusableAddress, checkProgress(gw, deployment))
	return nil
}

func checkProgress(gw *gateway, deployment *appsv1.Deployment) *problem {
	switch {
	case !slices.ContainsFunc(gw.listeners, func(l *listener) bool { return l.invalid() == nil }):
		return problemf(gatewayv1.GatewayReasonInvalid, "No listener can be served: %s", gw.listeners[0].invalid().message)
	case len(gw.addresses) == 0:
		return problemf(gatewayv1.GatewayReasonAddressNotAssigned, "service/%s has no address yet", deployment.Name)
	case deployment.Status.AvailableReplicas > 0:
		return nil
	}
	for _, condition := range deployment.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure {
			return problemf(gatewayv1.GatewayReasonNoResources, "%s", condition.Message)
		}
	}
	return problemf(gatewayv1.GatewayReasonPending, "deployment/%s has no available pod", deployment.Name)
}

// prune deletes what was made for a Gateway under another class, or before it was rejected.
func prune[T kinds.Object](view control.View[T], gw *gateway) (err error) {
	for _, obj := range view.OwnedBy(gw.UID) {
		if metav1.IsControlledBy(obj, gw) && (gw.rejected != nil || obj.GetName() != proxyName(gw)) {
			err = errors.Join(err, view.Delete(obj))
		}
	}
	return err
}

// ensure creates an object of a Gateway's from fresh, or updates the one that exists. It keeps only what shape sets, so
// a user can scale the Deployment, or choose the Service's type and node ports.
func ensure[T kinds.Object](view control.View[T], gw *gateway, fresh T, shape func(T)) (T, error) {
	edit := func(obj T) {
		decorate(obj, gw)
		shape(obj)
	}
	existing, exists := view.Named(gw.Namespace, proxyName(gw))
	if !exists {
		fresh.SetNamespace(gw.Namespace)
		fresh.SetName(proxyName(gw))
		fresh.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(gw, gw.GroupVersionKind())})
		edit(fresh)
		return view.Create(fresh)
	}
	if !metav1.IsControlledBy(existing, gw) {
		return existing, fmt.Errorf("%s/%s exists, and is not the Gateway's", strings.ToLower(view.Kind.Kind), existing.GetName())
	}
	wanted := existing.DeepCopyObject().(T)
	edit(wanted)
	if equality.Semantic.DeepEqual(wanted, existing) {
		return existing, nil
	}
	return view.Edit(existing, edit)
}

// decorate passes on the labels and annotations of spec.infrastructure.
func decorate(obj metav1.Object, gw *gateway) {
	infrastructure := ptr.Deref(gw.Spec.Infrastructure, gatewayv1.GatewayInfrastructure{})
	metadata := metav1.ObjectMeta{Labels: obj.GetLabels(), Annotations: obj.GetAnnotations()}
	for key, value := range infrastructure.Labels {
		metav1.SetMetaDataLabel(&metadata, string(key), string(value))
	}
	metav1.SetMetaDataLabel(&metadata, gatewayapi.NameLabel, proxySelector(gw)[gatewayapi.NameLabel])
	for key, value := range infrastructure.Annotations {
		metav1.SetMetaDataAnnotation(&metadata, string(key), string(value))
	}
	obj.SetLabels(metadata.Labels)
	obj.SetAnnotations(metadata.Annotations)
}

// newDeployment meets the restricted Pod Security Standard. It declares no ports, so that a new listener replaces no pod.
func newDeployment(gw *gateway) *appsv1.Deployment {
	return &appsv1.Deployment{Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: proxySelector(gw)},
		Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
			AutomountServiceAccountToken: new(false),
			Containers: []corev1.Container{{
				Name:  "proxy",
				Image: proxyImage,
				Args:  []string{gw.Name},
				SecurityContext: &corev1.SecurityContext{
					RunAsNonRoot:             new(true),
					AllowPrivilegeEscalation: new(false),
					Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
					SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
				},
			}},
		}},
	}}
}

func (c *controller) ensureService(gw *gateway) (*corev1.Service, error) {
	fresh := &corev1.Service{Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Selector: proxySelector(gw)}}
	service, err := ensure(c.services, gw, fresh, func(service *corev1.Service) {
		service.Spec.Ports = portsOf(gw, service.Spec.Ports)
		service.Spec.LoadBalancerIP, service.Spec.ExternalIPs = "", nil
		if len(gw.requested) > 0 {
			service.Spec.LoadBalancerIP, service.Spec.ExternalIPs = gw.requested[0], slices.Clone(gw.requested[1:])
		}
	})
	if err != nil {
		return nil, err
	}
	// A load balancer keeps the address that it has, until its status is cleared.
	if has := service.Status.LoadBalancer.Ingress; len(has) > 0 && len(gw.requested) > 0 && has[0].IP != gw.requested[0] {
		cleared := *service
		cleared.Status.LoadBalancer.Ingress = nil
		return &cleared, c.services.UpdateStatus(&cleared)
	}
	return service, nil
}

// portsOf returns a port for each that a listener has, and keeps the node ports of the old ones.
func portsOf(gw *gateway, old []corev1.ServicePort) (ports []corev1.ServicePort) {
	for _, l := range gw.listeners {
		isSame := func(port corev1.ServicePort) bool { return port.Port == l.Port }
		if l.rejected != nil || slices.ContainsFunc(ports, isSame) {
			continue
		}
		port := corev1.ServicePort{
			Name:       fmt.Sprintf("%s-%d", strings.ToLower(string(l.Protocol)), l.Port),
			Protocol:   corev1.ProtocolTCP,
			Port:       l.Port,
			TargetPort: intstr.FromInt32(l.Port),
		}
		if i := slices.IndexFunc(old, isSame); i >= 0 {
			port.NodePort = old[i].NodePort
		}
		ports = append(ports, port)
	}
	return ports
}

func addressesOf(service *corev1.Service) (addresses []string) {
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer {
		addresses = append(addresses, service.Spec.ClusterIP)
	}
	for _, balancer := range service.Status.LoadBalancer.Ingress {
		addresses = append(addresses, balancer.IP)
	}
	return append(addresses, service.Spec.ExternalIPs...)
}

// claimMappedPort leads a node's port that kind maps, and that nothing else takes, to the oldest Gateway that listens
// there. Real controllers are told to do so by settings of their own, which ask for host port 80 or node port 30080.
func (c *controller) claimMappedPort(nodePort int32) (*corev1.Service, *corev1.ServicePort) {
	const firstNodePort = 30000
	for _, gw := range c.graph().gateways {
		service, exists := c.services.Named(gw.Namespace, proxyName(gw))
		if !exists || !metav1.IsControlledBy(service, gw) {
			continue
		}
		for i, port := range service.Spec.Ports {
			if port.Port != nodePort && firstNodePort+port.Port != nodePort {
				continue
			}
			if c.assume("Gateway", gw, "its port %d is assumed to be published on the node's mapped port %d", port.Port, nodePort) == nil {
				return service, &service.Spec.Ports[i]
			}
		}
	}
	return nil, nil
}
