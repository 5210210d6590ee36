package ingressnginx

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/guest/images"
)

// notice logs what the controller makes of an Ingress, and reports whether it serves it.
func (c *controller) notice(ingress *networkingv1.Ingress) bool {
	name := store.KeyOf(ingress).String()
	if err := c.whyNot(ingress); err != nil {
		c.logOnce('I', fmt.Sprintf(`"Ignoring ingress because of error while validating ingress class" ingress=%q error=%q`, name, err))
		return false
	}
	c.logOnce('I', fmt.Sprintf(`"Found valid IngressClass" ingress=%q`, name))
	o := c.optionsOf(ingress)
	for _, annotation := range o.names() {
		if o.isInvalid(annotation) {
			c.logOnce('W', fmt.Sprintf("validation error on ingress %s: annotation %s contains invalid value %s",
				name, annotation, o.annotation(annotation)))
		}
	}
	if err := o.refusal(); err != nil {
		c.logOnce('E', fmt.Sprintf("skipping ingress %s: %v", name, err))
		return false
	}
	for _, warning := range o.unsimulated() {
		c.logOnce('W', name+": "+warning)
	}
	if err := o.denial(); err != nil && c.logOnce('E', fmt.Sprintf(`"error reading Ingress annotation" err=%q ingress=%q`, err, name)) {
		c.env.Events.From("nginx-ingress-controller").Warning(ingress, "AnnotationParsingFailed", "Error parsing annotations: "+err.Error())
	}
	for _, path := range pathsOf(ingress) {
		if !locationOf(o, path).isRegex() {
			continue
		}
		if _, err := c.compile(path.Path); err != nil {
			c.logOnce('E', fmt.Sprintf("%s: the path %s takes no request, and a real controller would fail to reload: %v",
				name, path.Path, err))
		}
	}
	return true
}

// assumeHarmless records each annotation of an Ingress that has no effect here.
func (c *controller) assumeHarmless(o options) (err error) {
	for _, warning := range o.unsimulated() {
		assumption := images.Assumption{Namespace: o.ingress.Namespace, Object: "ingress/" + o.ingress.Name, Text: warning}
		err = cmp.Or(err, c.images.Assume(assumption))
	}
	return err
}

// noticeSettings does likewise for the keys of the controller's ConfigMap.
func (c *controller) noticeSettings() {
	for _, key := range slices.Sorted(maps.Keys(c.configMap())) {
		warning := "starkube does not simulate the setting " + key + ", which has no effect here"
		if _, isSimulated := settingDefaults[key]; !isSimulated && c.logOnce('W', warning) {
			c.process.Assume("%s", warning)
		}
	}
}
