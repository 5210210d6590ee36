package gateway

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/gateway-api/pkg/consts"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/control"
)

// supportedFeatures has the names that the conformance suite uses, in the order that the API asks for.
const supportedFeatures = `Gateway GatewayAddressEmpty GatewayHTTPListenerIsolation GatewayHTTPSListenerDetectMisdirectedRequests
	GatewayInfrastructurePropagation GatewayPort8080 GatewayStaticAddresses HTTPRoute HTTPRoute303RedirectStatusCode
	HTTPRoute307RedirectStatusCode HTTPRoute308RedirectStatusCode HTTPRouteBackendRequestHeaderModification HTTPRouteBackendTimeout
	HTTPRouteCORS HTTPRouteDestinationPortMatching HTTPRouteHostRewrite HTTPRouteMethodMatching HTTPRouteNamedRouteRule
	HTTPRouteParentRefPort HTTPRoutePathRedirect HTTPRoutePathRewrite HTTPRoutePortRedirect HTTPRouteQueryParamMatching
	HTTPRouteRequestMirror HTTPRouteRequestMultipleMirrors HTTPRouteRequestPercentageMirror HTTPRouteRequestTimeout
	HTTPRouteResponseHeaderModification HTTPRouteSchemeRedirect ListenerSet ReferenceGrant`

type class struct {
	*gatewayv1.GatewayClass
	rejected *problem
	gateways int
}

func (g *graph) addClasses() {
	for _, obj := range list[gatewayv1.GatewayClass](g.controller, "GatewayClass") {
		rejected := g.assume("GatewayClass", obj, "starkube's own controller stands in for %s, and does only what Gateway API specifies",
			obj.Spec.ControllerName)
		if ref := obj.Spec.ParametersRef; ref != nil {
			local := gatewayv1.LocalParametersReference{Group: ref.Group, Kind: ref.Kind, Name: ref.Name}
			rejected = cmp.Or(rejected, g.checkParameters("GatewayClass", obj, local, string(ptr.Deref(ref.Namespace, ""))))
		}
		g.classes = append(g.classes, &class{GatewayClass: obj, rejected: rejected})
	}
}

func (c *controller) reportClass(class *class) error {
	cs := c.conditionsOf(class, class.Status.Conditions)
	cs.check("Accepted", class.rejected, "starkube stands in for "+string(class.Spec.ControllerName))
	cs.check("SupportedVersion", c.checkVersion(), "The version of the CustomResourceDefinitions is supported")
	status := gatewayv1.GatewayClassStatus{Conditions: cs.list}
	if class.rejected == nil {
		for name := range strings.FieldsSeq(supportedFeatures) {
			status.SupportedFeatures = append(status.SupportedFeatures, gatewayv1.SupportedFeature{Name: gatewayv1.FeatureName(name)})
		}
	}
	if err := c.writeStatus("GatewayClass", class, &class.Status, &status); err != nil {
		return err
	}
	return c.protect(class)
}

// protect keeps a class from being deleted while a Gateway uses it.
func (c *controller) protect(class *class) error {
	const finalizer = gatewayv1.GatewayClassFinalizerGatewaysExist
	kind, obj := c.stored("GatewayClass", class)
	if obj == nil {
		return nil
	}
	classes := control.ViewOf[kinds.Object](c.env, kind)
	if class.gateways == 0 {
		return classes.RemoveFinalizer(obj, finalizer)
	}
	if obj.GetDeletionTimestamp() != nil || slices.Contains(obj.GetFinalizers(), finalizer) {
		return nil
	}
	_, err := classes.Edit(obj, func(obj kinds.Object) { obj.SetFinalizers(append(obj.GetFinalizers(), finalizer)) })
	return err
}

func (c *controller) checkVersion() *problem {
	crd, ok := c.definitions.Named("", "gatewayclasses."+gatewayv1.GroupName)
	if !ok {
		return nil
	}
	bundle := crd.Annotations[consts.BundleVersionAnnotation]
	installed, err := version.ParseGeneric(bundle)
	if err != nil || installed.WithPatch(0).GreaterThan(version.MustParseGeneric(consts.BundleVersion)) {
		return problemf(gatewayv1.GatewayClassReasonUnsupportedVersion,
			"The CustomResourceDefinitions are of version %q, and are read as those of %s", bundle, consts.BundleVersion)
	}
	return nil
}
