package builtins_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/starkube/starkube/interp"
)

const greeting = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: greeting\ndata:\n  text: |\n    안녕 こんにちは\n"

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const script = "apply(\"m.yaml\")\nassert.eq(get(\"cm/greeting\").data.text, \"\"\"안녕 こんにちは\n\"\"\")\n"
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	for name, save := range map[string]func(string) string{
		"CRLF":     crlf,
		"CR":       func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"BOM":      func(text string) string { return "\ufeff" + text },
		"UTF-16LE": func(text string) string { return utf16(unicode.LittleEndian, crlf(text)) },
		"UTF-16BE": func(text string) string { return utf16(unicode.BigEndian, text) },
	} {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "m.yaml"), save("apiVersion: v1\nkind: Namespace\nmetadata: {name: first}\n---\n"+greeting))
		if err := newSession(t).Exec(t.Context(), filepath.Join(dir, "s.star"), save(script)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOtherEncodingsAreRefusedByLine(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "m.yaml"), "kind: ConfigMap\n# caf\xe9\n")
	for source, want := range map[string]string{`apply("m.yaml")`: "m.yaml:2: the text is not UTF-8", "\n\n# caf\xe9\n": "s.star:3: the text is not UTF-8"} {
		if err := newSession(t).Exec(t.Context(), filepath.Join(dir, "s.star"), source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOnlyHostAccessReachesBeyondTheScript(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, greeting) }))
	defer server.Close()
	inside, outside := t.TempDir(), t.TempDir()
	write(t, filepath.Join(outside, "m.yaml"), greeting)
	write(t, filepath.Join(outside, "lib.star"), "x = 1")
	write(t, filepath.Join(inside, "kustomization.yaml"), "resources: ["+server.URL+"/m.yaml]")
	if err := os.Symlink(outside, filepath.Join(inside, "link")); err != nil {
		t.Fatal(err)
	}
	for _, source := range []string{
		fmt.Sprintf("apply(%q)", filepath.Join(outside, "m.yaml")),
		fmt.Sprintf("apply(%q)", "../"+filepath.Base(outside)),
		fmt.Sprintf("apply(%q)", server.URL),
		fmt.Sprintf("load(%q, 'x')", filepath.Join(outside, "lib.star")),
		`apply("link/m.yaml")`,
		`apply(".")`,
	} {
		script := filepath.Join(inside, "s.star")
		if err := newSession(t).Exec(t.Context(), script, source); err == nil || !strings.Contains(err.Error(), "--allow-host") {
			t.Errorf("%s: got %v, want a refusal", source, err)
		}
		if err := newSession(t, interp.WithHostAccess()).Exec(t.Context(), script, source); err != nil {
			t.Errorf("%s with host access: %v", source, err)
		}
	}
}
