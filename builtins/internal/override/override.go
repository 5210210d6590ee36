// Package override changes a library's process-wide variable for no longer than some goroutine needs it.
// docs/embedding.md lists every use.
package override

import "sync"

// Override is one such change, which any number of goroutines can hold at once.
type Override struct {
	// Install makes the change, and returns how to undo it.
	Install func() (restore func())

	lock    sync.Mutex
	holders int
	restore func()
}

// Hold keeps the change in place until release is called.
func (o *Override) Hold() (release func()) {
	o.lock.Lock()
	defer o.lock.Unlock()
	if o.holders == 0 {
		o.restore = o.Install()
	}
	o.holders++
	return sync.OnceFunc(o.release)
}

func (o *Override) release() {
	o.lock.Lock()
	defer o.lock.Unlock()
	o.holders--
	if o.holders == 0 {
		o.restore()
	}
}

// Variable returns an Override that sets a variable to what replace makes of its usual value.
func Variable[T any](variable *T, replace func(usual T) T) *Override {
	return &Override{Install: func() func() {
		usual := *variable
		*variable = replace(usual)
		return func() { *variable = usual }
	}}
}
