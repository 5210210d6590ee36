package openapi

import (
	"math/rand"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/profile"
)

// TestTypesAgreeWithClientGo fills every field of every kind, and compares which parts can be owned separately.
func TestTypesAgreeWithClientGo(t *testing.T) {
	reference := applyconfigurations.NewTypeConverter(scheme.Scheme)
	filler := fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(1), scheme.Codecs).NilChance(0).NumElements(1, 1).MaxDepth(30)
	for _, kind := range kinds.Builtin {
		ours, err := Types(slices.DeleteFunc(slices.Clone(kinds.Builtin), func(other *kinds.Kind) bool { return other.Stored() != kind.Stored() }), profile.Libraries())
		if err != nil {
			t.Fatal(kind.Kind, err)
		}
		if !scheme.Scheme.Recognizes(kind.GroupVersionKind) {
			continue
		}
		obj := kind.New()
		filler.Fill(obj)
		obj.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
		obj.SetManagedFields(nil)
		fieldsOf := func(value *typed.TypedValue, err error) *fieldpath.Set {
			if err != nil {
				t.Fatal(kind.Kind, err)
			}
			fields, _ := value.ToFieldSet()
			return fields
		}
		got, want := fieldsOf(ours.ObjectToTyped(obj)), fieldsOf(reference.ObjectToTyped(obj))
		if !got.Equals(want) {
			t.Errorf("%s has in excess\n%v\nand lacks\n%v", kind.Kind, got.Difference(want), want.Difference(got))
		}
	}
}
