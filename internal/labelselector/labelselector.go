// Package labelselector converts the label selectors of stored objects.
package labelselector

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Of converts a selector. One that is nil or invalid selects nothing.
func Of(selector *metav1.LabelSelector) labels.Selector {
	if selector != nil && len(selector.MatchExpressions) == 0 { // the library would check each label again, which is slow
		return labels.SelectorFromValidatedSet(selector.MatchLabels)
	}
	converted, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return converted
}

// Matches reports whether a selector selects what has the labels.
func Matches(selector *metav1.LabelSelector, set labels.Set) bool {
	return selector != nil && labels.ValidatedSetSelector(selector.MatchLabels).Matches(set) &&
		(len(selector.MatchExpressions) == 0 || Of(selector).Matches(set))
}
