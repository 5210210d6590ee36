// Package help answers --help for etcd and kube-apiserver. envtest asks both at every start, to look for flags that only some
// versions have.
//
// It imports little, so that it answers before the other packages are initialised, which takes ten times as long.
package help

import (
	"os"
	"path/filepath"
	"slices"
)

func init() {
	name := filepath.Base(os.Args[0])
	if (name == "etcd" || name == "kube-apiserver") && slices.Contains(os.Args, "--help") {
		_, _ = os.Stdout.WriteString("This " + name + " is starkube, for envtest. See: starkube envtest -h\n")
		os.Exit(0)
	}
}
