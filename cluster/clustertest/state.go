package clustertest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/starkube/starkube/cluster"
)

// state is what a run has left, without what depends on the way there. It maps "Kind namespace/name" to fields.
type state map[string]fields

// fields maps paths such as ".spec.replicas" to values.
type fields map[string]string

var (
	// incidentalFields count writes, or hold what the cluster has allotted.
	incidentalFields = sets.New("resourceVersion", "generation", "observedGeneration", "managedFields", "nodeName", "clusterIP",
		"clusterIPs", "nodePort", "deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation",
		"volume.kubernetes.io/selected-node")
	// incidentalText matches times, UIDs, and the name of a pod's token volume.
	incidentalText = regexp.MustCompile(
		`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|kube-api-access-\w{5}`)
	// workloadOwners are the API versions of the owners whose dependents the cluster's own controllers make.
	workloadOwners = sets.New("apps/v1", "batch/v1")
)

// endState lets time pass, and returns the state that the cluster is then in.
func endState(ctx context.Context, c *cluster.Cluster, after time.Duration) (state, error) {
	if err := cmp.Or(c.Advance(ctx, after), c.Settle(ctx)); err != nil {
		return nil, err
	}
	objects, err := listAll(ctx, c)
	if err != nil {
		return nil, err
	}
	var generated []string
	for _, obj := range objects {
		if prefix := obj.GetGenerateName(); prefix != "" {
			generated = append(generated, obj.GetName(), prefix+"*")
		}
	}
	names := strings.NewReplacer(generated...)
	normalize := func(text string) string {
		if strings.Count(text, "-") < 2 { // most text has nothing to match, and the expression is slow
			return names.Replace(text)
		}
		return incidentalText.ReplaceAllLiteralString(names.Replace(text), "*")
	}

	alike := map[string][]fields{}
	for _, obj := range slices.DeleteFunc(objects, isDerived) {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
		if err != nil {
			return nil, err
		}
		if _, isCustom := obj.(runtime.Unstructured); !isCustom {
			delete(content, "status")
		}
		flat := fields{}
		flat.add("", content, normalize)
		name := obj.GetObjectKind().GroupVersionKind().Kind + " " + normalize(path.Join(obj.GetNamespace(), obj.GetName()))
		alike[name] = append(alike[name], flat)
	}
	return numbered(alike), nil
}

// numbered tells apart the objects whose generated names have one prefix, by the order of their contents.
func numbered(alike map[string][]fields) state {
	all := state{}
	for name, group := range alike {
		slices.SortFunc(group, func(a, b fields) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		all[name] = group[0]
		for i := 1; i < len(group); i++ {
			all[fmt.Sprintf("%s (%d)", name, i+1)] = group[i]
		}
	}
	return all
}

func listAll(ctx context.Context, c *cluster.Cluster) ([]cluster.Object, error) {
	resources, err := c.Kinds(ctx)
	if err != nil {
		return nil, err
	}
	var all []cluster.Object
	listed := sets.New[schema.GroupKind]()
	for _, resource := range resources {
		gvk := schema.GroupVersionKind{Group: resource.Group, Version: resource.Version, Kind: resource.Kind}
		if listed.Has(gvk.GroupKind()) || isBookkeeping(resource.Name) || !slices.Contains(resource.Verbs, "watch") {
			continue
		}
		listed.Insert(gvk.GroupKind())
		objects, err := c.List(ctx, gvk, metav1.NamespaceAll, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, obj := range objects {
			obj.GetObjectKind().SetGroupVersionKind(gvk)
		}
		all = append(all, objects...)
	}
	return all, nil
}

// isDerived holds for what the cluster's own controllers make from other objects, such as a Deployment's pods.
func isDerived(obj cluster.Object) bool {
	switch obj.GetObjectKind().GroupVersionKind().Kind {
	case "Endpoints", "EndpointSlice", "IPAddress":
		return true
	case "PersistentVolume":
		return obj.GetAnnotations()["pv.kubernetes.io/provisioned-by"] != ""
	case "Pod", "ReplicaSet", "ControllerRevision", "Job":
		owner := metav1.GetControllerOf(obj)
		return owner != nil && workloadOwners.Has(owner.APIVersion)
	}
	return false
}

func (f fields) add(path string, value any, normalize func(string) string) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, child := range value {
			if !incidentalFields.Has(key) {
				f.add(path+"."+normalize(key), child, normalize)
			}
		}
	case []any:
		for i, child := range value {
			var index any = i
			if condition, ok := child.(map[string]any); ok && strings.HasSuffix(path, ".conditions") && condition["type"] != nil {
				index = condition["type"] // conditions stand in the order in which they were first set
			}
			f.add(fmt.Sprintf("%s[%v]", path, index), child, normalize)
		}
	case string:
		f[path] = fmt.Sprintf("%q", normalize(value))
	default:
		f[path] = fmt.Sprint(value)
	}
}

// expectation is the state in which every run should end.
type expectation struct {
	// clean holds the ends of two clean runs. A field on which they disagree may have any value.
	clean  [2]state
	ignore []string
}

func newExpectation(first, second state, ignore []string) (*expectation, error) {
	e := &expectation{clean: [2]state{first, second}, ignore: ignore}
	if differences := e.compare(second); len(differences) > 0 {
		return nil, fmt.Errorf("two runs without faults leave different objects; name them alike, or list them in Ignore: %s",
			strings.Join(slices.Sorted(maps.Keys(differences)), ", "))
	}
	return e, nil
}

// compare returns the lines of the report for each object that differs.
func (e *expectation) compare(end state) map[string][]string {
	differences := map[string][]string{}
	for object := range sets.KeySet(end).Union(sets.KeySet(e.clean[0])) {
		report := func(text string) {
			line := object + " " + text
			if !slices.ContainsFunc(e.ignore, func(start string) bool { return strings.HasPrefix(line, start) }) {
				differences[object] = append(differences[object], line)
			}
		}
		switch got, want := end[object], e.clean[0][object]; {
		case got == nil:
			report("is missing")
		case want == nil:
			report("is left over")
		case !maps.Equal(got, want):
			for _, field := range sets.List(sets.KeySet(got).Union(sets.KeySet(want))) {
				if got[field] != want[field] && want[field] == e.clean[1][object][field] {
					report(fmt.Sprintf("%s is %s, not %s", field, cmp.Or(got[field], "unset"), cmp.Or(want[field], "unset")))
				}
			}
		}
	}
	return differences
}
