// Package english keeps kubectl's library from loading its translations. It would do that as the process starts, which
// costs more than all other packages together, and its messages would then depend on LANG.
//
// Of the packages whose imports are ready, Go initialises first the one whose path sorts first. So this package must
// import nothing else, to come before the library's commands.
package english

import "k8s.io/kubectl/pkg/util/i18n"

func init() { _ = i18n.SetLoadTranslationsFunc(func() error { return nil }) }
