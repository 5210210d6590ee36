// Package programs is the table of the programs that simulated containers can run.
package programs

import "github.com/starkube/starkube/cluster/internal/proc"

// Named returns the program that an image's executable stands for.
func Named(name string) proc.Program {
	return func(p *proc.Process) int { return p.Failf("starkube does not simulate this program") }
}

// IsTool reports whether a program is one of the simulated general tools.
func IsTool(name string) bool { return false }
