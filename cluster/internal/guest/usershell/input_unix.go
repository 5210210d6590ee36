//go:build unix

package usershell

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// awaitInput reports whether a read would return at once, having waited up to patience for that.
func awaitInput(file *os.File, patience time.Duration) bool {
	var readable unix.FdSet
	fd, timeout := int(file.Fd()), unix.NsecToTimeval(patience.Nanoseconds())
	readable.Set(fd)
	n, err := unix.Select(fd+1, &readable, nil, nil, &timeout) // poll does not work on a terminal under macOS
	return n > 0 || err != nil && err != unix.EINTR
}
