package hugepages

import (
	"runtime"
	"syscall"
)

// ballast is never touched. It puts off the next collection until package heap has set the pace.
var ballast = make([]byte, 8<<20)

// The runtime maps the room only when it is needed, so it is allocated, left untouched, and freed.
func init() {
	_ = syscall.Madvise(make([]byte, Room), syscall.MADV_HUGEPAGE) // it is only advice
	runtime.GC()
	runtime.KeepAlive(ballast)
}
