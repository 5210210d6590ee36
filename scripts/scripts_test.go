package scripts_test

import (
	"io"
	"io/fs"
	"iter"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/starkube/starkube/builtins/helm"
	"github.com/starkube/starkube/builtins/kustomize"
	"github.com/starkube/starkube/builtins/shell"
	"github.com/starkube/starkube/builtins/stern"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/interp"
	"github.com/starkube/starkube/scripts"
)

const seeds = 50

func labs(t testing.TB) iter.Seq2[string, string] {
	files, _ := fs.Glob(scripts.Labs, "*.star")
	return func(yield func(name, source string) bool) {
		for _, file := range files {
			source, err := scripts.Labs.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			if !yield(strings.TrimSuffix(file, ".star"), string(source)) {
				return
			}
		}
	}
}

func play(t testing.TB, name, source string, seed int64, out io.Writer) {
	t.Helper()
	tools := interp.WithTools(shell.Tool(helm.Command(), kustomize.Command(), stern.Command()))
	session, err := interp.New(tools, interp.WithClusterOptions(cluster.WithSeed(seed)), interp.WithStdout(out), interp.WithStderr(out))
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	if err := session.Exec(t.Context(), name+".star", source); err != nil {
		t.Fatalf("starkube run --seed %d %s\n%v", seed, name, err)
	}
}

func TestLabsPassUnderManySeeds(t *testing.T) {
	for name, source := range labs(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range int64(seeds) {
				play(t, name, source, seed, io.Discard)
			}
		})
	}
}

func TestTheSeedAloneDecidesTheOutput(t *testing.T) {
	for name, source := range labs(t) {
		var first, second, other strings.Builder
		play(t, name, source, 1, &first)
		play(t, name, source, 1, &second)
		if diff := cmp.Diff(first.String(), second.String()); diff != "" {
			t.Errorf("%s differs between two runs:\n%s", name, diff)
		}
		if play(t, name, source, 2, &other); name == "replicaset" && other.String() == first.String() {
			t.Errorf("%s names its pods alike under two seeds", name)
		}
	}
}

// BenchmarkLab includes the creation of the cluster.
func BenchmarkLab(b *testing.B) {
	for name, source := range labs(b) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				play(b, name, source, 1, io.Discard)
			}
		})
	}
}
