// Package stdlib holds the Starlark libraries that a script loads as "@stdlib//NAME.star".
package stdlib

import "embed"

// FS holds the libraries, and in images the models of well-known images.
//
//go:embed manifests.star checks.star operator.star images/*.star
var FS embed.FS
