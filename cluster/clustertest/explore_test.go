package clustertest_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/clustertest"
)

func init() {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
}

func managerOptions(electsLeader bool) manager.Options {
	return manager.Options{
		Metrics:                 metrics.Options{BindAddress: "0"},
		Controller:              config.Controller{SkipNameValidation: new(true)},
		LeaderElection:          electsLeader,
		LeaderElectionID:        "sites",
		LeaderElectionNamespace: "default",
	}
}

// bugs are those that can be planted in the shardOperator.
type bugs struct{ unsafeRestart, trustsCache, countsOnEveryEvent bool }

// shardOperator gives each Site a password, an account, a pod that loads its data, and a ConfigMap for each replica.
type shardOperator struct {
	client.Client
	bugs
}

func (o shardOperator) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	site := newSite()
	if err := o.Get(ctx, request.NamespacedName, site); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if err := errors.Join(o.ensureAccess(ctx, site), o.ensureLoader(ctx, site), o.scale(ctx, site)); err != nil {
		return reconcile.Result{}, err
	}
	site.Object["status"] = site.Object["spec"]
	return reconcile.Result{}, o.Status().Update(ctx, site)
}

// create makes an object for a site, unless it exists.
func (o shardOperator) create(ctx context.Context, site, obj client.Object, name string) (isNew bool, err error) {
	obj.SetNamespace(site.GetNamespace())
	obj.SetName(name)
	if err := controllerutil.SetControllerReference(site, obj, o.Scheme()); err != nil {
		return false, err
	}
	err = o.Create(ctx, obj)
	return err == nil, client.IgnoreAlreadyExists(err)
}

func (o shardOperator) ensureAccess(ctx context.Context, site client.Object) error {
	isNew, err := o.create(ctx, site, &corev1.Secret{StringData: map[string]string{"password": rand.String(20)}}, site.GetName())
	if err != nil || o.unsafeRestart && !isNew {
		return err
	}
	_, err = o.create(ctx, site, &corev1.ServiceAccount{}, site.GetName())
	return err
}

func (o shardOperator) ensureLoader(ctx context.Context, site client.Object) error {
	var pods corev1.PodList
	if err := o.List(ctx, &pods, client.InNamespace(site.GetNamespace())); err != nil || len(pods.Items) > 0 {
		return err
	}
	loader := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "load", Image: "nginx"}}}}
	name := site.GetName() + "-loader"
	if o.trustsCache {
		loader.GenerateName = name + "-"
		name = ""
	}
	_, err := o.create(ctx, site, loader, name)
	return err
}

func (o shardOperator) scale(ctx context.Context, site *unstructured.Unstructured) error {
	replicas, _, _ := unstructured.NestedInt64(site.Object, "spec", "replicas")
	before, _, _ := unstructured.NestedInt64(site.Object, "status", "replicas")
	name := func(i int64) string { return fmt.Sprintf("%s-%d", site.GetName(), i) }
	for i := before; i < replicas; i++ {
		if _, err := o.create(ctx, site, &corev1.ConfigMap{}, name(i)); err != nil {
			return err
		}
	}
	if o.countsOnEveryEvent {
		before = min(before, replicas+1)
	}
	for i := replicas; i < before; i++ {
		err := o.Delete(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: site.GetNamespace(), Name: name(i)}})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

func runShardOperator(planted bugs) func(context.Context, *rest.Config) error {
	return func(ctx context.Context, config *rest.Config) error {
		mgr, err := manager.New(config, managerOptions(false))
		if err != nil {
			return err
		}
		reconciler := shardOperator{Client: mgr.GetClient(), bugs: planted}
		err = builder.ControllerManagedBy(mgr).For(newSite()).Owns(&corev1.Pod{}).Complete(reconciler)
		if err != nil {
			return err
		}
		return mgr.Start(ctx)
	}
}

func create(manifest string) clustertest.Step {
	return func(ctx context.Context, c *cluster.Cluster, _ *rest.Config) error {
		_, err := c.Create(ctx, object(manifest), metav1.CreateOptions{})
		return err
	}
}

var front = cluster.Ref{Kind: newSite().GroupVersionKind(), Namespace: "default", Name: "front"}

const frontSite = `{apiVersion: example.com/v1, kind: Site, metadata: {name: front}, spec: {replicas: 3}}`

func scaleTo(replicas int) clustertest.Step {
	return func(ctx context.Context, c *cluster.Cluster, _ *rest.Config) error {
		_, err := c.Patch(ctx, front, types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas), metav1.PatchOptions{})
		return err
	}
}

