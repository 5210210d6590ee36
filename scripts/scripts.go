// Package scripts holds the labs that are built into the starkube command.
package scripts

import "embed"

// Labs holds each lab as NAME.star. The first line of a lab is a comment that sums it up.
//
//go:embed *.star
var Labs embed.FS
