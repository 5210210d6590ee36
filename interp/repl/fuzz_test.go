package repl

import (
	"io"
	"strings"
	"testing"

	"github.com/starkube/starkube/internal/private"
	"github.com/starkube/starkube/interp/internal/engine"
)

// FuzzInput requires that grouping lines into inputs loses no text and cuts no Starlark statement in two, and that
// completion copes with any text. Nothing is evaluated.
func FuzzInput(f *testing.F) {
	for _, text := range []string{
		"def f(a,\n  b):\n  # c\n\n  return '''x\ny'''\nif f: pass\nelse:\n  x = [1,\n2] + \\\n  [3]\n",
		"  kubectl get pods\n$ cat <<EOF\n(\nEOF\nk = 1\n!ls\nhelm (\n)",
		`get("pods", namespace="kube-system")[0].metadata.`, `scale('de`, "x = r'\\'' # '\n",
	} {
		f.Add(text)
	}
	r := &repl{engine: private.Of(newSession(f, io.Discard))}
	bare := strings.NewReplacer(" ", "", "$", "", "!", "", "\ufeff", "")
	visible := func(text string) string { return bare.Replace(strings.Join(strings.Fields(text), "")) }
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(strings.ToValidUTF8(text, "?"), "\r", "")
		if word, _ := r.complete(t.Context(), text); !strings.HasSuffix(text, word) {
			t.Errorf("completion would replace %q, which is not the end of the text", word)
		}
		var whole strings.Builder
		in, isProgram := &inputs{lines: newPipe(t.Context(), strings.NewReader(text)), repl: r}, engine.IsStarlark(text)
		for next, err := in.next(t.Context()); err == nil; next, err = in.next(t.Context()) {
			whole.WriteString(next.source)
			if isProgram = isProgram && !next.shell; isProgram && !engine.IsStarlark(next.source) {
				t.Errorf("the input %q is only part of a statement", next.source)
			}
		}
		if visible(whole.String()) != visible(text) {
			t.Errorf("the inputs add up to %q", whole.String())
		}
	})
}
