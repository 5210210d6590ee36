package core

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// Bug words a panic that the caller has just recovered.
func (c *Cluster) Bug(cause any) error {
	return fmt.Errorf("a bug in starkube, after which the cluster may be inconsistent: %v\nplease report it, with the input, the seed %d and the place %s",
		cause, c.seed, panicSite())
}

// catchBug, when deferred, turns a panic into an error.
func (c *Cluster) catchBug(err *error) {
	if cause := recover(); cause != nil {
		*err = c.Bug(cause)
	}
}

// panicSite is the innermost caller of panic outside the runtime.
func panicSite() string {
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for panicking, more := false, true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); frame.Function == "runtime.gopanic" {
			panicking = true
		} else if panicking && !strings.Contains(frame.Function, "runtime") {
			return fmt.Sprintf("%s (%s:%d)", path.Base(frame.Function), path.Base(frame.File), frame.Line)
		}
	}
	return "unknown"
}
