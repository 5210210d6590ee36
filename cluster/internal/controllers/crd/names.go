package crd

import (
	"cmp"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/sets"
)

// acceptNames gives a definition each name that no other in its group has. It is established once it has them all.
func (c *controller) acceptNames(crd *definition) {
	resources := sets.New[string]()
	kindNames := sets.New[string]()
	for _, other := range c.inGroup(crd.Spec.Group) {
		if names := other.Status.AcceptedNames; other.Name != crd.Name {
			resources.Insert(names.Plural, names.Singular).Insert(names.ShortNames...)
			kindNames.Insert(names.Kind, names.ListKind)
		}
	}
	var reason, message string // of the last conflict
	checkAvailable := func(part string, taken sets.Set[string], names ...string) bool {
		var conflicts []error
		for _, name := range names {
			if taken.Has(name) {
				conflicts = append(conflicts, fmt.Errorf("%q is already in use", name))
			}
		}
		if conflicts != nil {
			reason = part + "Conflict"
			message = utilerrors.NewAggregate(conflicts).Error()
		}
		return conflicts == nil
	}
	wanted := crd.Spec.Names
	accepted := &crd.Status.AcceptedNames
	if checkAvailable("Plural", resources, wanted.Plural) {
		accepted.Plural = wanted.Plural
	}
	if checkAvailable("Singular", resources, wanted.Singular) {
		accepted.Singular = wanted.Singular
	}
	if checkAvailable("ShortNames", resources, wanted.ShortNames...) {
		accepted.ShortNames = wanted.ShortNames
	}
	if checkAvailable("Kind", kindNames, wanted.Kind) {
		accepted.Kind = wanted.Kind
	}
	if checkAvailable("ListKind", kindNames, wanted.ListKind) {
		accepted.ListKind = wanted.ListKind
	}
	accepted.Categories = wanted.Categories

	c.setCondition(crd, apiextensionsv1.NamesAccepted, reason == "", cmp.Or(reason, "NoConflicts"),
		cmp.Or(message, "no conflicts found"))
	if reason == "" {
		c.setCondition(crd, apiextensionsv1.Established, true, "InitialNamesAccepted", "the initial names have been accepted")
	} else if !isEstablished(crd) {
		c.setCondition(crd, apiextensionsv1.Established, false, "NotAccepted", "not all names are accepted")
	}
}
