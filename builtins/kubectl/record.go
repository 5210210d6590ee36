package kubectl

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/spf13/cobra"
)

// processArgs guards os.Args among the runs of this package.
var processArgs sync.Mutex

// processName is what the library takes kubectl's name to be.
func processName() string {
	processArgs.Lock()
	defer processArgs.Unlock()
	return filepath.Base(append(slices.Clip(os.Args), "kubectl")[0])
}

// borrowedArgs is a run's hold on os.Args.
type borrowedArgs struct{ release func() }

// borrow makes the command line the process's own, which is the only place where --record looks for it. A command
// that has the flag reads os.Args before it does anything else, so they are given back at its first request or I/O.
func (b *borrowedArgs) borrow(cmd *cobra.Command, args []string) {
	if cmd.Flags().Lookup("record") == nil {
		return
	}
	processArgs.Lock()
	own := os.Args
	// Even without --record the library parses os.Args again, and a "--" in them would displace the command's.
	if !isOn(cmd, "record") && !slices.Contains(own, "--") {
		b.release = sync.OnceFunc(processArgs.Unlock)
		return
	}
	os.Args = append([]string{"kubectl"}, args[1:]...)
	b.release = sync.OnceFunc(func() {
		os.Args = own
		processArgs.Unlock()
	})
}

// giveBack does nothing unless they are borrowed.
func (b *borrowedArgs) giveBack() {
	if b.release != nil {
		b.release()
	}
}
