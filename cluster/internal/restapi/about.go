package restapi

import (
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// describeServer serves the paths that name no resource.
func describeServer(apis servedAPIs, r *request, w *responder, path []string) (*http.Response, error) {
	switch path[0] {
	case "":
		return listPaths(apis, w)
	case "api", "apis":
		return discover(apis, w, path, r.Header.Get("Accept"))
	case "openapi":
		return serveOpenAPI(apis, r, w, path[1:])
	case "version":
		w.pretty = true
		return w.reply(http.StatusOK, apis.version.Info())
	case "healthz", "livez", "readyz":
		text := "ok"
		if r.query.Has("verbose") {
			text = "[+]ping ok\n" + path[0] + " check passed\n"
		}
		return w.replyBytes(http.StatusOK, "text/plain; charset=utf-8", []byte(text)), nil
	case "metrics", "logs", "debug":
		return nil, notSimulated("/" + path[0])
	}
	return nil, noSuchPath()
}

func listPaths(apis servedAPIs, w *responder) (*http.Response, error) {
	paths := []string{"/api", "/apis", "/healthz", "/livez", "/openapi/v2", "/openapi/v3", "/readyz", "/version"}
	for _, kind := range apis.withVirtualKinds() {
		paths = append(paths, "/"+prefixOf(kind.GroupVersion()))
	}
	slices.Sort(paths)
	w.pretty = true
	return w.reply(http.StatusOK, map[string]any{"paths": slices.Compact(paths)})
}

func prefixOf(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return "api/" + gv.Version
	}
	return "apis/" + gv.String()
}
