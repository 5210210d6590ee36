//go:build !unix

package usershell

import (
	"os"
	"time"
)

// awaitInput cannot tell here, so the read blocks, and virtual time stands still while it does.
func awaitInput(*os.File, time.Duration) bool { return true }
