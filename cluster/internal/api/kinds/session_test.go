package kinds_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
)

// session is the state that the lines of one file of verdicts build up.
type session struct {
	t      *testing.T
	host   string
	client *http.Client

	given map[string]any
	// usual are the edits that the given object gets, which its variations do not repeat.
	usual  []string
	stored bool
	at     []string
	user   string
}

type answer struct {
	code     int
	body     map[string]any
	warnings []string
}

func newSession(t *testing.T, config *rest.Config) *session {
	client, err := rest.HTTPClientFor(config)
	must(t, err)
	letCachesCatchUp()
	return &session{t: t, host: config.Host, client: client}
}

// letCachesCatchUp gives a real cluster's controllers and admission plug-ins time to see a write.
func letCachesCatchUp() {
	if *record != "" {
		time.Sleep(2500 * time.Millisecond)
	}
}

func (s *session) perform(request string) []string {
	const dryRun = "?dryRun=All"
	switch verb, text, _ := strings.Cut(request, " "); verb {
	case "", "#":
	case "at":
		s.at = strings.FieldsFunc(text, func(r rune) bool { return r == '.' })
	case "as":
		s.user = text
	case "given":
		s.given, s.usual, s.stored, s.at = parse(s.t, text), nil, false, nil
		s.usual = s.verdict(s.given, s.send(http.MethodPost, s.collection(s.given)+dryRun, s.given))
		return s.usual
	case "create":
		obj := s.vary(s.given, text)
		return s.verdict(obj, s.send(http.MethodPost, s.collection(obj)+dryRun, obj))
	case "submit":
		obj := s.vary(s.given, text)
		return s.verdict(obj, s.send(http.MethodPost, s.collection(obj), obj))
	case "update":
		return s.update(text, dryRun)
	case "change":
		defer letCachesCatchUp()
		return s.update(text, "")
	case "delete":
		s.storeGiven()
		return s.verdict(nil, s.send(http.MethodDelete, s.location()+dryRun, nil))
	case "show":
		s.storeGiven()
		value, _, _ := unstructured.NestedFieldNoCopy(s.send(http.MethodGet, s.location(), nil).body, strings.Split(text, ".")...)
		shown, _ := json.Marshal(value)
		return masked([]string{string(shown)})
	case "store", "existing":
		s.given, s.usual, s.stored, s.at = parse(s.t, text), nil, verb == "existing", nil
		s.storeGiven()
	default:
		s.t.Fatalf("unknown request %q", request)
	}
	return nil
}

func (s *session) vary(obj map[string]any, change string) map[string]any {
	return changed(obj, s.at, parse(s.t, change)).(map[string]any)
}

func (s *session) storeGiven() {
	if s.stored {
		return
	}
	if a := s.send(http.MethodPost, s.collection(s.given), s.given); a.code != http.StatusCreated {
		s.t.Fatalf("storing %v: %v", s.given, a.body["message"])
	}
	s.stored = true
	letCachesCatchUp()
}

func (s *session) update(change, query string) []string {
	s.storeGiven()
	s.usual = nil
	obj := s.vary(s.send(http.MethodGet, s.location(), nil).body, change)
	return s.verdict(obj, s.send(http.MethodPut, s.location()+query, obj))
}

func (s *session) verdict(sent map[string]any, a answer) (lines []string) {
	for _, warning := range a.warnings {
		lines = append(lines, "Warning: "+warning)
	}
	if a.code >= http.StatusBadRequest {
		message, _ := a.body["message"].(string)
		return masked(append(lines, strings.Split(message, "\n")...))
	}
	if sent != nil {
		lines = append(lines, slices.DeleteFunc(edits(sent, a.body), func(line string) bool { return slices.Contains(s.usual, line) })...)
	}
	if len(lines) == 0 {
		return []string{"ok"}
	}
	return lines
}

func (s *session) location() string {
	return s.collection(s.given) + "/" + (&unstructured.Unstructured{Object: s.given}).GetName()
}

func (s *session) collection(manifest map[string]any) string {
	obj := unstructured.Unstructured{Object: manifest}
	root := path.Join("/apis", obj.GetAPIVersion())
	if obj.GetAPIVersion() == "v1" {
		root = "/api/v1"
	}
	resource, _ := meta.UnsafeGuessKindToResource(obj.GroupVersionKind())
	served, _ := s.send(http.MethodGet, root, nil).body["resources"].([]any)
	if slices.ContainsFunc(served, func(r any) bool {
		return r.(map[string]any)["name"] == resource.Resource && r.(map[string]any)["namespaced"] == true
	}) {
		root += "/namespaces/" + namespaceOf(&obj)
	}
	return root + "/" + resource.Resource
}

func namespaceOf(obj *unstructured.Unstructured) string {
	if obj.GetNamespace() == "" {
		return "default"
	}
	return obj.GetNamespace()
}

func (s *session) send(method, path string, body map[string]any) (a answer) {
	var data []byte
	if body != nil {
		data, _ = json.Marshal(body)
	}
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.host+path, bytes.NewReader(data))
	must(s.t, err)
	request.Header.Set("Content-Type", "application/json")
	if s.user != "" && method != http.MethodGet {
		request.Header.Set("Impersonate-User", s.user)
	}
	response, err := s.client.Do(request)
	must(s.t, err)
	must(s.t, json.NewDecoder(response.Body).Decode(&a.body))
	must(s.t, response.Body.Close())
	warnings, _ := net.ParseWarningHeaders(response.Header["Warning"])
	for _, warning := range warnings {
		a.warnings = append(a.warnings, warning.Text)
	}
	a.code = response.StatusCode
	return a
}
