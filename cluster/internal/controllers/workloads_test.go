package controllers_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/podstate"
)

// These tests are about timing and order, which the transcripts of the command cannot show.

var (
	podKind = corev1.SchemeGroupVersion.WithKind("Pod")
	jobKind = batchv1.SchemeGroupVersion.WithKind("Job")
)

type lab struct {
	testing.TB
	*cluster.Cluster
}

func newLab(t testing.TB, options ...cluster.Option) lab {
	c, err := cluster.New(options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return lab{t, c}
}

func (l lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l lab) create(format string, values ...any) cluster.Ref {
	l.Helper()
	var obj unstructured.Unstructured
	l.must(yaml.Unmarshal(fmt.Appendf(nil, format, values...), &obj))
	_, err := l.Create(l.Context(), &obj, metav1.CreateOptions{})
	l.must(err)
	return cluster.Ref{Kind: obj.GroupVersionKind(), Namespace: "default", Name: obj.GetName()}
}

func (l lab) patch(ref cluster.Ref, patch string) {
	l.Helper()
	_, err := l.Patch(l.Context(), ref, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	l.must(err)
}

func (l lab) advance(d time.Duration) { l.must(l.Advance(l.Context(), d)) }

// untilSettled calls look after every instant at which something is written.
func (l lab) untilSettled(look func()) {
	for look(); !l.Settled(); look() {
		_, err := l.AwaitChange(l.Context(), time.Minute)
		l.must(err)
	}
}

func list[T any](l lab, kind schema.GroupVersionKind) (typed []T) {
	objects, err := l.List(l.Context(), kind, "default", metav1.ListOptions{})
	l.must(err)
	for _, obj := range objects {
		typed = append(typed, obj.(T))
	}
	return typed
}

func creationTimes(l lab, kind schema.GroupVersionKind) (times []time.Time) {
	for _, obj := range list[cluster.Object](l, kind) {
		times = append(times, obj.GetCreationTimestamp().UTC())
	}
	slices.SortFunc(times, time.Time.Compare)
	return times
}

func jobTemplate(command string) string {
	return fmt.Sprintf(`template: {spec: {restartPolicy: Never, containers: [{name: c, image: "busybox:1", command: [sh, -c, %q]}]}}`, command)
}

const (
	cronJob     = `{apiVersion: batch/v1, kind: CronJob, metadata: {name: tick}, spec: {%s, jobTemplate: {spec: {%s}}}}`
	longRunning = `{apiVersion: apps/v1, kind: %s, metadata: {name: app}, spec: {%s, selector: {matchLabels: {a: b}},
		template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: "nginx:1.27"}]}}}}`
	newTemplate = `{"spec": {"template": {"metadata": {"annotations": {"version": "2"}}}}}`
)

func TestJobBacksOffExponentiallyUpToTenMinutes(t *testing.T) {
	l := newLab(t)
	l.create(`{apiVersion: batch/v1, kind: Job, metadata: {name: flaky}, spec: {backoffLimit: 8, %s}}`, jobTemplate("exit 1"))
	l.advance(2 * time.Hour)
	times := creationTimes(l, podKind)
	if len(times) != 9 {
		t.Fatalf("got %d pods, want 9", len(times))
	}
	for i, seconds := range []time.Duration{10, 20, 40, 80, 160, 320, 600, 600} {
		if running := times[i+1].Sub(times[i]) - seconds*time.Second; running < 0 || running > 4*time.Second {
			t.Errorf("pod %d came %v after the one before, want %d seconds and that pod's run", i+1, times[i+1].Sub(times[i]), seconds)
		}
	}
}

// A real cluster tries at 0, 1, 3, 7, 15, 31, 63, 123 and 183 seconds.
func TestJobAsksForARefusedPodAtLeastOnceAMinute(t *testing.T) {
	l := newLab(t)
	quota := l.create(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {pods: "0"}}}`)
	l.create(`{apiVersion: batch/v1, kind: Job, metadata: {name: held}, spec: {%s}}`, jobTemplate("true"))
	l.advance(200 * time.Second)
	var tries int32
	for _, event := range list[*corev1.Event](l, corev1.SchemeGroupVersion.WithKind("Event")) {
		if event.Reason == "FailedCreate" {
			tries += event.Count
		}
	}
	if tries != 9 {
		t.Errorf("got %d tries, want 9", tries)
	}
	l.advance(time.Hour)
	l.patch(quota, `{"spec": {"hard": {"pods": "1"}}}`)
	l.advance(time.Minute)
	if pods := list[*corev1.Pod](l, podKind); len(pods) != 1 {
		t.Errorf("got %d pods a minute after the quota was raised, want 1", len(pods))
	}
}

func TestIndexedJobRunsEachIndexOnceWithinItsParallelism(t *testing.T) {
	l := newLab(t)
	l.create(`{apiVersion: batch/v1, kind: Job, metadata: {name: shards}, spec: {completionMode: Indexed, completions: 40, parallelism: 7, %s}}`,
		jobTemplate("sleep $((JOB_COMPLETION_INDEX % 5))"))
	most := int32(0)
	for job := list[*batchv1.Job](l, jobKind)[0]; job.Status.CompletionTime == nil; job = list[*batchv1.Job](l, jobKind)[0] {
		most = max(most, job.Status.Active)
		if changed, err := l.AwaitChange(t.Context(), time.Minute); !changed {
			t.Fatalf("stuck at %+v: %v", job.Status, err)
		}
	}
	status, pods := list[*batchv1.Job](l, jobKind)[0].Status, list[*corev1.Pod](l, podKind)
	if most != 7 || len(pods) != 40 || status.CompletedIndexes != "0-39" {
		t.Errorf("%d pods ran, at most %d at once, and completed %q", len(pods), most, status.CompletedIndexes)
	}
}

func TestCronJobFollowsItsTimeZoneIntoSummerTime(t *testing.T) {
	l := newLab(t, cluster.WithStartTime(time.Date(2026, time.March, 7, 0, 0, 0, 0, time.UTC)))
	l.create(cronJob, `schedule: "0 9 * * *", timeZone: America/New_York`, jobTemplate("true"))
	l.advance(48 * time.Hour)
	if got, want := fmt.Sprint(creationTimes(l, jobKind)), "[2026-03-07 14:00:00 +0000 UTC 2026-03-08 13:00:00 +0000 UTC]"; got != want {
		t.Errorf("jobs started at %s, want %s", got, want)
	}
}

func TestResumedCronJobMakesUpOnlyTheLastStartWithinItsDeadline(t *testing.T) {
	for deadline, want := range map[string]int{"null": 1, "1800": 1, "600": 0} {
		l := newLab(t)
		ref := l.create(cronJob, `schedule: "@hourly", suspend: true, startingDeadlineSeconds: `+deadline, jobTemplate("true"))
		l.advance(1000*time.Hour + 20*time.Minute)
		l.patch(ref, `{"spec": {"suspend": false}}`)
		jobs, last := list[*batchv1.Job](l, jobKind), l.Now().Truncate(time.Hour)
		if len(jobs) != want || want == 1 && jobs[0].Name != fmt.Sprintf("tick-%d", last.Unix()/60) {
			t.Errorf("with the deadline %s: got %d jobs, want %d for %v", deadline, len(jobs), want, last)
		}
	}
}

func TestStatefulSetStartsUpwardsAndUpdatesAndStopsDownwards(t *testing.T) {
	l := newLab(t)
	var order []string
	trace := func() string {
		order = nil
		l.untilSettled(func() {
			busy := slices.DeleteFunc(list[*corev1.Pod](l, podKind), func(pod *corev1.Pod) bool { return podstate.IsActive(pod) && podstate.IsReady(pod) })
			if len(busy) > 1 {
				t.Errorf("at %v, %d pods are starting or stopping", l.Now(), len(busy))
			}
			for _, pod := range busy {
				order = append(order, pod.Name)
			}
		})
		return strings.Join(slices.Compact(order), " ")
	}
	ref := l.create(longRunning, "StatefulSet", "replicas: 3, minReadySeconds: 5")
	started := trace()
	l.patch(ref, newTemplate)
	updated := trace()
	l.patch(ref, `{"spec": {"replicas": 0}}`)
	if stopped := trace(); started != "app-0 app-1 app-2" || updated != "app-2 app-1 app-0" || stopped != updated {
		t.Errorf("started %q, updated %q, stopped %q", started, updated, stopped)
	}
}

func TestDaemonSetRolloutKeepsToItsLimits(t *testing.T) {
	for strategy, want := range map[string][2]int{
		"maxUnavailable: 25%":            {7, 10},
		"maxUnavailable: 0, maxSurge: 2": {10, 12},
	} {
		l := newLab(t, cluster.WithWorkers(10))
		ref := l.create(longRunning, "DaemonSet", "updateStrategy: {rollingUpdate: {"+strategy+"}}")
		l.must(l.Settle(t.Context()))
		l.patch(ref, newTemplate)
		fewestReady, mostActive := 10, 0
		l.untilSettled(func() {
			active := slices.DeleteFunc(list[*corev1.Pod](l, podKind), func(pod *corev1.Pod) bool { return !podstate.IsActive(pod) })
			mostActive = max(mostActive, len(active))
			fewestReady = min(fewestReady, len(slices.DeleteFunc(active, func(pod *corev1.Pod) bool { return !podstate.IsReady(pod) })))
		})
		status := list[*appsv1.DaemonSet](l, ref.Kind)[0].Status
		if got := [2]int{fewestReady, mostActive}; got != want || status.UpdatedNumberScheduled != 10 || status.NumberAvailable != 10 {
			t.Errorf("%s: the fewest ready and most active pods were %v, want %v; the status is %+v", strategy, got, want, status)
		}
	}
}

// BenchmarkCronJobDay runs a day of a job a minute. growth is the live heap after a second day over that after the first.
func BenchmarkCronJobDay(b *testing.B) {
	var l lab
	for b.Loop() {
		if l.Cluster != nil {
			l.Close()
		}
		c, err := cluster.New() // a clean-up would keep every day's cluster in the heap
		l = lab{b, c}
		l.must(err)
		l.create(cronJob, `schedule: "* * * * *"`, jobTemplate("date"))
		l.advance(24*time.Hour + 30*time.Second)
		if jobs := list[*batchv1.Job](l, jobKind); len(jobs) != 3 || jobs[2].Status.Succeeded != 1 || l.Now().Sub(jobs[2].CreationTimestamp.Time) > time.Minute {
			b.Fatalf("the day ended with the jobs %v", jobs)
		}
	}
	defer l.Close()
	first := liveHeap()
	l.advance(24 * time.Hour)
	b.ReportMetric(liveHeap()/first, "growth")
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
