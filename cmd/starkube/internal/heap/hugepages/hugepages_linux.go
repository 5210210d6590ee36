package hugepages

import (
	"runtime"
	"syscall"
)

// ballast is never touched. It puts off the next collection until package heap has set the pace.
var ballast []byte

// The runtime maps the room only when it is needed, so it is allocated, left untouched, and freed.
func init() {
	_ = syscall.Madvise(make([]byte, Room), syscall.MADV_HUGEPAGE) // it is only advice
	ballast = make([]byte, 8<<20) // before the room, it would start a collection of its own
	runtime.GC()
	runtime.KeepAlive(ballast)
}
