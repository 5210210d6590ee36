package main

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// generator makes the random choices of one sequence.
type generator struct {
	*rand.Rand
	seed uint64
	// running is set if the pods will really run.
	running bool
}

func (g *generator) chance(p float64) bool { return g.Float64() < p }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// vary returns a manifest with one to three edits. One edit in three is meant to be wrong, and others often are by chance.
func (g *generator) vary(s *subject, manifest map[string]any) map[string]any {
	for range pick(g, 1, 1, 1, 2, 2, 3) {
		manifest = g.edit(manifest, s.schema, s.kind(), g.chance(1.0/3)).(map[string]any)
	}
	return manifest
}

// edit walks down a schema at random, makes what is missing on the way, and changes the place where it ends.
// It returns a copy. path is the kind and the names of the fields so far, joined by dots.
func (g *generator) edit(value any, s *shape, path string, wrong bool) any {
	switch {
	// An object keeps its name. Without one, a Service makes a real server try every address, and refuse others meanwhile.
	case wrong && strings.Contains(path, ".") && s.model != "ObjectMeta" && g.chance(0.03):
		return g.misshapen(s)
	case s.Items != nil:
		items, _ := value.([]any)
		return g.editList(slices.Clone(items), s.Items, path, wrong)
	case s.Values != nil:
		entries := copyOf(value)
		key := g.key(path, wrong && g.chance(0.5))
		entries[key] = g.edit(entries[key], s.Values, path+"."+key, wrong && g.chance(0.5))
		return entries
	case s.Properties != nil:
		if _, ok := value.(map[string]any); !ok {
			value = g.fill(s, path)
		}
		return g.editObject(copyOf(value), s, path, wrong)
	}
	return g.scalar(s, path, wrong)
}

func (g *generator) editList(items []any, s *shape, path string, wrong bool) []any {
	if len(items) == 0 || g.chance(0.25) {
		return append(items, g.edit(nil, s, path, wrong))
	}
	i := g.IntN(len(items))
	switch {
	case wrong && g.chance(0.15):
		return append(items, items[i])
	case len(items) > 1 && g.chance(0.15):
		return slices.Delete(items, i, i+1)
	}
	items[i] = g.edit(items[i], s, path, wrong)
	return items
}

func (g *generator) editObject(fields map[string]any, s *shape, path string, wrong bool) map[string]any {
	name := g.field(fields, s, path)
	_, present := fields[name]
	switch {
	case name == "":
	case wrong && g.chance(0.01):
		fields[name+"s"] = "a"
	case present && name != "metadata" && g.chance(0.3/math.Sqrt(s.Properties[name].size)):
		delete(fields, name)
	default:
		if !wrong && isAlternative(s.Properties[name]) {
			maps.DeleteFunc(fields, func(other string, _ any) bool { return other != name && isAlternative(s.Properties[other]) })
		}
		fields[name] = g.edit(fields[name], s.Properties[name], path+"."+name, wrong)
	}
	return fields
}

// isAlternative guesses from a type's name that it excludes its like, as the sources of a volume do.
func isAlternative(s *shape) bool {
	return s != nil && s.model != "EnvVarSource" &&
		(strings.HasSuffix(s.model, "Source") || strings.HasSuffix(s.model, "Action") || strings.HasSuffix(s.model, "Projection"))
}

// field picks a field, and favours those that are set and those with much below them.
func (g *generator) field(fields map[string]any, s *shape, path string) (chosen string) {
	total := 0.0
	for _, name := range s.fields {
		if !g.mayWrite(s, path, name) {
			continue
		}
		weight := math.Sqrt(s.Properties[name].size)
		if _, present := fields[name]; present && name != "metadata" {
			weight *= 2
		}
		total += weight
		if g.chance(weight / total) {
			chosen = name
		}
	}
	return chosen
}

// fill makes a value that is meant to be valid, with its required fields and a few others.
func (g *generator) fill(s *shape, path string) any {
	switch {
	case s.Items != nil:
		return []any{g.fill(s.Items, path)}
	case s.Values != nil:
		key := g.key(path, false)
		return map[string]any{key: g.fill(s.Values, path+"."+key)}
	case s.Properties == nil:
		return g.scalar(s, path, false)
	}
	fields := map[string]any{}
	for _, name := range s.fields {
		usual := slices.Contains(s.Required, name) || slices.Contains(usualFields, name)
		if g.mayWrite(s, path, name) && (usual || g.chance(0.7/float64(len(s.fields)))) {
			fields[name] = g.fill(s.Properties[name], path+"."+name)
		}
	}
	return fields
}

var (
	// usualFields are nearly always needed, although schemas call them optional.
	usualFields  = []string{"image", "values", "accessModes"}
	ownMetadata  = []string{"labels", "annotations", "finalizers", "ownerReferences", "generateName"}
	innerVolumes = []string{"name", "emptyDir", "configMap", "secret", "downwardAPI", "projected", "persistentVolumeClaim", "ephemeral"}
	// outerFields let a pod or a Service reach beyond its namespace: into its node, or to another address.
	outerFields = []string{
		"host", "hostNetwork", "hostPID", "hostIPC", "hostUsers", "hostPort", "hostIP", "privileged", "sysctls", "mountPropagation",
		"externalIPs",
	}
	// runtimeFields have effects that depend on the real node's kernel and container runtime.
	runtimeFields = []string{"appArmorProfile", "supplementalGroupsPolicy"}
)

// mayWrite leaves out what the server owns, and what would be unsafe to run.
func (g *generator) mayWrite(s *shape, path, name string) bool {
	depth := strings.Count(path, ".")
	switch {
	case s.model == "ObjectMeta":
		return slices.Contains(ownMetadata, name) || depth > 1 && name == "name"
	case s.Properties["metadata"] != nil:
		return name != "status" && name != "kind" && name != "apiVersion"
	case g.running && s.model == "Volume":
		return slices.Contains(innerVolumes, name)
	}
	return !g.running || !slices.Contains(outerFields, name) && !slices.Contains(runtimeFields, name)
}

// misshapen is an empty value, or one of the wrong type.
func (g *generator) misshapen(s *shape) any {
	switch {
	case g.chance(0.3):
		return pick[any](g, "a", 1, true, []any{"a"}, map[string]any{"a": "b"})
	case s.Items != nil:
		return []any{}
	case s.Type == "object":
		return map[string]any{}
	}
	return nil
}

func copyOf(value any) map[string]any {
	fields := map[string]any{}
	old, _ := value.(map[string]any)
	maps.Copy(fields, old)
	return fields
}
