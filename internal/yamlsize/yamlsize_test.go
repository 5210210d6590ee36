package yamlsize_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/starkube/starkube/internal/yamlsize"
)

func TestCheck(t *testing.T) {
	long := "a: &a " + strings.Repeat("x", 100_000) + "\nb: ["
	for name, test := range map[string]struct{ text, want string }{
		"ordinary aliases":         {"a: &a {x: 1}\nb: {<<: *a}\n---\nc: &a 1\nd: *a\n", ""},
		"a syntax error":           {"a: &a [*b", ""},
		"brackets in a string":     {"a: '" + strings.Repeat("[", 5000) + "'", ""},
		"many documents":           {strings.Repeat("---\na: [1, 2]\n", 300_000), ""},
		"an alias in its anchor":   {"a: &a [*a]", "such as *a"},
		"a long text many times":   {long + strings.Repeat("*a,", 1000) + "]", "64 MiB"},
		"aliases across documents": {strings.Repeat(long+strings.Repeat("*a,", 400)+"]\n---\n", 2), "64 MiB"},
		"deep brackets":            {strings.Repeat("[", 2000) + strings.Repeat("]", 2000), "1000 levels"},
		"deep dashes":              {strings.Repeat("- ", 2000) + "a", "1000 levels"},
		"a huge list":              {"[" + strings.Repeat("1,", 1_000_000) + "]", "lines, commas and brackets"},
	} {
		if err := yamlsize.Check([]byte(test.text)); (err == nil) != (test.want == "") || !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}
