// Package scripts holds the labs that are built into the starkube command.
package scripts

import "embed"

// Labs holds each lab as NAME.star. The first line of a lab is a comment that sums it up. A lab's other files,
// if it has any, are in the folder NAME.
//
//go:embed *.star ingress
var Labs embed.FS
