package describer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/kubectl/pkg/describe"
)

// eventTable is the section that ends a description. Events of the same second stay in the order they happened.
func (d *describer) eventTable() string {
	events := d.seen.events
	slices.SortStableFunc(events, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 8, 2, ' ', 0)
	w := describe.NewPrefixWriter(columns)
	w.Write(describe.LEVEL_0, "Events:\n  Type\tReason\tAge\tFrom\tMessage\n  ----\t------\t----\t----\t-------\n")
	for _, e := range events {
		message := strings.TrimSpace(e.Message)
		if part := e.InvolvedObject.FieldPath; part != "" {
			message = part + ": " + message
		}
		w.Write(describe.LEVEL_1, "%s\t%s\t%s\t%s\t%s\n", e.Type, e.Reason, EventAge(&e, d.now), cmp.Or(e.Source.Component, e.ReportingController), message)
	}
	_ = columns.Flush() // a Builder does not fail
	return text.String()
}

// EventAge says when an event was last seen and how often, as in "5s (x3 over 1m)".
func EventAge(e *corev1.Event, now time.Time) string {
	first, last, count := e.EventTime.Time, e.LastTimestamp.Time, e.Count
	if first.IsZero() {
		first = e.FirstTimestamp.Time
	}
	if e.Series != nil {
		last, count = e.Series.LastObservedTime.Time, e.Series.Count
	}
	if e.Series == nil && count <= 1 {
		return age(first, now)
	}
	return fmt.Sprintf("%s (x%d over %s)", age(last, now), count, age(first, now))
}

func age(t, now time.Time) string {
	if t.IsZero() {
		return "<unknown>"
	}
	return duration.HumanDuration(now.Sub(t))
}
