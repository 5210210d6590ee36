package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/starkube/starkube/cmd/starkube/internal/envtest"
)

func newEnvtestCommand(flags *commonFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "envtest",
		Short: "Print a folder for KUBEBUILDER_ASSETS, whose programs are starkube",
		Long: `Print a folder whose kube-apiserver, etcd and kubectl are starkube, so that an envtest suite runs on it unchanged.

As in envtest, no controller or node runs. Set ` + envtest.ControllersVariable + ` to all, or to a list such as -job, for those.
Of the common flags, only --kubernetes-version applies.`,
		Example: "  KUBEBUILDER_ASSETS=$(starkube envtest) go test ./...",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			folder, err := envtest.Assets(string(flags.kubernetesVersion))
			if err == nil {
				fmt.Println(folder)
			}
			return err
		},
	}
}
