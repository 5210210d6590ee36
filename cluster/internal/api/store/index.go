package store

import (
	"cmp"
	"maps"
	"slices"
	"sort"
)

// Index finds the objects of a table that have some value.
type Index struct {
	values  func(Object) []string
	buckets map[string]*bucket
	hasLazy bool
}

// bucket sorts its members only when they are read, and then keeps them sorted through a few changes. Order never
// depends on history, so a loaded cluster behaves as the saved one would have.
type bucket struct {
	index   *Index
	value   string
	members []member
	sorted  []*entry
	// unread counts the changes since sorted was last read.
	unread int
}

// A member of a bucket and a place of an entry give each other's positions, so that neither list is searched.
type (
	member struct {
		entry *entry
		place int
	}
	place struct {
		bucket *bucket
		member int
	}
)

// usualPlaces is how many buckets a pod is in: those of its namespace, its owner, its node and a label.
const usualPlaces = 4

// maxUnread is how many changes are worth making to a sorted list that nobody reads.
const maxUnread = 64

// keepSorted follows the coming or going of a member.
func (b *bucket) keepSorted(e *entry, isMember bool) {
	b.unread++
	if b.sorted == nil || b.unread > maxUnread {
		b.sorted = nil
		return
	}
	i, found := slices.BinarySearchFunc(b.sorted, e, compareEntries)
	switch {
	case isMember && !found:
		b.sorted = slices.Insert(b.sorted, i, e)
	case !isMember && found:
		b.sorted = slices.Delete(b.sorted, i, i+1)
	}
}

func compareEntries(a, b *entry) int { return CompareKeys(a.key, b.key) }

func newIndex(values func(Object) []string) *Index {
	return &Index{values: values, buckets: map[string]*bucket{}}
}

// Lookup returns the objects that have the value, ordered by namespace and name.
func (x *Index) Lookup(value string) []Object {
	entries := x.buckets[value].after(Key{})
	if len(entries) == 0 {
		return nil
	}
	objects := make([]Object, len(entries))
	for i, e := range entries {
		objects[i] = e.Object()
	}
	return objects
}

// First returns the first object that Lookup would, or nil.
func (x *Index) First(value string) Object {
	if entries := x.buckets[value].after(Key{}); len(entries) > 0 {
		return entries[0].Object()
	}
	return nil
}

// Any reports whether an object that has the value passes a test. The objects are tried in no fixed order.
func (x *Index) Any(value string, test func(Object) bool) bool {
	if b := x.buckets[value]; b != nil {
		for _, m := range b.members {
			if test(m.entry.Object()) {
				return true
			}
		}
	}
	return false
}

// Values lists the values that some object has, in order.
func (x *Index) Values() []string { return slices.Sorted(maps.Keys(x.buckets)) }

// after returns the members that follow a key, in order. The zero key comes before all.
func (b *bucket) after(key Key) []*entry {
	if b == nil {
		return nil
	}
	if b.sorted == nil {
		b.sorted = make([]*entry, len(b.members))
		for i, m := range b.members {
			b.sorted[i] = m.entry
		}
		slices.SortFunc(b.sorted, compareEntries)
	}
	b.unread = 0
	if key == (Key{}) {
		return b.sorted
	}
	return b.sorted[sort.Search(len(b.sorted), func(i int) bool { return CompareKeys(b.sorted[i].key, key) > 0 }):]
}

// Len is the number of values that some object has.
func (x *Index) Len() int { return len(x.buckets) }

// Count is the length of what Lookup would return.
func (x *Index) Count(value string) int {
	if b := x.buckets[value]; b != nil {
		return len(b.members)
	}
	return 0
}

// CompareKeys orders keys as a real server lists them: by the bytes of "namespace/name".
func CompareKeys(a, b Key) int {
	if a.Namespace == b.Namespace {
		return cmp.Compare(a.Name, b.Name)
	}
	return compareNamespaces(a.Namespace, b.Namespace)
}

func compareNamespaces(a, b string) int { return cmp.Compare(a+"/", b+"/") }

// update puts an entry in the buckets of its object's values, and in no others.
func (x *Index) update(e *entry) {
	var values []string
	if e.object != nil || x.hasLazy && e.build != nil {
		values = x.values(e.Object())
	}
	if len(values)+len(x.buckets) == 0 { // most indexes are for features that are not in use
		return
	}
	if !slices.IsSorted(values) {
		values = slices.Sorted(slices.Values(values))
	}
	isPlaced := make([]bool, len(values))
	for i := len(e.places) - 1; i >= 0; i-- {
		b := e.places[i].bucket
		if b.index != x {
			continue
		}
		if j, found := slices.BinarySearch(values, b.value); found {
			isPlaced[j] = true
		} else {
			e.leave(i)
		}
	}
	for i, value := range values {
		if isRepeat := i > 0 && value == values[i-1]; !isPlaced[i] && !isRepeat {
			x.add(value, e)
		}
	}
}

// add puts an entry in a bucket that does not have it.
func (x *Index) add(value string, e *entry) {
	b := x.buckets[value]
	if b == nil {
		b = &bucket{index: x, value: value}
		x.buckets[value] = b
	}
	e.places = append(e.places, place{bucket: b, member: len(b.members)})
	b.members = append(b.members, member{entry: e, place: len(e.places) - 1})
	b.keepSorted(e, true)
}

// leave takes an entry out of the bucket of e.places[i]. In both lists, the last item fills the gap.
func (e *entry) leave(i int) {
	b, gap := e.places[i].bucket, e.places[i].member
	lastMember, lastPlace := len(b.members)-1, len(e.places)-1
	moved := b.members[lastMember]
	b.members[gap] = moved
	moved.entry.places[moved.place].member = gap
	if other := e.places[lastPlace]; i < lastPlace {
		e.places[i] = other
		other.bucket.members[other.member].place = i
	}
	b.members = slices.Delete(b.members, lastMember, lastMember+1)
	e.places = slices.Delete(e.places, lastPlace, lastPlace+1)
	b.keepSorted(e, false)
	if lastMember == 0 {
		delete(b.index.buckets, b.value)
	}
}
