package value

import (
	"fmt"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// maxCompared ends the comparison of values that share their parts many times over.
const maxCompared = 10 * maxValues

// Equal is Starlark's ==, except that a snapshot equals the dict with the same content, a List equals the list with
// the same items, and values may be nested as deeply as a manifest is.
func Equal(x, y starlark.Value) (bool, error) {
	budget := maxCompared
	return equal(x, y, maxDepth, &budget)
}

func equal(x, y starlark.Value, depth int, budget *int) (bool, error) {
	if depth == 0 {
		return false, errTooDeep
	}
	if *budget--; *budget < 0 {
		return false, fmt.Errorf("the values have more than %d parts to compare", maxCompared)
	}
	x, y = ordinary(x), ordinary(y)
	if x.Type() != y.Type() {
		return starlark.EqualDepth(x, y, depth)
	}
	switch x := x.(type) {
	case *starlark.Dict:
		return equalDicts(x, y.(*starlark.Dict), depth, budget)
	case *starlark.List, starlark.Tuple:
		return equalItems(x.(starlark.Indexable), y.(starlark.Indexable), depth, budget)
	}
	return starlark.EqualDepth(x, y, depth)
}

func equalDicts(x, y *starlark.Dict, depth int, budget *int) (bool, error) {
	if x == y || x.Len() != y.Len() {
		return x == y, nil
	}
	for key, mine := range x.Entries() {
		theirs, found, _ := y.Get(key)
		if !found {
			return false, nil
		}
		if same, err := equal(mine, theirs, depth-1, budget); !same {
			return false, err
		}
	}
	return true, nil
}

func equalItems(x, y starlark.Indexable, depth int, budget *int) (bool, error) {
	if x.Len() != y.Len() {
		return false, nil
	}
	for i := range x.Len() {
		if same, err := equal(x.Index(i), y.Index(i), depth-1, budget); !same {
			return false, err
		}
	}
	return true, nil
}

func compare(op syntax.Token, x, y starlark.Value) (bool, error) {
	if op != syntax.EQL && op != syntax.NEQ {
		return false, fmt.Errorf("%s %s %s not implemented", x.Type(), op, y.Type())
	}
	same, err := Equal(x, y)
	return same == (op == syntax.EQL), err
}

// Contains is Starlark's in, with items compared by Equal.
func Contains(container, item starlark.Value) (bool, error) {
	switch container.(type) {
	case *starlark.List, starlark.Tuple, *List:
		for candidate := range starlark.Elements(container.(starlark.Iterable)) {
			if same, err := Equal(candidate, item); same || err != nil {
				return same, err
			}
		}
		return false, nil
	}
	found, err := starlark.Binary(syntax.IN, item, container)
	return found == starlark.True, err
}
