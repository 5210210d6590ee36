package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/builtins/kubectl"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/interp"
)

const webManifest = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2, selector: {matchLabels: {app: web}},
template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "app:1", env: [{name: A, value: a}]}]}}}}`

// TestBuiltinsAndKubectlLeaveTheSameState compares every object of every kind, down to versions, UIDs and times.
func TestBuiltinsAndKubectlLeaveTheSameState(t *testing.T) {
	direct, served := newTestCluster(t), newTestCluster(t)
	session, err := interp.New(interp.WithCluster(direct), interp.WithStdout(io.Discard))
	if err != nil {
		t.Fatal(err)
	}
	tool, changed := kubectl.New(served), strings.Replace(webManifest, ", env: [{name: A, value: a}]", "", 1)
	for _, step := range []struct{ script, line, stdin string }{
		{fmt.Sprintf("apply(%q)", webManifest), "apply -f -", webManifest},
		{fmt.Sprintf("apply(%q)", changed), "apply -f -", changed},
		{`scale("deploy/web", 3)`, "scale deploy/web --replicas=3", ""},
		{`set_image("deploy/web", {"web": "app:2"})`, "set image deploy/web web=app:2", ""},
		{`rollout_undo("deploy/web")`, "rollout undo deploy/web", ""},
		{`rollout_restart("deploy/web")`, "rollout restart deploy/web", ""},
		{`rollout_pause("deploy/web")`, "rollout pause deploy/web", ""},
		{`rollout_resume("deploy/web")`, "rollout resume deploy/web", ""},
		{`label("pods", {"tier": "front"}, selector="app=web")`, "label pods -l app=web tier=front", ""},
		{`annotate("deploy/web", {"owner": "jane"})`, "annotate deploy/web owner=jane", ""},
		{`patch("deploy/web", {"spec": {"minReadySeconds": 2}})`, `patch deploy/web -p {"spec":{"minReadySeconds":2}}`, ""},
		{`expose("deploy/web", 80, type="NodePort")`, "expose deploy/web --port=80 --type=NodePort", ""},
		{`run("solo", "app:1", port=80)`, "run solo --image=app:1 --port=80", ""},
		{`taint("node/lab-worker", "a=b:NoSchedule")`, "taint node lab-worker a=b:NoSchedule", ""},
		{`cordon("node/lab-worker2")`, "cordon lab-worker2", ""},
		{`delete("pod/solo")`, "delete pod solo", ""},
		{`delete("deploy/web", cascade="foreground")`, "delete deploy web --cascade=foreground", ""},
	} {
		if err := session.Exec(t.Context(), "step.star", step.script); err != nil {
			t.Fatal(err)
		}
		command := &cluster.Command{Args: strings.Fields("kubectl " + step.line), Stdin: strings.NewReader(step.stdin), Stdout: io.Discard, Stderr: t.Output()}
		if status := tool.Run(t.Context(), command); status != 0 {
			t.Fatalf("kubectl %s: status %d", step.line, status)
		}
		if diff := cmp.Diff(settledState(t, direct), settledState(t, served)); diff != "" {
			t.Fatalf("after kubectl %s (-builtins +kubectl):\n%s", step.line, diff)
		}
	}
}

func newTestCluster(t *testing.T) *cluster.Cluster {
	c, err := cluster.New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func settledState(t *testing.T, c *cluster.Cluster) (all []cluster.Object) {
	kinds, err := c.Kinds(t.Context())
	if err = errors.Join(err, c.Settle(t.Context())); err != nil {
		t.Fatal(err)
	}
	for _, kind := range kinds {
		objects, err := c.List(t.Context(), schema.GroupVersionKind{Group: kind.Group, Version: kind.Version, Kind: kind.Kind}, "", metav1.ListOptions{})
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, objects...)
	}
	return all
}
