// Package help answers --help for etcd and kube-apiserver. envtest asks both at every start, to look for flags that only some
// versions have.
//
// It imports little, so that it answers before the other packages are initialised, which takes ten times as long.
package help

import (
	"os"
	"strings"
)

func init() {
	for _, name := range []string{"etcd", "kube-apiserver"} {
		if len(os.Args) == 2 && os.Args[1] == "--help" && strings.HasSuffix(os.Args[0], string(os.PathSeparator)+name) {
			_, _ = os.Stdout.WriteString("This " + name + " is starkube, for envtest. See: starkube envtest -h\n")
			os.Exit(0)
		}
	}
}