func shardScenario(planted bugs) clustertest.Scenario {
	return clustertest.Scenario{
		Setup:    create(definition),
		Operator: runShardOperator(planted),
		Steps:    []clustertest.Step{create(frontSite), scaleTo(2), scaleTo(1)},
	}
}

func TestExploreFindsThreePlantedBugs(t *testing.T) {
	scenario := shardScenario(bugs{unsafeRestart: true, trustsCache: true, countsOnEveryEvent: true})
	report := fmt.Sprint(clustertest.Explore(t, scenario))
	if count := strings.Count(report, "replay:"); count != 3 {
		t.Errorf("%d schedules are reported:\n%s", count, report)
	}
	for kind, difference := range map[string]string{
		"restart": "ServiceAccount default/front is missing",
		"stale":   "Pod default/front-loader-* (2) is left over",
		"missed":  "ConfigMap default/front-2 is left over",
	} {
		command := `STARKUBE_FAULTS=(` + kind + `:\d+) go test -run '\^` + t.Name()
		match := regexp.MustCompile(regexp.QuoteMeta(difference) + `\n    replay: ` + command).FindStringSubmatch(report)
		if match == nil {
			t.Fatalf("no %s fault shows that %s", kind, difference)
		}
		t.Setenv("STARKUBE_FAULTS", match[1])
		if replayed := fmt.Sprint(clustertest.Explore(t, scenario)); !strings.Contains(replayed, difference) {
			t.Errorf("the replay of %s gives: %s", match[1], replayed)
		}
	}
}

func TestExploreReportsNothingOnceTheyAreFixed(t *testing.T) {
	if err := clustertest.Explore(t, shardScenario(bugs{})); err != nil {
		t.Error(err)
	}
}

// The Deployment's pods, revisions and times all depend on the faults, and a restarted operator has to win its lease.
func TestExploreReportsNothingOfAWorkloadsHistory(t *testing.T) {
	scenario := clustertest.Scenario{
		Setup:    create(definition),
		Operator: runSiteOperator,
		Steps:    []clustertest.Step{create(frontSite), scaleTo(1)},
	}
	for _, faults := range []string{"restart:1", "restart:2,stale:3", "missed:1", "missed:2,restart:3"} {
		t.Setenv("STARKUBE_FAULTS", faults)
		if err := clustertest.Explore(t, scenario); err != nil {
			t.Error(err)
		}
	}
}

func TestExploreIgnoresWhatItIsTold(t *testing.T) {
	scenario := shardScenario(bugs{unsafeRestart: true})
	scenario.Ignore = []string{"ServiceAccount default/front"}
	t.Setenv("STARKUBE_FAULTS", "restart:1")
	if err := clustertest.Explore(t, scenario); err != nil {
		t.Error(err)
	}
}

func TestExploreRefusesWhatProvesNothing(t *testing.T) {
	for _, test := range []struct {
		want, replay string
		change       func(*clustertest.Scenario)
	}{
		{want: "at least one step", change: func(s *clustertest.Scenario) { s.Steps = nil }},
		{want: "without faults: step 1", change: func(s *clustertest.Scenario) { s.Steps = s.Steps[1:] }},
		{want: "without faults: the operator ended: broken", change: func(s *clustertest.Scenario) {
			s.Operator = func(context.Context, *rest.Config) error { return errors.New("broken") }
		}},
		{want: "wrote nothing", change: func(s *clustertest.Scenario) {
			s.Steps = []clustertest.Step{create(`{apiVersion: v1, kind: Secret, metadata: {name: other}}`)}
		}},
		{want: "leave different objects", change: func(s *clustertest.Scenario) {
			s.Steps = append(s.Steps, func(ctx context.Context, c *cluster.Cluster, config *rest.Config) error {
				return create(`{apiVersion: v1, kind: Secret, metadata: {name: a`+rand.String(20)+`}}`)(ctx, c, config)
			})
		}},
		{want: "want faults such as", replay: "crash:1"},
		{want: "does not fit", replay: "restart:999"},
	} {
		scenario := shardScenario(bugs{})
		if test.change != nil {
			test.change(&scenario)
		}
		t.Setenv("STARKUBE_FAULTS", test.replay)
		if err := clustertest.Explore(t, scenario); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

// Package synctest needs a *testing.T, which a benchmark does not get. An empty one will do while nothing fails.
func BenchmarkExplore(b *testing.B) {
	scenario := shardScenario(bugs{})
	setup := scenario.Setup
	runs := 0
	scenario.Setup = func(ctx context.Context, c *cluster.Cluster, config *rest.Config) error {
		runs++
		return setup(ctx, c, config)
	}
	for b.Loop() {
		if err := clustertest.Explore(new(testing.T), scenario); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(100*b.Elapsed().Seconds()/float64(runs), "s/100-schedules")
}
