package check

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
)

// plain recognises the usual name, which every format here allows, without the cost of a regular expression.
func plain(name string) bool {
	if name == "" || len(name) > 63 || name[0] == '-' || name[len(name)-1] == '-' {
		return false
	}
	for i := range len(name) {
		if c := name[i]; c != '-' && (c < 'a' || c > 'z') && (c < '0' || c > '9') {
			return false
		}
	}
	return true
}

func plainDomain(name string) bool {
	for part := range strings.SplitSeq(name, ".") {
		if !plain(part) {
			return false
		}
	}
	return len(name) <= 253
}

func plainKey(key string) bool {
	if prefix, name, ok := strings.Cut(key, "/"); ok {
		return plainDomain(prefix) && plain(name)
	}
	return plain(key)
}

// SubdomainName is the rule for the names of most kinds.
func SubdomainName(name string, prefix bool) []string {
	if plainDomain(name) || prefix && plainDomain(strings.TrimSuffix(name, "-")) {
		return nil
	}
	return apivalidation.NameIsDNSSubdomain(name, prefix)
}

// PathSegmentName is the rule for names that need only be safe in a URL.
func PathSegmentName(name string, prefix bool) []string {
	if prefix {
		return content.IsPathSegmentPrefix(name)
	}
	return content.IsPathSegmentName(name)
}

// DNSLabel requires an RFC 1123 label.
func (at At) DNSLabel(value string) {
	if !plain(value) {
		at.Faults(value, validation.IsDNS1123Label(value))
	}
}

// Subdomain requires an RFC 1123 subdomain.
func (at At) Subdomain(value string) {
	if !plainDomain(value) {
		at.Faults(value, validation.IsDNS1123Subdomain(value))
	}
}

// QualifiedName requires what could be the key of a label.
func (at At) QualifiedName(value string) {
	if !plainKey(value) {
		at.Faults(value, content.IsLabelKey(value))
	}
}

// LabelValue requires what could be the value of a label.
func (at At) LabelValue(value string) {
	if !plain(value) {
		at.Faults(value, content.IsLabelValue(value))
	}
}

// DataKey requires what could be a key of a ConfigMap or Secret.
func (at At) DataKey(value string) {
	if !plainDomain(value) {
		at.Faults(value, validation.IsConfigMapKey(value))
	}
}

// Labels checks a set of labels.
func (at At) Labels(labels map[string]string) {
	for _, key := range Keys(labels) {
		at.QualifiedName(key)
		at.LabelValue(labels[key])
	}
}

// Annotations checks a set of annotations.
func (at At) Annotations(annotations map[string]string) {
	at.Add(apivalidation.ValidateAnnotations(annotations, at.path))
}

// Selector checks a label selector, which may be nil.
func (at At) Selector(selector *metav1.LabelSelector) {
	at.Add(metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, at.path))
}

// Port requires a port number.
func (at At) Port(port int32) { at.Faults(port, validation.IsValidPortNum(int(port))) }

// PortOrName requires a port number or the name of a container's port.
func (at At) PortOrName(port intstr.IntOrString) {
	if port.Type == intstr.Int {
		at.Port(port.IntVal)
	} else {
		at.Faults(port.StrVal, validation.IsValidPortName(port.StrVal))
	}
}

// IP requires an address, in the lenient form that the older fields allow.
func (at At) IP(address string) bool {
	errs := validation.IsValidIPForLegacyField(at.path, address, false, nil)
	at.Add(errs)
	return len(errs) == 0
}

// CIDR requires an address range, in the lenient form that the older fields allow.
func (at At) CIDR(cidr string) bool {
	errs := validation.IsValidCIDRForLegacyField(at.path, cidr, false, nil)
	at.Add(errs)
	return len(errs) == 0
}

// NoBacksteps requires a file path without "..".
func (at At) NoBacksteps(file string) {
	if strings.Contains(file, "..") && slices.Contains(strings.Split(file, "/"), "..") {
		at.Invalid(file, "must not contain '..'")
	}
}

// RelativePath requires a file path that stays inside its folder.
func (at At) RelativePath(file string) {
	if path.IsAbs(file) {
		at.Invalid(file, "must be a relative path")
	}
	at.NoBacksteps(file)
}

// CountOrPercent requires a number that is not negative, or a percentage.
func (at At) CountOrPercent(value intstr.IntOrString) {
	if value.Type == intstr.String {
		at.Faults(value, validation.IsValidPercent(value.StrVal))
	} else {
		NotNegative(at, &value.IntVal)
	}
}

// AtMostAll refuses a percentage above 100.
func (at At) AtMostAll(value intstr.IntOrString) {
	if value.Type == intstr.String && Amount(value) > 100 && len(validation.IsValidPercent(value.StrVal)) == 0 {
		at.Invalid(value, "must not be greater than 100%")
	}
}

// Amount is the number in a count or a percentage, and zero if there is none.
func Amount(value intstr.IntOrString) int {
	if value.Type == intstr.Int || len(validation.IsValidPercent(value.StrVal)) > 0 {
		return value.IntValue()
	}
	amount, _ := strconv.Atoi(strings.TrimSuffix(value.StrVal, "%"))
	return amount
}
