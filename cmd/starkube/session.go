package main

import (
	"github.com/starkube/starkube/builtins"
	"github.com/starkube/starkube/interp"
)

// tools lists the optional parts that the command includes.
func tools() []builtins.Tool {
	return []builtins.Tool{}
}

// newSession returns a session on a new cluster. The caller closes it.
func (f *commonFlags) newSession(options ...interp.Option) (*interp.Session, error) {
	options = append(options, interp.WithClusterOptions(f.clusterOptions()...), interp.WithTools(tools()...))
	if f.allowHost {
		options = append(options, interp.WithHostAccess())
	}
	return interp.New(options...)
}
