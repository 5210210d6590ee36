package httpapi

import (
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/cluster/internal/api/profile"
	"github.com/starkube/starkube/cluster/internal/core"
)

// describeServer serves the paths that name no resource.
func (r *request) describeServer(path []string) (*http.Response, error) {
	switch path[0] {
	case "":
		return r.listPaths()
	case "api", "apis":
		return r.discover(path)
	case "openapi":
		return r.openAPI(path[1:])
	case "version":
		r.query.Set("pretty", "true")
		return r.reply(http.StatusOK, r.profile().Info())
	case "healthz", "livez", "readyz":
		text := "ok"
		if r.query.Has("verbose") {
			text = "[+]ping ok\n" + path[0] + " check passed\n"
		}
		return r.replyBytes(http.StatusOK, "text/plain; charset=utf-8", []byte(text)), nil
	case "metrics", "logs", "debug":
		return nil, notSimulated("/" + path[0])
	}
	return nil, noSuchPath()
}

func (r *request) profile() profile.Profile {
	version, _ := core.Get(r.cluster, func(p *core.Parts) (profile.Profile, error) { return p.API.Catalog.Profile(), nil })
	return version
}

func (r *request) listPaths() (*http.Response, error) {
	paths := []string{"/api", "/apis", "/healthz", "/livez", "/openapi/v2", "/openapi/v3", "/readyz", "/version"}
	for _, kind := range r.withQuestions(r.catalog()) {
		paths = append(paths, "/"+prefixOf(kind.GroupVersion()))
	}
	slices.Sort(paths)
	r.query.Set("pretty", "true")
	return r.reply(http.StatusOK, map[string]any{"paths": slices.Compact(paths)})
}

func prefixOf(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return "api/" + gv.Version
	}
	return "apis/" + gv.String()
}
