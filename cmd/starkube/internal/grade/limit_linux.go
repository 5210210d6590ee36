//go:build !race

package grade

import "syscall"

// limitProcess has the kernel refuse one huge allocation, which could fill the machine between two looks at the heap,
// and a file that is larger than memory may be.
func limitProcess(memory uint64) error {
	const runtimeReserve = 512 << 20
	for resource, most := range map[int]uint64{syscall.RLIMIT_DATA: 2*memory + runtimeReserve, syscall.RLIMIT_FSIZE: memory} {
		var limit syscall.Rlimit
		if err := syscall.Getrlimit(resource, &limit); err != nil {
			return err
		}
		limit.Cur = min(limit.Cur, most)
		if err := syscall.Setrlimit(resource, &limit); err != nil {
			return err
		}
	}
	return nil
}
