package admission

import (
	"fmt"
	"strings"
)

// NoEffect is the annotation of an object that is only there to be seen. Its value says what a change to it would do on
// a real cluster, but does not here.
const NoEffect = "starkube/no-effect"

// warnOfNoEffect is no rule of Kubernetes. It keeps a change to such an object from passing in silence.
func (c *Chain) warnOfNoEffect(r *Request) error {
	if r.Old == nil || r.Warn == nil {
		return nil
	}
	if reason := r.Old.GetAnnotations()[NoEffect]; reason != "" {
		r.Warn(fmt.Sprintf("starkube: changing %s/%s has no effect: %s", strings.ToLower(r.Kind.Kind), r.Old.GetName(), reason))
	}
	return nil
}
