package ingressnginx

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/guest/images"
)

// isSince reports whether the image's tag names the release 1.minor or a later one. One without a version is the newest.
func (c *controller) isSince(minor uint) bool {
	ref, _ := images.Parse(c.pod.Spec.Containers[0].Image)
	release, err := version.ParseGeneric(ref.Tag)
	return err != nil || release.AtLeast(version.MajorMinor(1, minor))
}

// isOn reads a setting whose default depends on the release.
func (c *controller) isOn(key string, byDefault bool) bool {
	value, err := strconv.ParseBool(c.setting(key))
	return value || err != nil && byDefault
}

func (c *controller) validatesAnnotations() bool {
	return c.flags.or("enable-annotation-validation", strconv.FormatBool(c.isSince(12))) == "true"
}

// check is the webhook's verdict on an Ingress, with the real one's messages and in its order.
func (c *controller) check(ingress *networkingv1.Ingress) error {
	if err := inspect(ingress); err != nil || c.whyNot(ingress) != nil {
		return err
	}
	if c.flags["disable-catch-all"] == "true" && ingress.Spec.DefaultBackend != nil {
		return errors.New("this deployment is trying to create a catch-all ingress while DisableCatchAll flag is set to true. " +
			"Remove '.spec.defaultBackend' or set DisableCatchAll flag to false")
	}
	if invalid := invalidPaths(ingress); len(invalid) > 0 && c.isOn("strict-validate-path-type", c.isSince(12)) {
		return errors.New("ingress contains invalid paths: " + strings.Join(invalid, "\n"))
	}
	o := c.optionsOf(ingress)
	for _, name := range o.names() {
		if strings.HasSuffix(name, "-snippet") && !c.isOn("allow-snippet-annotations", !c.isSince(9)) {
			return fmt.Errorf("%s annotation cannot be used. Snippet directives are disabled by the Ingress administrator",
				annotationPrefix+name)
		}
	}
	return cmp.Or(o.refusal(), c.overlap(ingress))
}

var (
	plainPath = regexp.MustCompile(`^/[[:alnum:]._\-/]*$`)
	// suspectPath is one that might inject a directive, or name a file of the controller's.
	suspectPath = regexp.MustCompile(`(?s)(alias|root).*;|_by_lua|/var/run/secrets|/etc/(passwd|shadow|group|nginx|ingress-controller)`)
)

func inspect(ingress *networkingv1.Ingress) error {
	for _, path := range pathsOf(ingress) {
		if suspectPath.MatchString(path.Path) {
			return fmt.Errorf("invalid object: invalid rule in ingress %s: invalid http path: invalid value found: %s",
				store.KeyOf(ingress), path.Path)
		}
	}
	return nil
}

func invalidPaths(ingress *networkingv1.Ingress) (invalid []string) {
	for _, path := range pathsOf(ingress) {
		if *path.PathType != networkingv1.PathTypeImplementationSpecific && !plainPath.MatchString(path.Path) {
			invalid = append(invalid, fmt.Sprintf("path %s cannot be used with pathType %s", path.Path, *path.PathType))
		}
	}
	return invalid
}

var riskLevels = []string{"medium", "high", "critical"}

// riskyAnnotations has those above the level Medium, with the groups that the controller's message names.
var riskyAnnotations = []struct{ level, group, names string }{
	{level: "critical", group: "ConfigurationSnippet", names: "configuration-snippet"},
	{level: "critical", group: "ServerSnippet", names: "server-snippet"},
	{level: "critical", group: "StreamSnippet", names: "stream-snippet"},
	{level: "critical", group: "ExternalAuth", names: "auth-snippet"},
	{level: "critical", group: "ModSecurity", names: "modsecurity-snippet"},
	{level: "high", group: "Aliases", names: "server-alias"},
	{level: "high", group: "CertificateAuth", names: "auth-tls-error-page auth-tls-match-cn"},
	{level: "high", group: "ExternalAuth", names: "auth-url auth-signin"},
	{level: "high", group: "Mirror", names: "mirror-target mirror-host"},
	{level: "high", group: "ModSecurity", names: "modsecurity-transaction-id"},
	{level: "high", group: "ProxySSL", names: "proxy-ssl-name"},
	{level: "high", group: "UpstreamHashBy", names: "upstream-hash-by"},
}

// refusal says why the controller will not take an Ingress for its annotations, whether it has a webhook or not.
func (o options) refusal() error {
	names := o.names()
	if len(names) == 0 {
		return nil
	}
	for _, word := range splitList(o.text("annotation-value-word-blocklist")) {
		for _, name := range names {
			if strings.Contains(o.annotation(name), word) {
				return fmt.Errorf("%s annotation contains invalid word %s", annotationPrefix+name, word)
			}
		}
	}
	tolerated := "critical"
	if o.controller.isSince(12) {
		tolerated = "high"
	}
	tolerated = cmp.Or(strings.ToLower(o.text("annotations-risk-level")), tolerated)
	for _, risky := range riskyAnnotations {
		if slices.Index(riskLevels, risky.level) > slices.Index(riskLevels, tolerated) && slices.ContainsFunc(names, isOneOf(risky.names)) {
			return fmt.Errorf("annotation group %s contains risky annotation based on ingress configuration", risky.group)
		}
	}
	return o.invalid(refuseIngress)
}

// rivalries returns values of which two Ingresses share one if their locations could overlap.
func rivalries(ingress *networkingv1.Ingress) (values []string) {
	if len(ingress.Spec.Rules) == 0 {
		return []string{catchAll}
	}
	for host, path := range pathsOf(ingress) {
		values = append(values, host+strings.TrimRight(path.Path, "/"))
	}
	return values
}

// overlap looks at the locations that there would be. Any value of the annotation canary, on either side, lets a path pass.
func (c *controller) overlap(ingress *networkingv1.Ingress) error {
	if c.optionsOf(ingress).annotation("canary") != "" {
		return nil
	}
	rivals := map[store.Key]*networkingv1.Ingress{}
	for _, rivalry := range rivalries(ingress) {
		for _, other := range c.rivals(rivalry) {
			rivals[store.KeyOf(other)] = other
		}
	}
	delete(rivals, store.KeyOf(ingress))
	others := c.own(slices.SortedFunc(maps.Values(rivals), func(a, b *networkingv1.Ingress) int {
		return store.CompareKeys(store.KeyOf(a), store.KeyOf(b))
	}))
	servers := map[string]*server{}
	for host, path := range pathsOf(ingress) {
		if servers[host] == nil {
			servers[host] = c.newServer(host, append(others, ingress))
		}
		for _, l := range servers[host].locations {
			if l.path == path.Path && !l.isDefault && l.ingress != ingress && l.annotation("canary") == "" {
				return fmt.Errorf("host %q and path %q is already defined in ingress %s", host, path.Path, store.KeyOf(l.ingress))
			}
		}
	}
	return nil
}
