package ingressnginx

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

const annotationPrefix = "nginx.ingress.kubernetes.io/"

// consequence is what the controller does about an annotation's invalid value.
type consequence int

const (
	useDefault consequence = iota
	// refuseIngress has the webhook deny the Ingress. Without a webhook, the controller leaves it out.
	refuseIngress
	// denyLocation has the Ingress's paths answer 503.
	denyLocation
)

type annotationRule struct {
	isValid   func(string) bool
	ifInvalid consequence
}

// simulated has a rule for each annotation that has an effect here.
var simulated = sync.OnceValue(func() map[string]annotationRule {
	const urlMarks, regexMarks = ",?&=", `^$[](){}*+?|&=\`
	rules := map[string]annotationRule{}
	add := func(ifInvalid consequence, isValid func(string) bool, names string) {
		for name := range strings.FieldsSeq(names) {
			rules[name] = annotationRule{isValid: isValid, ifInvalid: ifInvalid}
		}
	}
	add(useDefault, isBool, `use-regex ssl-redirect force-ssl-redirect preserve-trailing-slash canary enable-cors cors-allow-credentials
		session-cookie-secure service-upstream`)
	add(useDefault, isInt, `canary-weight canary-weight-total cors-max-age limit-burst-multiplier proxy-connect-timeout proxy-read-timeout
		proxy-next-upstream-tries session-cookie-expires session-cookie-max-age`)
	add(useDefault, consistsOf("$"), "rewrite-target app-root")
	add(useDefault, consistsOf(" "), "canary-by-header canary-by-header-value canary-by-cookie session-cookie-name session-cookie-domain")
	add(useDefault, consistsOf(regexMarks), "canary-by-header-pattern")
	add(useDefault, consistsOf(urlMarks+" "), "session-cookie-path auth-signin-redirect-param")
	add(useDefault, consistsOf(urlMarks+" $"), "auth-signin")
	add(useDefault, consistsOf(", *"), "cors-allow-origin cors-expose-headers")
	add(useDefault, consistsOf(", "), "cors-allow-headers cors-allow-methods")
	add(useDefault, regexp.MustCompile(`^(?i)\d+[bkmg]?$`).MatchString, "proxy-body-size")
	add(useDefault, isOneOf("auto_http http https grpc grpcs fcgi"), "backend-protocol")
	add(useDefault, isOneOf("cookie"), "affinity")
	add(useDefault, isOneOf("balanced persistent"), "affinity-mode")
	add(useDefault, isOneOf("none lax strict"), "session-cookie-samesite")
	add(useDefault, isOneOf("any all"), "satisfy")

	add(refuseIngress, isBool, "from-to-www-redirect")
	add(refuseIngress, isInt, "permanent-redirect-code temporal-redirect-code limit-rps limit-rpm limit-connections")
	add(refuseIngress, isRanges, "limit-allowlist limit-whitelist")
	add(refuseIngress, consistsOf(urlMarks), "permanent-redirect temporal-redirect")
	add(refuseIngress, consistsOf(urlMarks+" $"), "auth-url")
	add(refuseIngress, consistsOf(" "), "auth-realm")
	add(refuseIngress, consistsOf(" $"), "x-forwarded-prefix")
	add(refuseIngress, consistsOf(" ${}"), "upstream-hash-by")
	add(refuseIngress, consistsOf(regexMarks), "upstream-vhost")
	add(refuseIngress, consistsOf(regexMarks+", "), "server-alias")
	add(refuseIngress, regexp.MustCompile(`^([45]\d\d| |,)*$`).MatchString, "custom-http-errors")
	add(refuseIngress, isOneOf("basic digest"), "auth-type")
	add(refuseIngress, isOneOf("auth-file auth-map"), "auth-secret-type")
	add(refuseIngress, func(name string) bool { return len(validation.IsDNS1035Label(name)) == 0 }, "default-backend")

	add(denyLocation, isRanges, "allowlist-source-range whitelist-source-range denylist-source-range")
	add(denyLocation, consistsOf(" "), "auth-secret")
	add(denyLocation, consistsOf(", "), "auth-response-headers")
	add(denyLocation, isOneOf("get head post put patch delete connect options trace"), "auth-method")
	return rules
})

// unsimulatedValues are valid values of simulated annotations that have no effect here.
var unsimulatedValues = map[string]string{"backend-protocol": "grpc grpcs fcgi", "auth-type": "digest"}

// settingDefaults has the keys of the controller's ConfigMap that have an effect here. One that is also an annotation's
// name is the default for that annotation.
var settingDefaults = map[string]string{
	"ssl-redirect": "true", "force-ssl-redirect": "false", "preserve-trailing-slash": "false", "http-redirect-code": "308",
	"hsts": "true", "hsts-max-age": "31536000", "hsts-include-subdomains": "true", "hsts-preload": "false",
	"proxy-body-size": "1m", "proxy-connect-timeout": "5", "proxy-read-timeout": "60", "proxy-next-upstream-tries": "3",
	"use-forwarded-headers": "false", "enable-real-ip": "false", "compute-full-forwarded-for": "false", "proxy-real-ip-cidr": "0.0.0.0/0",
	"whitelist-source-range": "", "denylist-source-range": "", "limit-req-status-code": "503", "limit-conn-status-code": "503",
	"enable-underscores-in-headers": "false", "custom-http-errors": "", "service-upstream": "false",
	"allow-cross-namespace-resources": "", "allow-snippet-annotations": "", "strict-validate-path-type": "", "annotations-risk-level": "",
	"annotation-value-word-blocklist": "",
}

func isBool(text string) bool {
	_, err := strconv.ParseBool(text)
	return err == nil
}

func isInt(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil
}

func isOneOf(words string) func(string) bool {
	return func(text string) bool { return slices.Contains(strings.Fields(words), strings.ToLower(text)) }
}

// consistsOf accepts the characters of a plain URL, and some more.
func consistsOf(marks string) func(string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/:"
	return func(text string) bool { return strings.Trim(text, plain+marks) == "" }
}

// splitList reads a list with commas.
func splitList(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

// parseRange reads an address or a CIDR. The result is not valid if it is neither.
func parseRange(text string) netip.Prefix {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen())
	}
	prefix, _ := netip.ParsePrefix(text)
	return prefix
}

func isRanges(list string) bool {
	return !slices.ContainsFunc(splitList(list), func(text string) bool { return !parseRange(text).IsValid() })
}

func inRanges(list string, address netip.Addr) bool {
	return slices.ContainsFunc(splitList(list), func(text string) bool { return parseRange(text).Contains(address) })
}

// options reads an Ingress's annotations as one controller does. Without an Ingress, it reads the ConfigMap alone.
type options struct {
	controller *controller
	ingress    *networkingv1.Ingress
}

func (o options) annotation(name string) string {
	if o.ingress == nil {
		return ""
	}
	return strings.TrimSpace(o.ingress.Annotations[annotationPrefix+name])
}

func (o options) isInvalid(name string) bool {
	rule, value := simulated()[name], o.annotation(name)
	return value != "" && rule.isValid != nil && !rule.isValid(value) && o.controller.validatesAnnotations()
}

func (o options) text(name string) string {
	if value := o.annotation(name); value != "" && !o.isInvalid(name) {
		return value
	}
	if fallback, isSetting := settingDefaults[name]; isSetting {
		return cmp.Or(o.controller.setting(name), fallback)
	}
	return ""
}

func (o options) isTrue(name string) bool {
	value, err := strconv.ParseBool(o.text(name))
	return value || err != nil && settingDefaults[name] == "true"
}

func (o options) number(name string) int {
	value, err := strconv.Atoi(o.text(name))
	if err != nil {
		value, _ = strconv.Atoi(settingDefaults[name])
	}
	return value
}

// names lists the Ingress's annotations for this controller, without their prefix.
func (o options) names() (names []string) {
	if o.ingress == nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(o.ingress.Annotations)) {
		if name, isOurs := strings.CutPrefix(key, annotationPrefix); isOurs {
			names = append(names, name)
		}
	}
	return names
}

// invalid reports the first invalid annotation that has the consequence.
func (o options) invalid(having consequence) error {
	for _, name := range o.names() {
		if o.isInvalid(name) && simulated()[name].ifInvalid == having {
			return fmt.Errorf("annotation %s contains invalid value", annotationPrefix+name)
		}
	}
	return nil
}

// unsimulated describes the annotations that have no effect here.
func (o options) unsimulated() (warnings []string) {
	for _, name := range o.names() {
		what := annotationPrefix + name
		if isOneOf(unsimulatedValues[name])(o.annotation(name)) {
			what += ": " + o.annotation(name)
		} else if simulated()[name].isValid != nil {
			continue
		}
		warnings = append(warnings, "starkube does not simulate the annotation "+what+", which has no effect here")
	}
	return warnings
}
