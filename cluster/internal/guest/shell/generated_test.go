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
	damaged = flag.Int("damaged", 300, "run so many damaged lines in each simulated shell")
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

// TestDamagedLines cuts pieces out of lines and joins the rest. Whatever comes of that, a shell ends with a status, and
// does the same again.
func TestDamagedLines(t *testing.T) {
	rules := readGrammar(t)
	random := rand.New(rand.NewPCG(*seed, 0))
	for range *damaged {
		first, second := rules.generate("«line»", random), rules.generate("«line»", random)
		line := strings.ToValidUTF8(first[:random.IntN(len(first)+1)]+second[random.IntN(len(second)+1):], "")
		for _, d := range dialects {
			func() {
				defer func() {
					if cause := recover(); cause != nil {
						t.Errorf("%s: %s\npanic: %v", d.name, line, cause)
					}
				}()
				if once, again := d.simulate(line), d.simulate(line); once != again {
					t.Errorf("%s: %s\ngave %s\nthen %s", d.name, line, once, again)
				}
			}()
		}
	}
}
