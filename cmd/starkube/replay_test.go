package main

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// TestTheSameSeedGivesTheSameBytes repeats what libraries would print in the order of a map, or with the host's clock or
// entropy. TestTranscripts does the same for every transcript.
func TestTheSameSeedGivesTheSameBytes(t *testing.T) {
	script, err := os.ReadFile("testdata/disorder.sh")
	if err != nil {
		t.Fatal(err)
	}
	first := shellOutput(t, string(script))
	if !strings.HasSuffix(first, "the end\n") {
		t.Fatal(first)
	}
	for range 5 {
		if diff := cmp.Diff(first, shellOutput(t, string(script))); diff != "" {
			t.Fatal(diff)
		}
	}
}
