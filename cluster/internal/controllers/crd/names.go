package crd

import (
	"cmp"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
)

// nameSet is one of the two sets of a group's names, within which they must differ.
type nameSet string

const (
	resources nameSet = "resource"
	kindNames nameSet = "kind"
)

func (s nameSet) key(crd *definition, name string) string {
	return crd.Spec.Group + "/" + string(s) + "/" + name
}

func acceptedNames(crd *definition) []string {
	names := crd.Status.AcceptedNames
	keys := []string{kindNames.key(crd, names.Kind), kindNames.key(crd, names.ListKind)}
	for _, name := range append([]string{names.Plural, names.Singular}, names.ShortNames...) {
		keys = append(keys, resources.key(crd, name))
	}
	return keys
}

// acceptNames gives a definition each name that no other in its group has. It is established once it has them all.
func (c *controller) acceptNames(crd *definition) {
	var reason, message string // of the last conflict
	checkAvailable := func(part string, among nameSet, names ...string) bool {
		var conflicts []error
		for _, name := range names {
			if slices.ContainsFunc(c.holdersOf(among.key(crd, name)), func(other *definition) bool { return other.Name != crd.Name }) {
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
