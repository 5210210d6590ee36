package apiserver_test

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/starkube/starkube/cluster"
)

const widgetDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: gone}}}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
  - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
`

func TestFailedConversionFailsWhatNeededIt(t *testing.T) {
	c, ctx := newCluster(t), t.Context()
	v1 := schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}
	v2 := schema.GroupVersionKind{Group: "example.com", Version: "v2", Kind: "Widget"}
	create := func(gvk schema.GroupVersionKind, name string) error {
		widget := &unstructured.Unstructured{}
		widget.SetGroupVersionKind(gvk)
		widget.SetName(name)
		_, err := c.Create(ctx, widget, metav1.CreateOptions{})
		return err
	}
	definition := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(widgetDefinition), definition); err != nil {
		t.Fatal(err)
	}
	must(c.Create(ctx, definition, metav1.CreateOptions{}))
	if err := c.Settle(ctx); err != nil {
		t.Fatal(err)
	}

	watch := must(c.Watch(ctx, v2, "", metav1.ListOptions{}))
	defer watch.Stop()
	if err := create(v1, "a"); err != nil {
		t.Fatal(err)
	}

	ref := cluster.Ref{Kind: v2, Namespace: "default", Name: "a"}
	failures := map[string]error{"create": create(v2, "b"), "delete": c.Delete(ctx, ref, metav1.DeleteOptions{})}
	_, failures["get"] = c.Get(ctx, ref)
	_, failures["list"] = c.List(ctx, v2, "", metav1.ListOptions{})
	_, failures["patch"] = c.Patch(ctx, ref, types.MergePatchType, []byte("{}"), metav1.PatchOptions{})
	_, failures["apply"] = c.Patch(ctx, ref, types.ApplyPatchType, []byte("{}"), metav1.PatchOptions{})
	if err := c.Advance(ctx, 0); err != nil { // a task converts for the watch
		t.Fatal(err)
	}
	_, failures["watch"] = watch.Changes()
	for verb, err := range failures {
		if err == nil || !strings.HasSuffix(err.Error(), `service "gone" not found`) {
			t.Errorf("%s gave %v, want the conversion's error", verb, err)
		}
	}
	if left := must(c.List(ctx, v1, "", metav1.ListOptions{})); len(left) != 1 || left[0].GetName() != "a" {
		t.Errorf("the stored version lists %v, want only a", left)
	}
}
