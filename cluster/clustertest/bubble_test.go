package clustertest_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/clustertest"
)

func succeed(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// start runs an operator until the test ends.
func start(t *testing.T, config *rest.Config, run func(context.Context, *rest.Config) error) {
	stopped := make(chan error)
	go func() { stopped <- run(t.Context(), config) }()
	t.Cleanup(func() { succeed(t, <-stopped) })
}

// runSiteOperator runs two controllers, which write at the same instants.
func runSiteOperator(ctx context.Context, config *rest.Config) error {
	mgr, err := manager.New(config, managerOptions(true))
	if err != nil {
		return err
	}
	report := reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		site := newSite()
		if mgr.GetClient().Get(ctx, request.NamespacedName, site) != nil {
			return reconcile.Result{}, nil
		}
		mgr.GetEventRecorder("sites").Eventf(site, nil, corev1.EventTypeNormal, "Seen", "Reconcile", "seen")
		_, err := shardOperator{Client: mgr.GetClient()}.create(ctx, site, &corev1.ConfigMap{}, request.Name)
		return reconcile.Result{}, err
	})
	err = errors.Join(
		builder.ControllerManagedBy(mgr).For(newSite()).Owns(&appsv1.Deployment{}).Complete(operator{mgr.GetClient()}),
		builder.ControllerManagedBy(mgr).For(newSite()).Complete(report))
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// live runs a controller that asks to be called every ten minutes, and returns how often it was.
func live(t *testing.T, options manager.Options, wrap transport.WrapperFunc, lifetime time.Duration) int64 {
	var calls atomic.Int64
	synctest.Test(t, func(t *testing.T) {
		c, config := clustertest.New(t)
		succeed(t, create(definition)(t.Context(), c, config), create(frontSite)(t.Context(), c, config))
		config.Wrap(wrap)
		mgr, err := manager.New(config, options)
		succeed(t, err)
		succeed(t, builder.ControllerManagedBy(mgr).For(newSite()).Complete(
			reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) {
				calls.Add(1)
				return reconcile.Result{RequeueAfter: 10 * time.Minute}, nil
			})))
		start(t, config, func(ctx context.Context, _ *rest.Config) error { return mgr.Start(ctx) })
		succeed(t, c.Advance(t.Context(), lifetime))
	})
	return calls.Load()
}

func TestAdvanceFiresRequeueAfter(t *testing.T) {
	if calls := live(t, managerOptions(true), nil, 21*time.Minute); calls != 3 {
		t.Errorf("in 21 minutes, the reconciler was called %d times", calls)
	}
}

func TestABubbleIsTheOnlyClock(t *testing.T) {
	for _, options := range [][]cluster.Option{nil, {cluster.WithStartTime(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))}} {
		synctest.Test(t, func(t *testing.T) {
			c, config := clustertest.New(t, options...)
			ctx := t.Context()
			sameTime := func(after string) {
				if !c.Now().Equal(time.Now()) {
					t.Errorf("after %s, the cluster has %v and the bubble %v", after, c.Now(), time.Now())
				}
			}
			sameTime("New")
			before := time.Now()
			succeed(t, c.Advance(ctx, time.Hour))
			if passed := time.Since(before); passed != time.Hour {
				t.Errorf("an hour took %v", passed)
			}
			sameTime("Advance")

			succeed(t, create(`{apiVersion: batch/v1, kind: Job, metadata: {name: nap}, spec: {template: {spec: {
			  restartPolicy: Never, containers: [{name: nap, image: busybox, command: [sh, -c, "sleep 600; echo"]}]}}}}`)(ctx, c, config))
			began := time.Now()
			succeed(t, c.Settle(ctx))
			sameTime("Settle")
			synctest.Wait()
			time.Sleep(time.Hour)
			job, err := kubernetes.NewForConfigOrDie(config).BatchV1().Jobs("default").Get(ctx, "nap", metav1.GetOptions{})
			succeed(t, err)
			if end := job.Status.CompletionTime; end == nil || end.Sub(began).Round(time.Minute) != 10*time.Minute {
				t.Errorf("a job of ten minutes that began at %v ended at %v", began, end)
			}
			sameTime("Sleep")
		})
	}
}

func TestAWebhookMayTakeTimeInABubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, config := clustertest.New(t, cluster.WithWebhookHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(time.Second)
			rename(w, r)
		})))
		gadgets := defineGadgets(t, c, config)
		began := time.Now()
		gadget := object(`{apiVersion: example.com/v2, kind: Gadget, metadata: {name: g}}`)
		_, err := gadgets("v2").Create(t.Context(), gadget, metav1.CreateOptions{})
		succeed(t, err)
		if time.Since(began) < time.Second || !c.Now().Equal(time.Now()) {
			t.Errorf("from %v, the cluster has come to %v and the bubble to %v", began, c.Now(), time.Now())
		}
	})
}

func TestHandleErrorDoesNotSleepInABubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		before := time.Now()
		utilruntime.HandleError(errors.New("something"))
		if slept := time.Since(before); slept != 0 {
			t.Errorf("it slept for %v", slept)
		}
	})
}

// finalObjects returns every byte of what the site operator leaves, resource versions and times included.
func finalObjects(t *testing.T, wrap func(*rest.Config) *rest.Config) (text string) {
	synctest.Test(t, func(t *testing.T) {
		c, config := clustertest.New(t)
		ctx := t.Context()
		succeed(t, create(definition)(ctx, c, config))
		start(t, wrap(config), runSiteOperator)
		for _, step := range []clustertest.Step{create(frontSite), create(strings.Replace(frontSite, "front", "back", 1)), scaleTo(1)} {
			succeed(t, step(ctx, c, config), c.Settle(ctx))
		}
		succeed(t, c.Advance(ctx, time.Minute))
		site, err := c.Get(ctx, front)
		succeed(t, err)
		if ready, _, _ := unstructured.NestedInt64(site.(*unstructured.Unstructured).Object, "status", "ready"); ready != 1 {
			t.Errorf("%d pods are ready", ready)
		}
		for _, kind := range []string{"example.com/v1 Site", "apps/v1 Deployment", "apps/v1 ReplicaSet", "v1 Pod", "v1 ConfigMap"} {
			var meta metav1.TypeMeta
			meta.APIVersion, meta.Kind, _ = strings.Cut(kind, " ")
			objects, err := c.List(ctx, meta.GroupVersionKind(), "default", metav1.ListOptions{})
			succeed(t, err)
			data, err := json.MarshalIndent(objects, "", " ")
			succeed(t, err)
			text += string(data)
		}
	})
	return text
}

func TestABubbleGivesTheSameObjectsEveryTime(t *testing.T) {
	first := finalObjects(t, rest.CopyConfig)
	for run := 2; run <= 100; run++ {
		if difference := cmp.Diff(first, finalObjects(t, rest.CopyConfig)); difference != "" {
			t.Fatalf("run %d differs:\n%s", run, difference)
		}
	}
}

// echo answers every update with its own body, which leaves only the client's share of a lease's renewal.
type echo struct{ next http.RoundTripper }

func (e echo) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodPut {
		return e.next.RoundTrip(r)
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": r.Header["Content-Type"]}, Body: r.Body}, nil
}

func BenchmarkVirtualDay(b *testing.B) {
	slowLease := managerOptions(true)
	slowLease.LeaseDuration = new(15 * time.Minute)
	slowLease.RenewDeadline = new(10 * time.Minute)
	slowLease.RetryPeriod = new(2 * time.Minute)
	for _, test := range []struct {
		name    string
		options manager.Options
		wrap    transport.WrapperFunc
	}{
		{name: "no-election", options: managerOptions(false)},
		{name: "renewal-every-2m", options: slowLease},
		{name: "renewal-every-2s", options: managerOptions(true)},
		{name: "renewal-every-2s-without-a-server", options: managerOptions(true), wrap: func(next http.RoundTripper) http.RoundTripper {
			return echo{next: next}
		}},
	} {
		b.Run(test.name, func(b *testing.B) {
			for b.Loop() {
				if calls := live(new(testing.T), test.options, test.wrap, 24*time.Hour); calls < 144 {
					b.Fatalf("the reconciler was called %d times", calls)
				}
			}
		})
	}
}
