package hugepages

import (
	"runtime"
	"syscall"
)

// ballast is never touched. It puts off the next collection until package heap has set the pace.
var ballast []byte

// The runtime maps the room only when it is needed, so it is allocated, left untouched, and freed. Nothing may be freed
// before both it and the ballast are allocated: the runtime clears, and so touches, all of an object that reuses a page.
func init() {
	room := make([]byte, Room)
	ballast = make([]byte, 8<<20)
	_ = syscall.Madvise(room, syscall.MADV_HUGEPAGE) // it is only advice
	runtime.GC()
	runtime.KeepAlive(ballast)
}
