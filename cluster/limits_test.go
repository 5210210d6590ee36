package cluster_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/internal/core"
)

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %.300v, want an error with %q", err, part)
		}
	}
}

func TestLargeObjectsShareALimit(t *testing.T) {
	c := must(cluster.New())
	defer c.Close()
	text := strings.Repeat("x", 1_000_000)
	create := func(name string) error {
		obj := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "default"}, Data: map[string]string{"a": text}}
		_, err := c.Create(t.Context(), obj, metav1.CreateOptions{})
		return err
	}
	var err error
	for i := 0; i < 300 && err == nil; i++ {
		err = create(fmt.Sprint("c", i))
	}
	wantError(t, err, `"c268" is forbidden`, "at most 256 MiB")
	first := cluster.Ref{Kind: corev1.SchemeGroupVersion.WithKind("ConfigMap"), Namespace: "default", Name: "c0"}
	if err := c.Delete(t.Context(), first, metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	if err := create("another"); err != nil {
		t.Errorf("a deletion made no room: %v", err)
	}
}

func TestAPatchCannotMultiplyItself(t *testing.T) {
	c := must(cluster.New())
	defer c.Close()
	patch := func(kind types.PatchType, text string) error {
		ref := cluster.Ref{Kind: corev1.SchemeGroupVersion.WithKind("Namespace"), Name: "default"}
		_, err := c.Patch(t.Context(), ref, kind, []byte(text), metav1.PatchOptions{FieldManager: "test"})
		return err
	}
	var copies []string
	for i := range 40 {
		copies = append(copies, fmt.Sprintf(`{"op": "copy", "from": "/metadata", "path": "/metadata/x%d"}`, i))
	}
	if patch(types.JSONPatchType, "["+strings.Join(copies, ",")+"]") == nil {
		t.Error("a patch that doubles an object 40 times was accepted")
	}
	wantError(t, patch(types.ApplyPatchType, "a: &a "+strings.Repeat("x", 100_000)+"\nb: ["+strings.Repeat("*a,", 1000)+"]"), "aliases")
}

func TestAPanicIsReportedAsABugWithTheSeed(t *testing.T) {
	c := must(cluster.New(cluster.WithSeed(42)))
	defer c.Close()
	err := core.Of(c).Do(func(*core.Parts) error { panic("in a write") })
	wantError(t, err, "a bug in starkube", "in a write", "seed 42", "limits_test.go")
	wantError(t, c.Settle(t.Context()), "in a write")

	shell := c.NewShell(cluster.ShellConfig{Dir: t.TempDir(), Programs: map[string]cluster.Program{
		"broken": func(context.Context, *cluster.Command) int { panic("in a task") },
	}})
	defer shell.Close()
	var out strings.Builder
	_, err = shell.Run(t.Context(), "broken", cluster.Streams{Stdout: &out, Stderr: &out})
	wantError(t, err, "a bug in starkube", "in a task", "seed 42")
	if _, err := shell.Run(t.Context(), "sleep 1; echo alive", cluster.Streams{Stdout: &out, Stderr: &out}); err != nil || out.String() != "alive\n" {
		t.Errorf("afterwards the shell gave %q, %v", out.String(), err)
	}
}
