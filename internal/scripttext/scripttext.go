// Package scripttext reads the user's shell scripts however an editor has saved them.
package scripttext

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode reads a script by its byte order mark, if it has one. If all its lines end in CR alone, which would make it
// a single comment, they end in LF instead. The shell's parser reads CRLF itself.
func Decode(saved string) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), saved) // bad UTF-16 is replaced, not refused
	if strings.Contains(text, "\n") {
		return text
	}
	return strings.ReplaceAll(text, "\r", "\n")
}
