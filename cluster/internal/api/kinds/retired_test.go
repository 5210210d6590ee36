package kinds

import (
	"math/rand"
	"testing"

	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	"k8s.io/client-go/kubernetes/scheme"
)

// TestRetiredVersionsSurviveStorage wants whatever is read in a beta version to read the same after it is written back.
func TestRetiredVersionsSurviveStorage(t *testing.T) {
	filler := fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(1), scheme.Codecs).NumElements(1, 2)
	for _, kind := range Retired() {
		for range 20 {
			sent := kind.New()
			filler.Fill(sent)
			first := kind.Conversion.FromStored(kind.Conversion.ToStored(sent))
			second := kind.Conversion.FromStored(kind.Conversion.ToStored(first))
			if first.GetName() != sent.GetName() || !same(first, second) {
				t.Fatalf("%v changed from\n%v\nto\n%v", kind.GroupVersionKind, first, second)
			}
		}
	}
}
