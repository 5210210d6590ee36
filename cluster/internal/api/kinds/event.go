package kinds

import (
	"cmp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

// Event reports something that happened to an object.
var Event = define(definition[corev1.Event]{
	gvk:        corev1.SchemeGroupVersion.WithKind("Event"),
	plural:     "events",
	shortNames: []string{"ev"},
	name:       check.PathSegmentName,
	validate:   validateEvent,
	columns:    "Last Seen, Type, Reason, Object, Subobject*, Source*, Message, First Seen*, Count*, Name*",
	cells:      eventCells,
	fields: func(event *corev1.Event) fields.Set {
		about := &event.InvolvedObject
		return fields.Set{
			"involvedObject.kind":            about.Kind,
			"involvedObject.namespace":       about.Namespace,
			"involvedObject.name":            about.Name,
			"involvedObject.uid":             string(about.UID),
			"involvedObject.apiVersion":      about.APIVersion,
			"involvedObject.resourceVersion": about.ResourceVersion,
			"involvedObject.fieldPath":       about.FieldPath,
			"reason":                         event.Reason,
			"reportingComponent":             event.ReportingController,
			"source":                         cmp.Or(event.Source.Component, event.ReportingController),
			"type":                           event.Type,
		}
	},
})

func validateEvent(root check.At, event *corev1.Event) {
	about, timed := event.InvolvedObject.Namespace, !event.EventTime.IsZero()
	misplaced := cmp.Or(about, "default") != event.Namespace
	if timed {
		misplaced = about == "" && event.Namespace != "default" && event.Namespace != "kube-system"
	}
	if misplaced {
		root.In("involvedObject", "namespace").Invalid(about, "does not match event.namespace")
	}
	if !timed {
		return
	}
	root.In("reportingComponent").Present(event.ReportingController)
	root.In("reportingComponent").QualifiedName(event.ReportingController)
	root.In("reportingInstance").Present(event.ReportingInstance)
	root.In("action").Present(event.Action)
	root.In("reason").Present(event.Reason)
	if len(event.Message) > 1024 {
		root.In("message").Invalid("", "can have at most 1024 characters")
	}
}

func eventCells(event *corev1.Event, now time.Time) []any {
	first := cmp.Or(event.FirstTimestamp.Time, event.EventTime.Time)
	last, count := cmp.Or(event.LastTimestamp.Time, first), max(event.Count, 1)
	if event.Series != nil {
		last, count = event.Series.LastObservedTime.Time, event.Series.Count
	}
	object := strings.ToLower(event.InvolvedObject.Kind)
	if event.InvolvedObject.Name != "" {
		object += "/" + event.InvolvedObject.Name
	}
	source := cmp.Or(event.Source.Component, event.ReportingController)
	if instance := cmp.Or(event.Source.Host, event.ReportingInstance); instance != "" {
		source += ", " + instance
	}
	return []any{
		since(last, now), event.Type, event.Reason, object, event.InvolvedObject.FieldPath, source,
		strings.TrimSpace(event.Message), since(first, now), int64(count), event.Name,
	}
}
