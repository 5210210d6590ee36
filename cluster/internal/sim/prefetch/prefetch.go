// Package prefetch brings memory into the processor's cache ahead of its use. It changes nothing but speed.
//
// A large cluster does not fit in the cache, so a controller spends most of its time waiting for memory, one field after
// another. Reads that do not depend on each other wait together: a whole pod at once costs about as much as two of its
// fields in turn. So a caller with a batch of work follows one pointer of every item before it follows the next.
package prefetch

import (
	"runtime"
	"unsafe"
)

const cacheLine = 64

// Structs reads what the pointers point to, but nothing beyond. Any of them may be nil.
func Structs[T any](pointers ...*T) {
	for _, p := range pointers {
		if p != nil {
			read(unsafe.Pointer(p), unsafe.Sizeof(*p))
		}
	}
}

// Slice reads the items of a slice.
func Slice[T any](items []T) {
	var item T
	read(unsafe.Pointer(unsafe.SliceData(items)), uintptr(len(items))*unsafe.Sizeof(item))
}

// String reads the bytes of a string.
func String(text string) { read(unsafe.Pointer(unsafe.StringData(text)), uintptr(len(text))) }

// read takes a byte of each cache line.
func read(start unsafe.Pointer, size uintptr) {
	if size == 0 {
		return
	}
	sum := *(*byte)(unsafe.Add(start, size-1))
	for offset := uintptr(0); offset < size; offset += cacheLine {
		sum += *(*byte)(unsafe.Add(start, offset))
	}
	runtime.KeepAlive(sum) // or the compiler would drop the reads
}
