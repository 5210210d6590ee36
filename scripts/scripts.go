// Package scripts holds the labs and the exercises that are built into the starkube command.
package scripts

import (
	"embed"
	"io/fs"
)

// Labs holds each lab as NAME.star. The first line of a lab is a comment that sums it up. A lab's other files,
// if it has any, are in the folder NAME.
//
//go:embed *.star ingress
var Labs embed.FS

//go:embed exercises/*.star
var exercises embed.FS

// Exercises returns the course of starkube learn.
func Exercises() fs.FS {
	course, _ := fs.Sub(exercises, "exercises") // fails only for a malformed name
	return course
}
