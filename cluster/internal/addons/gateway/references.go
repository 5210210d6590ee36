package gateway

import (
	"crypto/tls"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/internal/gatewayapi"
	"github.com/starkube/starkube/internal/labelselector"
)

// keyOf returns what a reference names, which is at home unless it says otherwise.
func keyOf(namespace *gatewayv1.Namespace, name gatewayv1.ObjectName, home string) store.Key {
	return store.Key{Namespace: string(ptr.Deref(namespace, gatewayv1.Namespace(home))), Name: string(name)}
}

// permit looks for the ReferenceGrant that a reference to a core kind in another namespace needs.
func (g *graph) permit(fromKind, fromNamespace, toKind string, to store.Key) *problem {
	allows := func(grant *gatewayv1.ReferenceGrant) bool {
		return gatewayapi.Grants(grant, fromKind, fromNamespace, toKind, to.Namespace, to.Name)
	}
	if fromNamespace == to.Namespace || slices.ContainsFunc(g.grants, allows) {
		return nil
	}
	return problemf(gatewayv1.RouteReasonRefNotPermitted, "No ReferenceGrant in the namespace %s lets %ss of %s refer to the %s %s",
		to.Namespace, fromKind, fromNamespace, toKind, to.Name)
}

// admits reports whether an object at home lets those of a namespace attach to it.
func (g *graph) admits(from gatewayv1.FromNamespaces, selector *metav1.LabelSelector, home, namespace string) bool {
	if from != gatewayv1.NamespacesFromSelector {
		return from == gatewayv1.NamespacesFromAll || from == gatewayv1.NamespacesFromSame && home == namespace
	}
	obj, exists := g.namespaces.Named("", namespace)
	return exists && labelselector.Matches(selector, obj.Labels)
}

// checkParameters only looks for the object, whose meaning is the real controller's own.
func (g *graph) checkParameters(kindName string, user metav1.Object, ref gatewayv1.LocalParametersReference, namespace string) *problem {
	kind := g.kindOf(string(ref.Group), string(ref.Kind))
	if kind == nil {
		return problemf(gatewayv1.GatewayReasonInvalidParameters, "The cluster has no kind %s in the group %q", ref.Kind, ref.Group)
	}
	key := store.Key{Name: ref.Name}
	if kind.Namespaced {
		key.Namespace = namespace
	}
	g.dependOn(kind, key)
	if _, exists := g.env.Store.Table(kind.Resource()).Get(key); !exists {
		return problemf(gatewayv1.GatewayReasonInvalidParameters, "%s %s does not exist", ref.Kind, strings.TrimPrefix(key.String(), "/"))
	}
	return g.assume(kindName, user, "its parameters, %s/%s, are not read, and are assumed to change nothing",
		strings.ToLower(string(ref.Kind)), ref.Name)
}

// certificate resolves a reference to a key pair. invalid is the reason for any problem but a missing grant.
func (g *graph) certificate(from parentKey, ref gatewayv1.SecretObjectReference, invalid string) (*proc.Certificate, *problem) {
	key := keyOf(ref.Namespace, ref.Name, from.Namespace)
	if ptr.Deref(ref.Group, "") != "" || ptr.Deref(ref.Kind, "Secret") != "Secret" {
		return nil, problemf(invalid, "The certificate %s is not of the core kind Secret", key)
	}
	if p := g.permit(from.kind, from.Namespace, "Secret", key); p != nil {
		return nil, p
	}
	g.dependOn(kinds.Secret, key)
	secret, exists := g.secrets.Get(key)
	if !exists {
		return nil, problemf(invalid, "Secret %s does not exist", key)
	}
	if g.decoded[secret] == nil {
		g.decoded[secret] = proc.ParseCertificate(secret.Data[corev1.TLSCertKey])
		if _, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]); err != nil {
			g.decoded[secret] = err
		}
	}
	if certificate, _ := g.decoded[secret].(*proc.Certificate); certificate != nil {
		return certificate, nil
	}
	return nil, problemf(invalid, "Secret %s holds no valid tls.crt and tls.key: %v", key, g.decoded[secret])
}

// checkAuthority resolves a reference to the authority of clients' certificates.
func (g *graph) checkAuthority(gw *gateway, ref gatewayv1.ObjectReference) *problem {
	key := keyOf(ref.Namespace, ref.Name, gw.Namespace)
	if ref.Group != "" || ref.Kind != "ConfigMap" {
		return problemf(gatewayv1.ListenerReasonInvalidCACertificateKind, "The CA certificate %s is not of the core kind ConfigMap", key)
	}
	if p := g.permit("Gateway", gw.Namespace, "ConfigMap", key); p != nil {
		return p
	}
	g.dependOn(kinds.ConfigMap, key)
	if config, exists := g.configMaps.Get(key); !exists || proc.ParseCertificate([]byte(config.Data["ca.crt"])) == nil {
		return problemf(gatewayv1.ListenerReasonInvalidCACertificateRef, "There is no ConfigMap %s with a certificate in ca.crt", key)
	}
	return nil
}

// backend resolves an HTTPRoute's reference to a port of a Service.
func (g *graph) backend(home string, ref gatewayv1.BackendObjectReference) (*corev1.Service, *corev1.ServicePort, *problem) {
	key := keyOf(ref.Namespace, ref.Name, home)
	if group, kind := ptr.Deref(ref.Group, ""), ptr.Deref(ref.Kind, "Service"); group != "" || kind != "Service" {
		return nil, nil, problemf(gatewayv1.RouteReasonInvalidKind,
			"The backend %s is a %s of the group %q, and only a Service is simulated", key, kind, group)
	}
	if p := g.permit("HTTPRoute", home, "Service", key); p != nil {
		return nil, nil, p
	}
	service, exists := g.services.Get(key)
	if !exists {
		return nil, nil, problemf(gatewayv1.RouteReasonBackendNotFound, "Service %s does not exist", key)
	}
	number := ptr.Deref(ref.Port, 0)
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return service, &corev1.ServicePort{Port: number}, nil
	}
	for i, port := range service.Spec.Ports {
		if port.Port == number && port.Protocol == corev1.ProtocolTCP {
			return service, &service.Spec.Ports[i], nil
		}
	}
	if slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == number }) {
		return nil, nil, problemf(gatewayv1.RouteReasonUnsupportedProtocol, "Port %d of Service %s is not for TCP", number, key)
	}
	return nil, nil, problemf(gatewayv1.RouteReasonBackendNotFound, "Service %s has no port %d", key, number)
}
