package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/lazy"
	"github.com/starkube/starkube/internal/podstate"
)

// Nothing in the API says whether a condition is good when it is True, so its name has to.
var (
	badWhenTrue = lazy.Regexp(`Fail|Error|Degraded|Stalled|Pressure|Unavailable|Unhealthy|Unreachable|Unschedulable|Pending|` +
		`Denied|Invalid|Conflict|Dangling|NonStructural|Problem|Missing|Expired|Blocked|Stuck|Disruption(Target)?$|^Not[A-Z]|OutOf`)
	goodEitherWay = lazy.Regexp(`ing$|Progress|Paused|Suspended|Limited|Deleted|Disabled|Hibernated|Stopped|Fallback|` +
		`Required$|Needed$|Detected$|UpdateAvailable|^Active$`)
	badWhenUnknown = lazy.Regexp(`(Ready|Available|Synced|Healthy|Succeeded|Accepted|Programmed)$`)
	failureWord    = lazy.Regexp(`(?i)fail|error|invalid|notfound|missing|exceeded|timeout|timedout|denied|degraded|unhealthy`)
)

// condition is what the conditions of all kinds have in common.
type condition struct {
	kind, status, reason, message string
	since                         time.Time
}

func (c condition) isBad() bool {
	switch {
	case badWhenTrue().MatchString(c.kind):
		return c.status == "True"
	case goodEitherWay().MatchString(c.kind):
		return c.status == "False" && failureWord().MatchString(c.reason)
	}
	return c.status == "False" || c.status == "Unknown" && badWhenUnknown().MatchString(c.kind)
}

// conditionsIn also finds those that a status gives for each of its parts, as a route does for its parents.
func conditionsIn(status map[string]any) (all []condition) {
	for _, field := range slices.Sorted(maps.Keys(status)) {
		items, _ := status[field].([]any)
		for _, item := range items {
			fields, _ := item.(map[string]any)
			if field != "conditions" {
				all = append(all, conditionsIn(fields)...)
				continue
			}
			since, _ := time.Parse(time.RFC3339, textAt(fields, "lastTransitionTime"))
			all = append(all, condition{
				kind:    textAt(fields, "type"),
				status:  textAt(fields, "status"),
				reason:  textAt(fields, "reason"),
				message: textAt(fields, "message"),
				since:   since,
			})
		}
	}
	return all
}

func textAt(fields map[string]any, path ...string) string {
	text, _, _ := unstructured.NestedString(fields, path...)
	return text
}

// joined puts colons between the parts that are not empty, on one line.
func joined(parts ...string) string {
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return strings.Join(strings.Fields(strings.Join(parts, ": ")), " ")
}

// evidence tells what an object's status and warnings say against it. It knows no cause, and so gives no advice.
func (d *diagnosis) evidence(obj cluster.Object) {
	d.badStatus(obj)
	const few = 3
	var reasons []string
	for _, event := range slices.Backward(d.warnings(obj)) {
		if len(reasons) < few && !slices.Contains(reasons, event.Reason) && d.lasts(obj, event) {
			reasons = append(reasons, event.Reason)
			d.sayEvent(obj, event)
		}
	}
}

func (d *diagnosis) badStatus(obj cluster.Object) {
	if _, isNode := obj.(*corev1.Node); isNode { // most of its conditions name a problem, and nodeHealth has read them
		return
	}
	status := kube.Status(obj)
	for _, c := range conditionsIn(status) {
		switch {
		case !c.isBad():
		case c.status == "False" && (c.kind == "Ready" || c.kind == "Available"):
			d.say(obj, " is not %s", joined(c.kind, c.reason, c.message))
		default:
			d.say(obj, " has %s", joined(c.kind+"="+c.status, c.reason, c.message))
		}
	}
	if _, isCustom := obj.(*unstructured.Unstructured); !isCustom {
		return
	}
	for _, path := range [][]string{{"phase"}, {"state"}, {"status"}, {"health"}, {"health", "status"}} {
		if state := textAt(status, path...); failureWord().MatchString(state) || strings.EqualFold(state, "Pending") {
			d.say(obj, " has status.%s=%s", strings.Join(path, "."), joined(state, textAt(status, "reason"), textAt(status, "message")))
		}
	}
	if status["ready"] == false {
		d.say(obj, " has status.ready=%s", joined("false", textAt(status, "message")))
	}
}

// shownByState holds the reasons of the built-in kinds' warnings whose trouble also shows in the object for as long as it
// lasts. If the object looks well, they are over.
var shownByState = strings.Fields(`AmbiguousSelector BackOff CalculateExpectedPodCountFailed ErrImageNeverPull Failed
	FailedAttachVolume FailedBinding FailedComputeMetricsReplicas FailedCreate FailedCreatePodSandBox FailedDaemonPod
	FailedGetContainerResourceMetric FailedGetExternalMetric FailedGetObjectMetric FailedGetPodsMetric FailedGetResourceMetric
	FailedGetScale FailedMount FailedPostStartHook FailedPreStopHook FailedRescale FailedResourceClaimCreation FailedScheduling
	FailedToRetrieveImagePullSecret InspectFailed InvalidSelector NodeNotReady ProvisioningFailed Rebooted
	RecreatingFailedPod ReplicaSetCreateError SelectorRequired VolumeMismatch`)

