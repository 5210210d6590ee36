package kinds

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/fields"
)

// EventV1 is an Event under the field names of the events.k8s.io group.
var EventV1 = withRegardingFields(servedAs(Event, eventsv1.SchemeGroupVersion,
	func(e *eventsv1.Event) *corev1.Event {
		return &corev1.Event{
			ObjectMeta: e.ObjectMeta, EventTime: e.EventTime, Series: (*corev1.EventSeries)(e.Series),
			ReportingController: e.ReportingController, ReportingInstance: e.ReportingInstance,
			Action: e.Action, Reason: e.Reason, Type: e.Type, Related: e.Related,
			InvolvedObject: e.Regarding, Message: e.Note, Source: e.DeprecatedSource, Count: e.DeprecatedCount,
			FirstTimestamp: e.DeprecatedFirstTimestamp, LastTimestamp: e.DeprecatedLastTimestamp,
		}
	},
	func(e *corev1.Event) *eventsv1.Event {
		return &eventsv1.Event{
			ObjectMeta: e.ObjectMeta, EventTime: e.EventTime, Series: (*eventsv1.EventSeries)(e.Series),
			ReportingController: e.ReportingController, ReportingInstance: e.ReportingInstance,
			Action: e.Action, Reason: e.Reason, Type: e.Type, Related: e.Related,
			Regarding: e.InvolvedObject, Note: e.Message, DeprecatedSource: e.Source, DeprecatedCount: e.Count,
			DeprecatedFirstTimestamp: e.FirstTimestamp, DeprecatedLastTimestamp: e.LastTimestamp,
		}
	}))

func withRegardingFields(kind *Kind) *Kind {
	coreFields := kind.Fields
	kind.Fields = func(obj Object) fields.Set {
		set := fields.Set{}
		for name, value := range coreFields(obj) {
			name = strings.Replace(name, "involvedObject", "regarding", 1)
			set[strings.Replace(name, "reportingComponent", "reportingController", 1)] = value
		}
		delete(set, "source")
		return set
	}
	return kind
}
