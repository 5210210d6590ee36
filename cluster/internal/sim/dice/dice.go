// Package dice derives everything that a real cluster leaves to chance from one seed.
//
// There is no single stream of random numbers. Each value depends on the seed and on a label that says what it is
// for, so adding an unrelated object to a script changes no other object's name.
package dice

import (
	"encoding/binary"
	"encoding/hex"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/types"
)

// Dice is the source of chance. Its fields are its whole state.
type Dice struct {
	Seed int64
	// Rolls counts the values drawn under each label.
	Rolls map[string]uint64
}

// New returns dice that have not been rolled.
func New(seed int64) *Dice { return &Dice{Seed: seed, Rolls: map[string]uint64{}} }

// Clone returns dice that will roll as these would.
func (d *Dice) Clone() *Dice {
	clone := New(d.Seed)
	maps.Copy(clone.Rolls, d.Rolls)
	return clone
}

// Fixed returns the same value whenever it is given the same label.
func (d *Dice) Fixed(label ...string) Value {
	hash := fnv.New64a()
	for _, part := range label {
		_, _ = hash.Write([]byte(part))
		_, _ = hash.Write([]byte{0})
	}
	return Value(hash.Sum64() ^ uint64(Value(d.Seed).Next())).Next()
}

// Roll returns the next value of the label's own sequence.
func (d *Dice) Roll(label ...string) Value {
	name := strings.Join(label, "/")
	d.Rolls[name]++
	return (d.Fixed(name) + Value(d.Rolls[name])).Next()
}

// Value is a random number, which can be spelled in several ways.
type Value uint64

// Next derives another value, with the SplitMix64 function.
func (v Value) Next() Value {
	v += 0x9e3779b97f4a7c15
	v = (v ^ v>>30) * 0xbf58476d1ce4e5b9
	v = (v ^ v>>27) * 0x94d049bb133111eb
	return v ^ v>>31
}

// Below is a number in [0, n).
func (v Value) Below(n int) int { return int(uint64(v) % uint64(n)) }

// Suffix is the five characters that follow a generateName. The alphabet has no vowels, so it spells no words.
func (v Value) Suffix() string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	var suffix [5]byte
	for i := range suffix {
		suffix[i] = alphabet[v.Below(len(alphabet))]
		v /= Value(len(alphabet))
	}
	return string(suffix[:])
}

// UID is a version 4 UUID.
func (v Value) UID() types.UID {
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:], uint64(v.Next())&^0xf000|0x4000)
	binary.BigEndian.PutUint64(id[8:], uint64(v.Next().Next())&(1<<62-1)|1<<63)
	return types.UID(id.String())
}

// Digest is 64 hexadecimal digits, like a container's or an image's ID.
func (v Value) Digest() string {
	var digest [32]byte
	for part := range slices.Chunk(digest[:], 8) {
		v = v.Next()
		binary.BigEndian.PutUint64(part, uint64(v))
	}
	var digits [64]byte
	hex.Encode(digits[:], digest[:])
	return string(digits[:])
}
