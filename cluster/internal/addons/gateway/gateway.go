package gateway

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/starkube/starkube/cluster/internal/api/store"
)

type gateway struct {
	*gatewayv1.Gateway
	class *class
	// listeners has the Gateway's own, and then those of its ListenerSets.
	listeners []*listener
	sets      []*listenerSet
	// requested holds the addresses that it asks for and can have.
	requested []string

	rejected, unusableAddress, unresolved *problem

	// deploy fills in these.
	addresses    []string
	unprogrammed *problem
}

// addGateway leaves a Gateway without a class as it is: waiting for a controller.
func (g *graph) addGateway(obj *gatewayv1.Gateway) {
	i := slices.IndexFunc(g.classes, func(c *class) bool { return c.Name == string(obj.Spec.GatewayClassName) })
	if i < 0 {
		return
	}
	gw := &gateway{Gateway: obj, class: g.classes[i]}
	gw.class.gateways++
	self := &parent{parentKey: parentKey{kind: "Gateway", Key: store.KeyOf(obj)}, gateway: gw}
	g.parents[self.parentKey] = self
	g.addListeners(self, obj.Spec.Listeners)
	markOverlaps(gw.listeners)
	gw.rejected = cmp.Or(g.checkGateway(gw), g.checkAddresses(gw))
	if invalid, all := invalidAmong(self.listeners); all {
		gw.rejected = cmp.Or(gw.rejected, invalid)
	}
	if tls := obj.Spec.TLS; tls != nil && tls.Backend != nil && tls.Backend.ClientCertificateRef != nil {
		reason := string(gatewayv1.GatewayReasonInvalidClientCertificateRef)
		_, gw.unresolved = g.certificate(self.parentKey, *tls.Backend.ClientCertificateRef, reason)
	}
	place, _ := slices.BinarySearchFunc(g.gateways, gw, compareAges)
	g.gateways = slices.Insert(g.gateways, place, gw)
	g.unreportedGateways[gw] = true
	g.gatewaysOf.add(store.Key{Namespace: gw.Namespace, Name: proxyName(gw)}, self.Key)
	g.rebuildsForGateways = g.rebuildsForGateways || len(obj.Spec.Addresses) > 0
}

func (g *graph) removeGateway(key store.Key) {
	self := g.parents[parentKey{kind: "Gateway", Key: key}]
	if self == nil {
		return
	}
	self.gateway.class.gateways--
	delete(g.parents, self.parentKey)
	delete(g.unreportedGateways, self.gateway)
	place, _ := slices.BinarySearchFunc(g.gateways, self.gateway, compareAges)
	g.gateways = slices.Delete(g.gateways, place, place+1)
}

func compareAges(a, b *gateway) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), store.CompareKeys(store.KeyOf(a), store.KeyOf(b)))
}

func (gw *gateway) ownListeners() []*listener { return gw.listeners[:len(gw.Spec.Listeners)] }

func (g *graph) checkGateway(gw *gateway) *problem {
	if gw.class.rejected != nil {
		return problemf(gatewayv1.GatewayReasonInvalid, "GatewayClass %s is not accepted: %s", gw.class.Name, gw.class.rejected.message)
	}
	if infrastructure := gw.Spec.Infrastructure; infrastructure != nil && infrastructure.ParametersRef != nil {
		return g.checkParameters("Gateway", gw, *infrastructure.ParametersRef, gw.Namespace)
	}
	return nil
}

// checkAddresses rejects a Gateway for the type of an address. One that is only unusable keeps it from being programmed.
func (g *graph) checkAddresses(gw *gateway) *problem {
	for _, wanted := range gw.Spec.Addresses {
		if kind := ptr.Deref(wanted.Type, gatewayv1.IPAddressType); kind != gatewayv1.IPAddressType {
			return problemf(gatewayv1.GatewayReasonUnsupportedAddress, "An address of type %s is not simulated by starkube", kind)
		}
		switch address, err := netip.ParseAddr(wanted.Value); {
		case wanted.Value == "":
		case err != nil || !address.Is4() || !address.IsGlobalUnicast():
			gw.unusableAddress = problemf(gatewayv1.GatewayReasonAddressNotUsable, "%s is not a routable IPv4 address", wanted.Value)
		case g.isTaken(address, gw):
			gw.unusableAddress = problemf(gatewayv1.GatewayReasonAddressNotUsable, "%s is in use", wanted.Value)
		default:
			gw.requested = append(gw.requested, wanted.Value)
		}
	}
	return nil
}

func (g *graph) isTaken(address netip.Addr, by *gateway) bool {
	fabric := g.balancer.Network
	holders := fabric.ServicesAt(address)
	if len(holders) > 0 {
		return !slices.ContainsFunc(holders, func(service *corev1.Service) bool { return metav1.IsControlledBy(service, by) })
	}
	isWanted := func(older *gateway) bool {
		return older.rejected == nil && slices.Contains(older.requested, address.String())
	}
	return fabric.InUse(address) || slices.ContainsFunc(g.gateways, isWanted)
}

// invalidAmong describes the listeners that are not accepted, and reports whether that is all of them.
func invalidAmong(listeners []*listener) (_ *problem, all bool) {
	var messages []string
	for _, l := range listeners {
		if l.rejected != nil {
			messages = append(messages, string(l.Name)+": "+l.rejected.message)
		}
	}
	if len(messages) == 0 && len(listeners) > 0 {
		return nil, false
	}
	return problemf(gatewayv1.GatewayReasonListenersNotValid, "Listeners are not valid: %s", strings.Join(messages, "; ")),
		len(messages) == len(listeners)
}

func (c *controller) reportGateway(gw *gateway) error {
	cs := c.conditionsOf(gw, gw.Status.Conditions)
	if invalid, _ := invalidAmong(gw.ownListeners()); invalid != nil && gw.rejected == nil {
		cs.flag("Accepted", invalid)
	} else {
		cs.check("Accepted", gw.rejected, "The Gateway is accepted")
	}
	cs.check("Programmed", gw.unprogrammed, "The proxy is ready, behind service/"+proxyName(gw))
	unresolved := gw.unresolved
	var insecure *problem
	for _, l := range gw.ownListeners() {
		if l.unresolved != nil {
			unresolved = cmp.Or(unresolved, problemf(gatewayv1.GatewayReasonListenersNotResolved, "%s: %s", l.Name, l.unresolved.message))
		}
		if v := l.clientValidation(); v != nil && v.Mode == gatewayv1.AllowInsecureFallback {
			insecure = problemf(gatewayv1.GatewayReasonConfigurationChanged, "Clients without a valid certificate are let in")
		}
	}
	cs.check("ResolvedRefs", unresolved, "All references are resolved")
	cs.flag("InsecureFrontendValidationMode", insecure)

	status := gatewayv1.GatewayStatus{Conditions: cs.list, Listeners: c.listenerStatuses(gw, gw.ownListeners(), gw.Status.Listeners)}
	for _, address := range gw.addresses {
		status.Addresses = append(status.Addresses, gatewayv1.GatewayStatusAddress{Type: new(gatewayv1.IPAddressType), Value: address})
	}
	if gw.Spec.AllowedListeners != nil || len(gw.sets) > 0 {
		accepted := slices.DeleteFunc(slices.Clone(gw.sets), func(set *listenerSet) bool { return set.rejected != nil })
		status.AttachedListenerSets = new(int32(len(accepted)))
	}
	return c.writeStatus("Gateway", gw, &gw.Status, &status)
}
