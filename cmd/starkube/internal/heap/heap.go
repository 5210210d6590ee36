// Package heap paces the garbage collector for the command, unless GOGC is set. Go's default would collect several
// times while packages initialise, which doubles the cost of a short run.
//
// It imports little, so that it is initialised before the packages that allocate most.
package heap

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/starkube/starkube/cmd/starkube/internal/heap/hugepages"
)

const (
	// headroom is how far a small heap may grow between collections. A large one may double, as by default.
	headroom     = hugepages.Room
	leastPercent = 100
	// smallest is the heap that the runtime reckons with before its first collection.
	smallest = 4 << 20
)

func init() {
	runtime.MemProfileRate = 0 // libraries link the profiler, which nothing in the command can read
	if os.Getenv("GOGC") == "" {
		pace()
	}
}

// pace calls itself again after the next collection.
func pace() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(100*headroom/max(live[0].Value.Uint64(), smallest), leastPercent)))
	runtime.AddCleanup(new(*int), func(struct{}) { pace() }, struct{}{})
}

// Relax lets the heap grow twice as far before the next collection, until undo is called.
func Relax() (undo func()) {
	percent := debug.SetGCPercent(math.MaxInt16) // the only way to read it; -1 would wait for a collection to end
	debug.SetGCPercent(2 * percent)
	return func() { debug.SetGCPercent(percent) }
}
