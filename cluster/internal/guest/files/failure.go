package files

// Failure is an operation on a view that has failed.
type Failure struct {
	// Path is not cleaned.
	Path string
	// Writes says that it would have changed a file even if that existed.
	Writes bool
	Err    error
}

// MountOf returns the mount that a path leads into, as far as it can be followed.
func (v *View) MountOf(name string) *Mount {
	reached, _ := v.resolve(name, true)
	return reached.mount
}

// report passes the error of an operation, if there is one, to the view's observer.
func (v *View) report(name string, writes bool, err *error) {
	if *err == nil || v.Failed == nil {
		return
	}
	v.Failed(Failure{Path: name, Writes: writes, Err: *err})
}
