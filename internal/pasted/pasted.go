// Package pasted names the faults that come with copying from a web page, most of which cannot be seen.
package pasted

import "strings"

// Quotes, Dashes and Spaces are what a word processor or a web page puts in place of the plain characters.
const (
	Quotes = "“”„‘’"
	Dashes = "–—−"
	Spaces = "\u00a0\u202f\u3000"
)

// Advice says what is wrong with a line that a parser has refused or misread, or nothing if it has no such fault.
func Advice(line string) string {
	switch {
	case strings.HasPrefix(strings.TrimSpace(line), "```"):
		return "remove the Markdown fence"
	case strings.ContainsAny(line, Quotes):
		return "use straight quotes, not smart ones"
	case strings.ContainsAny(line, Spaces):
		return "the line has a no-break or full-width space"
	case strings.ContainsAny(line, Dashes):
		return "use a hyphen, not a long dash"
	}
	return ""
}
