package grade

import (
	"os"

	"github.com/landlock-lsm/go-landlock/landlock"
)

// confine has the kernel refuse the process, for good, any file outside the folders and any TCP connection.
// A kernel with less of Landlock refuses what it can.
func confine(folders ...string) error {
	return landlock.V6.BestEffort().Restrict(
		landlock.RWDirs(folders...).WithRefer(),
		landlock.RWFiles(os.DevNull).IgnoreIfMissing(),
		landlock.RODirs("/usr/share/zoneinfo").IgnoreIfMissing(),
	)
}
