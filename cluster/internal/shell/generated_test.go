package shell_test

import (
	"flag"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
)

var (
	compare = flag.Int("compare", 0, "compare so many generated lines with the host's busybox, dash and bash")
	seed    = flag.Uint64("seed", 1, "the seed of the generated lines")
)

var placeholder = regexp.MustCompile(`«[a-z]+»`)

// grammar holds the alternatives for each placeholder.
type grammar map[string][]string

func readGrammar(t *testing.T) grammar {
	text, err := os.ReadFile("testdata/grammar.txt")
	if err != nil {
		t.Fatal(err)
	}
	rules := grammar{}
	for line := range strings.SplitSeq(string(text), "\n") {
		if name, alternatives, isRule := strings.Cut(line, " → "); isRule {
			rules["«"+name+"»"] = append(rules["«"+name+"»"], strings.Split(alternatives, " ¦ ")...)
		}
	}
	return rules
}

func (g grammar) generate(name string, random *rand.Rand) string {
	alternative := g[name][random.IntN(len(g[name]))]
	return placeholder.ReplaceAllStringFunc(alternative, func(inner string) string { return g.generate(inner, random) })
}

// TestGeneratedLines compares output, errors and status with the real shells'.
func TestGeneratedLines(t *testing.T) {
	if *compare == 0 {
		t.Skip("needs -compare, and the real shells")
	}
	rules := readGrammar(t)
	for _, d := range dialects {
		random := rand.New(rand.NewPCG(*seed, 0))
		agreed := 0
		for range *compare {
			line := rules.generate("«line»", random)
			got, want := d.simulate(line), d.ask(t, line)
			if got == want {
				agreed++
				continue
			}
			t.Errorf("%s: %s\n got %s\nwant %s", d.name, line, got, want)
		}
		t.Logf("%s: %d of %d lines agree", d.name, agreed, *compare)
	}
}
