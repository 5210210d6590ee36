// Package stdlib holds the Starlark libraries that a script loads as "@stdlib//NAME.star".
package stdlib

import "embed"

// FS holds the libraries.
//
//go:embed manifests.star checks.star
var FS embed.FS
