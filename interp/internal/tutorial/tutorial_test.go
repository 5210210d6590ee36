package tutorial

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatVariesIsMaskedAndNothingElse(t *testing.T) {
	for _, c := range []struct {
		shown, printed string
		same           bool
	}{
		{"web-7d4b9c5f6-x2k9q  1/1  Running  0  3m", "web-bf6c44948-4c2rx   1/1   Running   0   2s", true},
		{"web-7d4b9c5f6-x2k9q  1/1  Running  0  3m", "api-bf6c44948-4c2rx   1/1   Running   0   2s", false},
		{"web  0/1  Error  2 (9s ago)  1m", "web  0/1  Error  2 (14s ago)  65s", true},
		{"web  0/1  Error  2 (9s ago)  1m", "web  0/1  Error  3 (14s ago)  65s", false},
		{"a-bbbbb  Pending\na-ccccc  Running", "a-ddddd  Running\na-fffff  Pending", true},
		{"a  Pending\nb  Running", "b  Running\na  Pending", false},
		{"web  10.96.0.7  80:31000/TCP", "web  10.96.3.12  80:30080/TCP", true},
		{"web  10.96.0.7  80:31000/TCP", "web  10.96.3.12  81:31000/TCP", false},
		{"  cpu:  100m", "  cpu:  200m", false},
		{"100m", "200m", false},
		{"NAME  CPU\nweb   100m", "NAME  CPU\nweb   200m", false},
		{"...\nweb   100m", "NAME  AGE\nweb   20m", true},
		{"lab-worker", "lab-worker2", false},
		{"Start Time:  Thu, 01 Jan 2026 00:00:01 +0000", "Start Time:  Tue, 03 Mar 2020 10:00:01 +0900", true},
		{"a:\n  b: 1", "a:\nb: 1", false},
		{"a\n...\nc", "a\nc", true},
		{"a\n...\nc", "a\nc\nb\nc", true},
		{"a\n...\nc", "a\nc\nb", false},
		{"a ... c ...", "a b c d", true},
		{"a ... c", "a b d", false},
		{"a", "a\nb", false},
	} {
		var shown []maskedLine
		for text := range strings.SplitSeq(c.shown, "\n") {
			shown = append(shown, maskLine(text))
		}
		printed := maskOutput(c.printed)
		if got := matchOutput(shown, printed, names{}); got != c.same {
			t.Errorf("the page shows\n%s\nand the command prints\n%s\ngot a match: %v", c.shown, c.printed, got)
		}
		rewritten := compare(shown, printed, func(int) bool { return false }, names{}).rewritten
		if !matchOutput(maskOutput(strings.Join(rewritten, "\n")), printed, names{}) {
			t.Errorf("the rewritten output %q does not match %q", rewritten, c.printed)
		}
	}
}

func TestOnlyCommandsThatLookAreRepeated(t *testing.T) {
	for source, want := range map[string]pace{
		"kubectl -n shop get pods | grep web":         repeated,
		"curl -s localhost:8080":                      repeated,
		"curl -sX POST localhost:8080":                afterSettling,
		"kubectl get pod web -o yaml | k apply -f -":  afterSettling,
		"echo $(kubectl delete pod web)":              afterSettling,
		"kubectl get pods >>log":                      afterSettling,
		"kubectl exec web -- get":                     afterSettling,
		"kubectl get pods -w":                         atOnce,
		"kubectl -n shop rollout status deploy/web\n": atOnce,
	} {
		if got := (&command{source: source}).pace(); got != want {
			t.Errorf("%s: got the pace %d, want %d", source, got, want)
		}
	}
}

func TestARewriteKeepsTheMarkAndTheLineEnds(t *testing.T) {
	const before = "\ufeff> ```console\r\n> $ echo new\r\n> old\r\n> ```\r\n\nend"
	file := filepath.Join(t.TempDir(), "page.md")
	if err := os.WriteFile(file, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	page, err := Parse(file, []byte(before))
	if err != nil {
		t.Fatal(err)
	}
	b := page.blocks[0]
	change, err := page.rewrite(b, b.commands(func(string) bool { return false })[0], []string{"new"})
	if err == nil {
		err = page.save([]edit{change})
	}
	if got, _ := os.ReadFile(file); err != nil || string(got) != strings.Replace(before, "old", "new", 1) {
		t.Errorf("got %q, %v", got, err)
	}
	if err := page.save([]edit{change}); err == nil {
		t.Error("a page that had changed meanwhile was overwritten")
	}
}

func FuzzParse(f *testing.F) {
	f.Add("- `a.yaml`:\n  ```yaml\n  a: 1\n  ```\n\n```sh\nls \\\n a\n```\n```output\nb\n```\n```\n$ ls\n>>> a")
	f.Add("```sh\n```\n```console\nb")
	f.Add("a\n\n    $ ls\n    b\n\n>\t\t$ ls")
	f.Fuzz(func(t *testing.T, source string) {
		page, err := Parse("page.md", []byte(source))
		if err != nil {
			return
		}
		for _, b := range page.blocks {
			for _, c := range b.commands(func(source string) bool { return strings.HasSuffix(source, "\\\n") }) {
				c.pace()
				if change, err := page.rewrite(cmp.Or(b.output, b), c, nil); err == nil && (change.start > change.end || change.end > len(source)) {
					t.Errorf("the edit %v is not within the page", change)
				}
			}
		}
	})
}
