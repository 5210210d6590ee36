// Package hugepages asks Linux to back the room in which the heap will first grow with huge pages, which many
// distributions give only on request. A short run would otherwise spend a fifth of its time on faults for each 4 KiB.
//
// It imports next to nothing, so that it is initialised before any library allocates.
package hugepages

// Room is how much of the heap gets them.
const Room = 128 << 20
