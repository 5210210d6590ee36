package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/starkube/starkube/cluster"
)

// The JSON files in testdata/saved stand for what users have stored. They are never made again.

func copyOfSaved(t *testing.T, name string) (path string, content []byte) {
	path = filepath.Join(t.TempDir(), name)
	content, err := os.ReadFile(filepath.Join("testdata/saved", name))
	if err == nil {
		err = os.WriteFile(path, content, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path, content
}

func TestStateV1KeepsEveryObject(t *testing.T) {
	_, content := copyOfSaved(t, "state-v1.json")
	c, err := cluster.Load(bytes.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	t.Run("as loaded", func(t *testing.T) { requireObjectsOf(t, content, c) })
	var saved bytes.Buffer
	if err := c.Save(&saved); err != nil {
		t.Fatal(err)
	}
	again, err := cluster.Load(&saved)
	if err != nil {
		t.Fatal(err)
	}
	defer again.Close()
	t.Run("through today's format", func(t *testing.T) { requireObjectsOf(t, content, again) })
}

// requireObjectsOf checks that a cluster has every object that a state of format 1 lists.
func requireObjectsOf(t *testing.T, content []byte, c *cluster.Cluster) {
	var file struct {
		Cluster struct {
			Tables []struct{ Objects []*unstructured.Unstructured }
		}
	}
	if err := json.Unmarshal(content, &file); err != nil || len(file.Cluster.Tables) == 0 {
		t.Fatalf("the file has %d tables: %v", len(file.Cluster.Tables), err)
	}
	for _, table := range file.Cluster.Tables {
		for _, want := range table.Objects {
			ref := cluster.Ref{Kind: want.GroupVersionKind(), Namespace: want.GetNamespace(), Name: want.GetName()}
			obj, err := c.Get(t.Context(), ref)
			if err != nil {
				t.Fatal(err)
			}
			got, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
			if diff := cmp.Diff(want.Object, got); diff != "" {
				t.Errorf("%v differs (%v):\n%s", ref, err, diff)
			}
		}
	}
}

func TestStateOfEveryFormatGoesOn(t *testing.T) {
	_, script := copyOfSaved(t, "after.star")
	for _, name := range []string{"state-v1.json", "state-v2.json", "state-v3.json"} {
		path, _ := copyOfSaved(t, name)
		if output, err := starkube(t, "run", "--state", path, "-c", string(script)).CombinedOutput(); err != nil {
			t.Errorf("%s: %v: %s", name, err, output)
		}
	}
}

func TestProgressV1GoesOn(t *testing.T) {
	path, _ := copyOfSaved(t, "progress-v1.json")
	learn := starkube(t, "learn", "--state", path)
	learn.Stdin = strings.NewReader("kubectl get namespace half-done -o name\nhint()\n")
	output, err := learn.CombinedOutput()
	if text := string(output); err != nil || !strings.Contains(text, "namespace/half-done") || !strings.Contains(text, "Hint 2 of") {
		t.Errorf("%v: %s", err, output)
	}
	if output, err := starkube(t, "learn", "list", "--state", path).CombinedOutput(); !strings.Contains(string(output), "\n1 of ") {
		t.Errorf("%v: %s", err, output)
	}
}
