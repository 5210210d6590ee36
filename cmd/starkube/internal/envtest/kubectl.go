package envtest

import (
	"k8s.io/component-base/cli"
	"k8s.io/kubectl/pkg/cmd"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
)

// runKubectl is not the built-in one, which knows only the cluster of its own process. It reads os.Args, and exits on failure.
func runKubectl(string, []string) error { //nolint:unparam // the table of programs fixes its type
	cmdutil.CheckErr(cli.RunNoErrOutput(cmd.NewDefaultKubectlCommand()))
	return nil
}
