package httpapi

import (
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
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
		return r.reply(http.StatusOK, serverVersion())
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

// serverVersion is that of the Kubernetes libraries. Nothing in it depends on the machine.
func serverVersion() version.Info {
	return version.Info{
		Major: "1", Minor: "37", EmulationMajor: "1", EmulationMinor: "37", MinCompatibilityMajor: "1", MinCompatibilityMinor: "36",
		GitVersion: "v1.37.2", GitTreeState: "clean", Compiler: "gc", Platform: "linux/amd64",
	}
}

func (r *request) listPaths() (*http.Response, error) {
	paths := []string{"/api", "/apis", "/healthz", "/livez", "/openapi/v2", "/openapi/v3", "/readyz", "/version"}
	for _, kind := range withQuestions(r.catalog()) {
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
