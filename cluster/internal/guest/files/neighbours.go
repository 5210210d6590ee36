package files

import "strings"

// Neighbours is the processes that a container can see.
type Neighbours interface {
	// RootOf returns the files of a process, or nil if there is none or it is another user's.
	RootOf(pid string) *View
}

// enter returns the view and the name in it that a path stands for, which under /proc/PID/root are another container's.
func (v *View) enter(name string) (*View, string) {
	inProc, ok := strings.CutPrefix(name, "/proc/")
	if !ok || v.Neighbours == nil {
		return v, name
	}
	pid, rest, _ := strings.Cut(inProc, "/")
	if first, inside, _ := strings.Cut(rest, "/"); first == "root" {
		if other := v.Neighbours.RootOf(pid); other != nil {
			entered := *other
			entered.user = v.user
			entered.Lookups = nil
			return &entered, "/" + inside
		}
	}
	return v, name
}
