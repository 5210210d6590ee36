package cluster_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/starkube/starkube/cluster"
)

var (
	podKind        = corev1.SchemeGroupVersion.WithKind("Pod")
	deploymentKind = schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newCluster(t testing.TB, options ...cluster.Option) *cluster.Cluster {
	c := must(cluster.New(options...))
	t.Cleanup(c.Close)
	return c
}

func create(t testing.TB, c *cluster.Cluster, manifests ...string) {
	t.Helper()
	for _, manifest := range manifests {
		obj := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(manifest), &obj.Object); err != nil {
			t.Fatal(err)
		}
		if _, err := c.Create(t.Context(), obj, metav1.CreateOptions{}); err != nil {
			t.Fatal(err)
		}
	}
}

func advance(t testing.TB, c *cluster.Cluster, d time.Duration) {
	t.Helper()
	if err := c.Advance(t.Context(), d); err != nil {
		t.Fatal(err)
	}
}

func pods(t testing.TB, c *cluster.Cluster) (all []*corev1.Pod) {
	for _, obj := range must(c.List(t.Context(), podKind, "default", metav1.ListOptions{})) {
		all = append(all, obj.(*corev1.Pod))
	}
	return all
}

func deployment(name string, replicas int, container string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {replicas: %d, selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: c, %[3]s}]}}}}`, name, replicas, container)
}

// busyCluster has timers of every sort running: rollouts, back-offs, probes, sleeps and schedules.
func busyCluster(t testing.TB, seed int64) *cluster.Cluster {
	c := newCluster(t, cluster.WithSeed(seed))
	create(t, c,
		deployment("web", 3, "image: nginx, readinessProbe: {httpGet: {port: 80}, periodSeconds: 3}"),
		deployment("crash", 1, `image: busybox, command: [sh, -c, "date >>/tmp/log; cat /tmp/log; sleep 7"]`),
		deployment("typo", 1, "image: ngnix"),
		`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}`,
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`,
		`{apiVersion: batch/v1, kind: CronJob, metadata: {name: tick}, spec: {schedule: "* * * * *", jobTemplate: {spec: {template: {spec: {restartPolicy: Never,
  containers: [{name: c, image: busybox, command: [sh, -c, "echo x >>/d/f; wc -l /d/f"], volumeMounts: [{name: d, mountPath: /d}]}],
  volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]}}}}}}`)
	return c
}

// disturb does one thing to the cluster that the dice choose, and lets some time pass.
func disturb(t testing.TB, c *cluster.Cluster, dice *rand.Rand) {
	web := cluster.Ref{Kind: deploymentKind, Namespace: "default", Name: "web"}
	switch all := pods(t, c); dice.IntN(3) {
	case 0:
		if err := c.Delete(t.Context(), cluster.Ref{Kind: podKind, Namespace: "default", Name: all[dice.IntN(len(all))].Name}, metav1.DeleteOptions{}); err != nil {
			t.Fatal(err)
		}
	case 1:
		must(c.Patch(t.Context(), web, types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, 1+dice.IntN(5)), metav1.PatchOptions{}))
	default:
		patch := fmt.Appendf(nil, `{"spec":{"template":{"spec":{"containers":[{"name":"c","image":"nginx:1.2%d"}]}}}}`, dice.IntN(4))
		must(c.Patch(t.Context(), web, types.StrategicMergePatchType, patch, metav1.PatchOptions{}))
	}
	advance(t, c, time.Duration(dice.IntN(400))*100*time.Millisecond)
}

// snapshot is all that a user can see: every object, and every log.
func snapshot(t testing.TB, c *cluster.Cluster) []string {
	var lines []string
	for _, kind := range must(c.Kinds(t.Context())) {
		objects, _ := c.List(t.Context(), schema.GroupVersionKind{Group: kind.Group, Version: kind.Version, Kind: kind.Kind}, "", metav1.ListOptions{})
		for _, obj := range objects {
			lines = append(lines, string(must(json.Marshal(obj))))
		}
	}
	for _, pod := range pods(t, c) {
		var log strings.Builder
		err := c.Logs(t.Context(), "default", pod.Name, corev1.PodLogOptions{Timestamps: true}, &log)
		lines = append(lines, fmt.Sprint(pod.Name, log.String(), err))
	}
	return lines
}

func TestLoadedClusterGoesOnAsTheSavedOneDoes(t *testing.T) {
	for seed := range uint64(6) {
		original, dice := busyCluster(t, int64(seed)), rand.NewPCG(seed, 0)
		for range 4 {
			disturb(t, original, rand.New(dice))
		}
		var saved bytes.Buffer
		if err := original.Save(&saved); err != nil {
			t.Fatal(err)
		}
		loaded := must(cluster.Load(&saved))
		t.Cleanup(loaded.Close)
		for _, c := range []*cluster.Cluster{original, loaded} {
			own := *dice
			for range 4 {
				disturb(t, c, rand.New(&own))
			}
		}
		if diff := cmp.Diff(snapshot(t, original), snapshot(t, loaded)); diff != "" {
			t.Fatalf("seed %d:\n%.3000s", seed, diff)
		}
	}
}

