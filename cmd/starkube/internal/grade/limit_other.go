//go:build !linux || race

package grade

// limitProcess leaves the limit to the process's own watch: only Linux enforces one, and the race detector's shadow
// memory would count against it.
func limitProcess(uint64) error { return nil }