// lasts reports whether nothing says that a warning is over: no later success, and no edit of the object.
func (d *diagnosis) lasts(obj cluster.Object, warning *corev1.Event) bool {
	at := lastSeen(warning)
	switch obj := obj.(type) {
	case *unstructured.Unstructured, *batchv1.CronJob:
	case *corev1.Pod:
		if warning.Reason == "Unhealthy" { // a probe that fails now and then, but not often enough to count
			return at.After(podstate.ReadySince(obj)) && warning.Count > 1 && d.age(at) < time.Minute
		}
		if slices.Contains(shownByState, warning.Reason) {
			return false
		}
	default:
		if slices.Contains(shownByState, warning.Reason) {
			return false
		}
	}
	if warning.Reason == "AnnotationParsingFailed" { // the controller goes on to sync it. A missing Secret shows in the state.
		return !strings.Contains(warning.Message, "secret") && !d.isEditedSince(obj, warning)
	}
	hasRecovered := slices.ContainsFunc(conditionsIn(kube.Status(obj)), func(c condition) bool {
		return c.status == "True" && badWhenUnknown().MatchString(c.kind) && !c.since.Before(at)
	})
	hasSucceeded := slices.ContainsFunc(d.events(obj, corev1.EventTypeNormal), func(e *corev1.Event) bool { return lastSeen(e).After(at) })
	return !hasRecovered && !hasSucceeded && !d.isEditedSince(obj, warning)
}

// isEditedSince goes by a simulated cluster's history, and on a real one by the times of the managed fields.
func (d *diagnosis) isEditedSince(obj cluster.Object, warning *corev1.Event) bool {
	changes := d.history(kube.KindOf(obj), obj.GetNamespace())
	if len(changes) == 0 {
		return slices.ContainsFunc(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Subresource == "" && entry.Time != nil && entry.Time.After(lastSeen(warning))
		})
	}
	then := obj
	for _, change := range changes {
		if change.Object.GetUID() != obj.GetUID() || change.Time.Truncate(time.Second).After(lastSeen(warning)) {
			continue
		}
		then = change.Object
		// Much happens within one instant, and then only the version tells the order.
		if warning.Count <= 1 && then.GetResourceVersion() == warning.InvolvedObject.ResourceVersion {
			break
		}
	}
	return !reflect.DeepEqual(wishes(then), wishes(obj))
}

// wishes is the part of an object that its author writes.
func wishes(obj cluster.Object) map[string]any {
	content, _ := kube.Content(obj)
	written := map[string]any{}
	maps.Copy(written, content)
	delete(written, "status")
	written["metadata"] = []map[string]string{obj.GetLabels(), obj.GetAnnotations()}
	return written
}

func (d *diagnosis) age(since time.Time) time.Duration { return d.Client.Now().Sub(since) }

// lastSeen reads both generations of an event's times.
func lastSeen(event *corev1.Event) time.Time {
	if event.Series != nil {
		return event.Series.LastObservedTime.Time
	}
	return cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)
}

// events returns an object's events of one type, oldest first.
func (d *diagnosis) events(obj cluster.Object, eventType string) (events []*corev1.Event) {
	for _, listed := range d.read.related.Events(obj.GetNamespace(), obj.GetName(), eventType) {
		event := listed.(*corev1.Event)
		uid := event.InvolvedObject.UID // a kubelet gives its node's name for this
		if event.InvolvedObject.Kind == kube.KindOf(obj).Kind && (uid == obj.GetUID() || uid == "" || string(uid) == obj.GetName()) {
			events = append(events, event)
		}
	}
	slices.SortStableFunc(events, func(a, b *corev1.Event) int { return lastSeen(a).Compare(lastSeen(b)) })
	return events
}

func (d *diagnosis) warnings(obj cluster.Object) []*corev1.Event {
	return d.events(obj, corev1.EventTypeWarning)
}

// latest returns the last of the events that has the text in its reason or its message, or nil.
func latest(events []*corev1.Event, text string) *corev1.Event {
	for _, event := range slices.Backward(events) {
		if strings.Contains(event.Reason+": "+event.Message, text) {
			return event
		}
	}
	return nil
}

// sayWarning says, and returns, the latest warning that has the text in it, if there is one.
func (d *diagnosis) sayWarning(obj cluster.Object, text string) *corev1.Event {
	event := latest(d.warnings(obj), text)
	if event != nil {
		d.sayEvent(obj, event)
	}
	return event
}

func (d *diagnosis) sayEvent(obj cluster.Object, event *corev1.Event) {
	d.say(obj, ": %s", joined(event.Reason, event.Message))
}

// A cause is told by a text in one of Kubernetes' messages. Its path is that of the field to change, if there is one.
type cause struct{ text, path, advice string }

// blameKnown gives the advice of the first cause that a message tells, if there is one.
func (d *diagnosis) blameKnown(obj cluster.Object, message string, causes []cause) {
	i := slices.IndexFunc(causes, func(c cause) bool { return strings.Contains(message, c.text) })
	switch {
	case i < 0:
	case causes[i].path == "":
		d.try("%s", causes[i].advice)
	default:
		d.blame(obj, causes[i].path, "%s", causes[i].advice)
	}
}

// submatch returns what the first group that took part in a match has matched, or "".
func submatch(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return cmp.Or(match[1:]...)
	}
	return ""
}

func indexed(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }
