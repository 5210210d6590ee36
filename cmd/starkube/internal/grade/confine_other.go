//go:build !linux

package grade

// confine leaves a submission to the interpreter's own checks.
func confine(...string) error { return nil }
