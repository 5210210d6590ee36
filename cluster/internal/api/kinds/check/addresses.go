package check

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// IPWarnings warns of an address that is accepted but not in its standard form.
func IPWarnings(at *field.Path, address string) []string {
	return notYetInvalid(validation.GetWarningsForIP(at, address))
}

// CIDRWarnings warns of a range that is accepted but ambiguous.
func CIDRWarnings(at *field.Path, cidr string) []string {
	return notYetInvalid(validation.GetWarningsForCIDR(at, cidr))
}

// notYetInvalid restores the wording of Kubernetes 1.34.
func notYetInvalid(warnings []string) []string {
	for i, warning := range warnings {
		warnings[i] = strings.Replace(warning, " is invalid: ", " will be considered invalid in a future Kubernetes release: ", 1)
	}
	return warnings
}
