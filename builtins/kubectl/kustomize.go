package kubectl

import (
	"errors"

	"github.com/spf13/cobra"
)

func (r *run) buildKustomization(cmd *cobra.Command) error {
	if textFlag(cmd, "kustomize") == "" {
		return nil
	}
	return errors.New("-k is not supported yet")
}
