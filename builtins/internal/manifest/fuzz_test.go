package manifest

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

// FuzzParse requires that a refusal names the file, and that what is accepted reads the same when written as JSON.
func FuzzParse(f *testing.F) {
	for _, text := range []string{
		"# note\n---\napiVersion: v1\nkind: Pod\nmetadata: &m {name: a, labels: {a.b/c: d}}\nspec:\n  <<: *m\n  containers:\n  - name: |\n      c\n...\n---\n",
		"\ufeffapiVersion: v1\r\nkind: PodList\r\nitems:\r\n- metadata: {name: a}\r\n- {apiVersion: v1, kind: List, items: []}\r\n",
		`{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "n": 1.5e3} {"kind": "Pod"}`,
		"```yaml\nkind:\n\t- [a\u00a0\n", "\xff\xfek\x00:\x00",
	} {
		f.Add([]byte(text), "spec.containers[0].name")
	}
	f.Fuzz(func(t *testing.T, text []byte, path string) {
		manifests, err := Parse(text, Source{Name: "f.yaml"})
		if err != nil && !strings.HasPrefix(err.Error(), "f.yaml") {
			t.Fatalf("the error does not say where: %v", err)
		}
		for _, m := range manifests {
			if place := m.Origin.At(path); !strings.HasPrefix(place, "f.yaml") {
				t.Errorf("%q is at %q", path, place)
			}
			data, err := json.Marshal(m.Object)
			if err != nil {
				t.Fatal(err)
			}
			again, err := Parse(data, Source{})
			if err != nil || len(again) != 1 || !reflect.DeepEqual(again[0].Object, m.Object) {
				t.Errorf("%s reads back as %v, %v", data, again, err)
			}
		}
	})
}
