package shell

import (
	"cmp"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// variable is a text or an array. Its elements are never changed in place, since subshells share them.
type variable struct {
	set      bool
	value    string
	elements []element
	// attributes holds declare's letters, such as a for an array and x for an exported variable.
	attributes string
	// unknown is what the value rests on.
	unknown proc.Unknown
}

type element struct{ key, value string }

func text(value string) variable { return variable{set: true, value: value} }

func list(values []string) variable {
	array := variable{set: true, attributes: "a"}
	for i, value := range values {
		array.elements = append(array.elements, element{key: strconv.Itoa(i), value: value})
	}
	return array
}

func (v variable) is(letters string) bool { return strings.ContainsAny(v.attributes, letters) }

// with adds attributes. A text that becomes an array is its first element.
func (v variable) with(letters string) variable {
	if strings.ContainsAny(letters, "aA") {
		v.elements = v.all()
	}
	all := v.attributes + letters
	v.attributes = ""
	for _, letter := range "aAinrxlu" {
		if strings.ContainsRune(all, letter) {
			v.attributes += string(letter)
		}
	}
	return v
}

func (v variable) all() []element {
	if v.is("aA") || !v.set {
		return v.elements
	}
	return []element{{key: "0", value: v.value}}
}

func (v variable) keys() (keys []string) {
	for _, each := range v.all() {
		keys = append(keys, each.key)
	}
	return keys
}

func (v variable) values() (values []string) {
	for _, each := range v.all() {
		values = append(values, each.value)
	}
	return values
}

// rank orders an array: by index, or if it is associative by the buckets of bash's hash table.
func (v variable) rank(key string) int {
	if !v.is("A") {
		index, _ := strconv.Atoi(key)
		return index
	}
	const buckets = 1024
	hash := fnv.New32()
	_, _ = hash.Write([]byte(key))
	return int(hash.Sum32() % buckets)
}

// find returns where a key is, or where it would go.
func (v variable) find(key string) (position int, found bool) {
	rank := v.rank(key)
	position, _ = slices.BinarySearchFunc(v.elements, rank, func(each element, rank int) int {
		return cmp.Compare(v.rank(each.key), rank)
	})
	for i := position; i < len(v.elements) && v.rank(v.elements[i].key) == rank; i++ {
		if v.elements[i].key == key {
			return i, true
		}
	}
	return position, false
}

func (v variable) at(key string) (string, bool) {
	if !v.is("aA") {
		return v.value, v.set && key == "0"
	}
	if position, found := v.find(key); found {
		return v.elements[position].value, true
	}
	return "", false
}

// end is the index after an array's last.
func (v variable) end() int {
	if all := v.all(); len(all) > 0 {
		return v.rank(all[len(all)-1].key) + 1
	}
	return 0
}

// put changes an element of an array whose elements are the caller's own.
func (v *variable) put(key, value string) {
	if position, found := v.find(key); found {
		v.elements[position].value = value
	} else {
		v.elements = slices.Insert(v.elements, position, element{key: key, value: value})
	}
}
