package kubectl

import (
	"fmt"
	"os"
	"reflect"
	"runtime"
	"strings"

	"k8s.io/klog/v2"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/starkube/starkube/builtins/internal/override"
)

// exit is the panic with which a command ends early.
type exit struct {
	message string
	status  int
}

// catchFatal turns the exit of the library's CheckErr into a panic. The library does not tell which handler it had, so
// its default comes back afterwards, and is imitated meanwhile for the host program's own calls.
var catchFatal = override.Override{Install: func() func() {
	cmdutil.BehaviorOnFatal(func(message string, status int) {
		if insideCommand() {
			panic(exit{message: message, status: status})
		}
		if message != "" {
			fmt.Fprintln(os.Stderr, strings.TrimSuffix(message, "\n"))
		}
		os.Exit(status)
	})
	return cmdutil.DefaultBehaviorOnFatal
}}

// catchSortExit does the same for --sort-by, which exits through klog when a field cannot be sorted.
var catchSortExit = override.Variable(&klog.OsExit, func(usual func(int)) func(int) {
	return func(status int) {
		if insideCommand() {
			panic(exit{message: "error: --sort-by needs a field that holds a string, a number or a time", status: 1})
		}
		usual(status)
	}
})

// insideCommand tells a replaced hook whether this package led to the call, or the host program did.
func insideCommand() bool {
	const hookFrames = 3 // runtime.Callers, this function and the hook
	callers := make([]uintptr, 512)
	frames := runtime.CallersFrames(callers[:runtime.Callers(hookFrames, callers)])
	prefix := reflect.TypeFor[exit]().PkgPath() + "."
	for {
		frame, more := frames.Next()
		if strings.HasPrefix(frame.Function, prefix) {
			return true
		}
		if !more {
			return false
		}
	}
}

// checkErr is the library's CheckErr for the clients from Connect, which are used while no command runs.
func checkErr(err error) {
	if err != nil {
		defer catchFatal.Hold()()
		cmdutil.CheckErr(err)
	}
}
