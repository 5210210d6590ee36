package ingressnginx

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

const annotationPrefix = "nginx.ingress.kubernetes.io/"

var simulatedAnnotations = strings.Fields(`rewrite-target use-regex app-root ssl-redirect force-ssl-redirect permanent-redirect permanent-redirect-code
	temporal-redirect upstream-vhost backend-protocol canary canary-weight canary-weight-total canary-by-header canary-by-header-value
	canary-by-header-pattern canary-by-cookie`)

func annotation(ingress *networkingv1.Ingress, name string) string {
	return ingress.Annotations[annotationPrefix+name]
}

func isCanary(ingress *networkingv1.Ingress) bool { return annotation(ingress, "canary") == "true" }

func unsimulatedAnnotations(ingress *networkingv1.Ingress) (warnings []string) {
	for _, key := range slices.Sorted(maps.Keys(ingress.Annotations)) {
		if name, ours := strings.CutPrefix(key, annotationPrefix); ours && !slices.Contains(simulatedAnnotations, name) {
			warnings = append(warnings, "starkube does not simulate the annotation "+key+", which has no effect here")
		}
	}
	return warnings
}

// location is one path of one host.
type location struct {
	ingress *networkingv1.Ingress
	host    string
	networkingv1.HTTPIngressPath
}

func locationsOf(ingresses ...*networkingv1.Ingress) (locations []location) {
	for _, ingress := range ingresses {
		for _, rule := range ingress.Spec.Rules {
			for _, path := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
				path.Path = cmp.Or(path.Path, "/")
				locations = append(locations, location{ingress, rule.Host, path})
			}
		}
	}
	return locations
}

// hostMatches holds for the name itself, and for a wildcard that stands for its first label.
func hostMatches(pattern, host string) bool {
	_, parent, _ := strings.Cut(host, ".")
	return pattern == host || pattern == "*."+parent
}

// serverFor picks the rules' host for a request: its own, or else a wildcard, or else none.
func serverFor(ingresses []*networkingv1.Ingress, host string) (server string) {
	for _, ingress := range ingresses {
		for _, rule := range ingress.Spec.Rules {
			if !isCanary(ingress) && hostMatches(rule.Host, host) && server != host {
				server = rule.Host
			}
		}
	}
	return server
}

// locate returns the location that answers a path, and the groups that its regular expression captured.
func locate(ingresses []*networkingv1.Ingress, server, path string) (_ *location, groups []string) {
	locations := slices.DeleteFunc(locationsOf(ingresses...), func(l location) bool { return l.host != server || isCanary(l.ingress) })
	slices.SortStableFunc(locations, func(a, b location) int {
		return cmp.Or(cmp.Compare(len(b.Path), len(a.Path)), cmp.Compare(*a.PathType, *b.PathType)) // Exact sorts first
	})
	// One Ingress that rewrites makes regular expressions of all the paths of its host.
	asRegex := slices.ContainsFunc(locations, func(l location) bool {
		return annotation(l.ingress, "use-regex") == "true" || cmp.Or(annotation(l.ingress, "rewrite-target"), l.Path) != l.Path
	})
	for _, l := range locations {
		prefix := strings.TrimSuffix(l.Path, "/")
		switch expression, err := regexp.Compile("(?i)^" + l.Path); {
		case asRegex && err == nil && expression.MatchString(path):
			return &l, expression.FindStringSubmatch(path)
		case asRegex:
		case *l.PathType == networkingv1.PathTypeExact && path == l.Path,
			*l.PathType == networkingv1.PathTypePrefix && strings.HasPrefix(path+"/", prefix+"/"),
			*l.PathType == networkingv1.PathTypeImplementationSpecific && strings.HasPrefix(path, l.Path):
			return &l, nil
		}
	}
	for _, ingress := range ingresses {
		hasServer := slices.ContainsFunc(ingress.Spec.Rules, func(rule networkingv1.IngressRule) bool { return rule.Host == server })
		if ingress.Spec.DefaultBackend != nil && !isCanary(ingress) && (hasServer || len(ingress.Spec.Rules) == 0) {
			return &location{ingress, server, networkingv1.HTTPIngressPath{Backend: *ingress.Spec.DefaultBackend}}, nil
		}
	}
	return nil, nil
}

var groupReference = regexp.MustCompile(`\$\d`)

func rewrite(l *location, groups []string, target string) string {
	template := annotation(l.ingress, "rewrite-target")
	if template == "" || groups == nil {
		return target
	}
	path := groupReference.ReplaceAllStringFunc(template, func(reference string) string {
		return append(slices.Clip(groups), make([]string, 10)...)[reference[1]-'0']
	})
	if _, query, has := strings.Cut(target, "?"); has {
		return path + "?" + query
	}
	return path
}

// canaryOf returns the canary's location if the request is to go there: by header, or else by cookie, or else by weight.
func (c *controller) canaryOf(ingresses []*networkingv1.Ingress, main *location, request *proc.Request) *location {
	locations := locationsOf(ingresses...)
	i := slices.IndexFunc(locations, func(l location) bool { return isCanary(l.ingress) && l.host == main.host && l.Path == main.Path })
	if i < 0 {
		return nil
	}
	canary := &locations[i]
	get := func(name string) string { return annotation(canary.ingress, "canary-"+name) }
	wish := request.Header.Get(get("by-header"))
	if pattern := cmp.Or(regexp.QuoteMeta(get("by-header-value")), get("by-header-pattern")); pattern != "" {
		if get("by-header-value") != "" {
			pattern = "^" + pattern + "$"
		}
		matches, _ := regexp.MatchString(pattern, wish)
		wish = map[bool]string{true: "always"}[matches && wish != ""]
	}
	if cookie, err := (&http.Request{Header: request.Header}).Cookie(get("by-cookie")); err == nil && wish != "always" && wish != "never" {
		wish = cookie.Value
	}
	weight, _ := strconv.Atoi(get("weight"))
	total, _ := strconv.Atoi(get("weight-total"))
	if wish == "always" || wish != "never" && c.env.Dice.Roll("canary", canary.ingress.Name).Below(max(total, 100)) < weight {
		return canary
	}
	return nil
}
