package kinds

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
)

const (
	none    = "<none>"
	unset   = "<unset>"
	unknown = "<unknown>"
)

// parseColumns reads headings such as "Name, Ready:integer, Node*". A colon gives a type other than string, and a
// star keeps the column for `-o wide`.
func parseColumns(headings string) []metav1.TableColumnDefinition {
	var columns []metav1.TableColumnDefinition
	for heading := range strings.SplitSeq(headings, ", ") {
		heading, wide := strings.CutSuffix(heading, "*")
		name, cellType, _ := strings.Cut(heading, ":")
		column := metav1.TableColumnDefinition{Name: name, Type: cmp.Or(cellType, "string")}
		if name == "Name" {
			column.Format = "name"
		}
		if wide {
			column.Priority = 1
		}
		columns = append(columns, column)
	}
	return columns
}

func age(obj metav1.Object, now time.Time) string { return since(obj.GetCreationTimestamp().Time, now) }

func since(then, now time.Time) string {
	if then.IsZero() {
		return unknown
	}
	return duration.HumanDuration(now.Sub(then))
}

// joined shows one part of each item, separated by commas.
func joined[T any](items []T, show func(T) string) string {
	return strings.Join(shown(items, show), ",")
}

func shown[T any](items []T, show func(T) string) []string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = show(item)
	}
	return parts
}

// firstThree shows the start of a list, and counts the rest.
func firstThree(items []string) string {
	if len(items) > 3 {
		return fmt.Sprintf("%s + %d more...", strings.Join(items[:3], ","), len(items)-3)
	}
	return strings.Join(items, ",")
}

func containerNames(spec *corev1.PodSpec) string {
	return joined(spec.Containers, func(c corev1.Container) string { return c.Name })
}

func containerImages(spec *corev1.PodSpec) string {
	return joined(spec.Containers, func(c corev1.Container) string { return c.Image })
}

func selectorText(selector *metav1.LabelSelector) string {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return "<invalid>"
	}
	return parsed.String()
}
