package openapi

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/profile"
)

// builtinTypes remembers what is the same for every cluster, by typesKey.
var builtinTypes sync.Map

type typesKey struct {
	stored *kinds.Kind
	minor  int
}

// Types tells server-side apply how the lists and maps of one resource's versions merge. Built for that resource
// alone, it is ready far sooner than client-go's, which reads the schemas of all.
func Types(versions []*kinds.Kind, version profile.Profile) (managedfields.TypeConverter, error) {
	build := sync.OnceValues(func() (managedfields.TypeConverter, error) {
		m := models{definitions: spec.Definitions{}, profile: version, brief: true}
		for _, kind := range versions {
			m.defineKind(kind)
		}
		named := map[string]*spec.Schema{}
		for name, model := range m.definitions {
			named[name] = &model
		}
		return managedfields.NewTypeConverter(named, false)
	})
	if stored := versions[0].Stored(); slices.Contains(kinds.Builtin, stored) {
		shared, _ := builtinTypes.LoadOrStore(typesKey{stored: stored, minor: version.Minor}, build)
		build = shared.(func() (managedfields.TypeConverter, error))
	}
	return build()
}
