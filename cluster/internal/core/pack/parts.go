package pack

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
)

// parts is a sequence of parts, which is also the form in which they are written.
type parts struct {
	data []byte
	// starts holds where each part begins in data. The first stands for nil.
	starts []int
}

func (p *parts) last() Value { return Value(len(p.starts) - 1) }

func (p *parts) get(value Value) []byte {
	rest := p.data[p.starts[value]:]
	length, size := binary.Uvarint(rest)
	return rest[size : size+int(length)]
}

func (p *parts) append(part []byte) Value {
	p.starts = append(withRoom(p.starts, 1), len(p.data))
	p.data = binary.AppendUvarint(withRoom(p.data, binary.MaxVarintLen64+len(part)), uint64(len(part)))
	p.data = append(p.data, part...)
	return p.last()
}

// withRoom doubles a slice that is full. append would add a quarter, and so leave four times the garbage.
func withRoom[T any](list []T, more int) []T {
	if len(list)+more <= cap(list) {
		return list
	}
	return append(make([]T, 0, 2*len(list)+more), list...)
}

// partSet finds parts by their content. It is a hash table with linear probing: a map would hold a copy of each part,
// and hash them all again as it grows, which doubles the cost of a save.
type partSet struct {
	parts
	seed maphash.Seed
	// slots has a length that is a power of two, and is at most half full.
	slots []slot
	used  int
}

type slot struct{ hash, value uint32 }

func newPartSet() partSet {
	return partSet{parts: parts{starts: []int{0}}, seed: maphash.MakeSeed(), slots: make([]slot, 1<<13)}
}

// add returns the number of the part, and appends it if it is new.
func (s *partSet) add(part []byte) Value {
	hash := uint32(maphash.Bytes(s.seed, part))
	mask := uint32(len(s.slots) - 1)
	i := hash & mask
	for ; s.slots[i].value != 0; i = (i + 1) & mask {
		if found := s.slots[i]; found.hash == hash && bytes.Equal(s.get(Value(found.value)), part) {
			return Value(found.value)
		}
	}
	value := s.append(part)
	s.slots[i] = slot{hash: hash, value: uint32(value)}
	s.used++
	if 2*s.used > len(s.slots) {
		s.resize(2 * len(s.slots))
	}
	return value
}

// resize takes a power of two, and never shrinks the table.
func (s *partSet) resize(slots int) {
	old := s.slots
	if slots <= len(old) {
		return
	}
	s.slots = make([]slot, slots)
	clear(s.slots) // a fresh page that is read before it is written costs two faults
	mask := uint32(len(s.slots) - 1)
	for _, moved := range old {
		if moved.value == 0 {
			continue
		}
		i := moved.hash & mask
		for s.slots[i].value != 0 {
			i = (i + 1) & mask
		}
		s.slots[i] = moved
	}
}
