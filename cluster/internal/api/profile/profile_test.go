package profile

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

// TestLaterFieldsMatchTheLibrary uses the objects with every field filled in that k8s.io/api keeps of each release.
func TestLaterFieldsMatchTheLibrary(t *testing.T) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "k8s.io/api").Output()
	if err != nil {
		t.Fatal(err)
	}
	compared := 0
	for _, kind := range kinds.Builtin {
		sample := func(release string) ([]byte, error) {
			group := strings.Replace(kind.GroupVersion().String(), "/", ".", 1)
			if kind.Group == "" {
				group = "core.v1"
			}
			return os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "testdata", release, group+"."+kind.Kind+".json"))
		}
		full, err := sample("HEAD")
		if err != nil {
			continue // another library's kind
		}
		for minor := Default().Minor; minor < newest; minor++ {
			then, err := sample(fmt.Sprintf("v1.%d.0", minor))
			if err != nil {
				t.Fatal(err)
			}
			p := Profile{Minor: minor}
			hidden, dropped := decode(t, kind, p.Hide(full, kind.New())), decode(t, kind, full)
			p.DropLater(dropped)
			if !reflect.DeepEqual(hidden, dropped) {
				t.Errorf("%s in 1.%d: Hide and DropLater disagree", kind.Kind, minor)
			}
			got, want := pathsOf(t, hidden), pathsOf(t, decode(t, kind, then))
			for _, path := range slices.Concat(slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want))) {
				if got[path] != want[path] {
					t.Errorf("%s in 1.%d: %s is known: %v", kind.Kind, minor, path, got[path])
				}
			}
			compared++
		}
	}
	if compared == 0 {
		t.Error("the library has no samples")
	}
}

func decode(t *testing.T, kind *kinds.Kind, data []byte) kinds.Object {
	obj := kind.New()
	if err := json.Unmarshal(data, obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

// pathsOf lists the fields of obj that hold a value.
func pathsOf(t *testing.T, obj kinds.Object) map[string]bool {
	var plain any
	data, err := json.Marshal(obj)
	if err == nil {
		err = json.Unmarshal(data, &plain)
	}
	if err != nil {
		t.Fatal(err)
	}
	paths := map[string]bool{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, member := range value {
				walk(path+"."+key, member)
			}
		case []any:
			for _, item := range value {
				walk(path, item)
			}
		default:
			paths[path] = true
		}
	}
	walk("", plain)
	return paths
}

func TestEachVersionIsServedInItsOwnReleases(t *testing.T) {
	for name, want := range map[string][2]int{
		"batch/v1beta1, Kind=CronJob":                                     {19, 24},
		"batch/v1, Kind=CronJob":                                          {21, 37},
		"extensions/v1beta1, Kind=Ingress":                                {19, 21},
		"autoscaling/v2beta2, Kind=HorizontalPodAutoscaler":               {19, 25},
		"autoscaling/v2, Kind=HorizontalPodAutoscaler":                    {23, 37},
		"flowcontrol.apiserver.k8s.io/v1beta3, Kind=FlowSchema":           {26, 31},
		"admissionregistration.k8s.io/v1, Kind=ValidatingAdmissionPolicy": {30, 37},
	} {
		for minor := oldest; minor <= newest; minor++ {
			served := slices.ContainsFunc(Profile{Minor: minor}.Kinds(), func(kind *kinds.Kind) bool {
				return kind.GroupVersionKind.String() == name
			})
			if served != (want[0] <= minor && minor <= want[1]) {
				t.Errorf("%s is served in 1.%d: %v", name, minor, served)
			}
		}
	}
}

func TestNodeImages(t *testing.T) {
	for image, want := range map[string]Profile{
		"kindest/node:v1.27.3":               {Minor: 27, Patch: 3},
		"kindest/node:v1.16.15@sha256:0123":  {Minor: 16, Patch: 15},
		"localhost:5000/node:v1.40.0-beta.1": {Minor: 40},
		"kindest/node:latest":                {},
		"kindest/node@sha256:0123":           {},
		"example.com/node:v1.0":              {},
	} {
		if got := OfNodeImage(image); got != want {
			t.Errorf("%s is %v, want %v", image, got, want)
		}
	}
}
