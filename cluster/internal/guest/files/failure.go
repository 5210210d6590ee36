package files

import "path"

// Failure is an operation on a view that has failed.
type Failure struct {
	Path  string
	Mount *Mount
	// Writes says that it would have changed a file even if that existed.
	Writes bool
	Err    error
}

// report passes the error of an operation, if there is one, to the view's observer.
func (v *View) report(name string, writes bool, err *error) {
	if *err == nil || v.Failed == nil {
		return
	}
	reached, _ := v.resolve(name, true)
	v.Failed(Failure{Path: path.Clean(name), Mount: reached.mount, Writes: writes, Err: *err})
}