func TestTheSeedAloneDecides(t *testing.T) {
	play := func(seed int64) []string {
		c, dice := busyCluster(t, seed), rand.New(rand.NewPCG(1, 1))
		for range 6 {
			disturb(t, c, dice)
		}
		return snapshot(t, c)
	}
	first := play(7)
	if diff := cmp.Diff(first, play(7)); diff != "" {
		t.Errorf("the same seed differs:\n%.3000s", diff)
	}
	if cmp.Equal(first, play(8)) {
		t.Error("another seed changes nothing")
	}
}

func TestAnOrdinaryPodRunsWithinThreeSeconds(t *testing.T) {
	for seed := range int64(50) {
		c := newCluster(t, cluster.WithSeed(seed))
		create(t, c, deployment("web", 4, "image: nginx"))
		if waiting := pods(t, c)[0].Status.ContainerStatuses[0].State.Waiting; waiting == nil || waiting.Reason != "ContainerCreating" {
			t.Fatalf("seed %d: right after the write, the container is %v", seed, waiting)
		}
		advance(t, c, 3*time.Second)
		for _, pod := range pods(t, c) {
			if !pod.Status.ContainerStatuses[0].Ready {
				t.Fatalf("seed %d: %s is not ready", seed, pod.Name)
			}
		}
	}
}

func TestOnlyRunningCodeCostsAGoroutine(t *testing.T) {
	before := runtime.NumGoroutine()
	c := must(cluster.New())
	create(t, c, deployment("idle", 40, "image: busybox, command: [sleep, '3600']"), deployment("loop", 3, `image: busybox, command: [sh, -c, "while date; do sleep 1; done"]`))
	advance(t, c, time.Minute)
	if extra := runtime.NumGoroutine() - before; extra > 3 {
		t.Errorf("three loops and forty idle pods take %d goroutines", extra)
	}
	if c.Close(); runtime.NumGoroutine() > before {
		t.Errorf("%d goroutines outlive the cluster", runtime.NumGoroutine()-before)
	}
}

func TestConcurrentUse(t *testing.T) {
	c := newCluster(t)
	create(t, c, `{apiVersion: v1, kind: Pod, metadata: {name: box}, spec: {containers: [{name: c, image: nginx}]}}`)
	advance(t, c, 3*time.Second)
	var users sync.WaitGroup
	for range 8 {
		users.Go(func() {
			status, err := c.Exec(t.Context(), cluster.Exec{Pod: "box", Command: []string{"sh", "-c", "sleep 1; cat >>/usr/share/nginx/html/n"}, Stdin: strings.NewReader("x")})
			if status != 0 || err != nil {
				t.Error(status, err)
			}
		})
	}
	users.Wait()
	if body := must(c.Fetch(t.Context(), cluster.Request{URL: "localhost/n", From: cluster.Ref{Name: "box"}})).Body; string(body) != "xxxxxxxx" {
		t.Errorf("eight writers left %q", body)
	}
}

func TestLoadRefusesWhatItDidNotSave(t *testing.T) {
	for text, wanted := range map[string]string{
		"":                                  "damaged",
		`{"kind":"Pod"}`:                    "not a state",
		`{"StarkubeState":99}`:              "format 99",
		`{"StarkubeState":4,"Packed":[{}]}`: "format 4",
		`{"StarkubeState":3}`:               "damaged",
		`{"StarkubeState":2}`:               "damaged",
		`{"StarkubeState":1,"Checksum":1,"Cluster":{}}`: "has changed",
		`{"StarkubeState":1,"Cluster":{}}`:              "damaged",
	} {
		if _, err := cluster.Load(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), wanted) {
			t.Errorf("%s: got %v, want %q", text, err, wanted)
		}
	}
}

func TestKindConfig(t *testing.T) {
	const header = "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\n"
	const labelled = `kubeadmConfigPatches: ["{kind: InitConfiguration, nodeRegistration: {kubeletExtraArgs: {node-labels: 'tier=edge'}}}"]`
	for config, wanted := range map[string]string{
		"": "kind-control-plane::0 ",
		"name: x\nnodes: [{role: worker, labels: {tier: a}}, {" + labelled + "}, {role: worker, " + labelled + "}]": "x-control-plane:edge:1 x-worker:a:0 x-worker2::0 ",
		"nodes: [{role: worker}]":      "must have at least one control-plane node",
		"nodes: [{role: master}]":      `"master" is not a valid node role`,
		"nodes: [{rol: worker}]":       `unknown field "rol"`,
		"networking: {ipFamily: ipv6}": "only IPv4",
	} {
		c, err := cluster.New(cluster.WithKindConfig([]byte(header + config)))
		got := fmt.Sprint(err)
		if err == nil {
			got = ""
			for _, node := range must(c.List(t.Context(), corev1.SchemeGroupVersion.WithKind("Node"), "", metav1.ListOptions{})) {
				got += fmt.Sprintf("%s:%s:%d ", node.GetName(), node.GetLabels()["tier"], len(node.(*corev1.Node).Spec.Taints))
			}
			c.Close()
		}
		if !strings.Contains(got, wanted) {
			t.Errorf("%s: got %q, want %q", config, got, wanted)
		}
	}
}
