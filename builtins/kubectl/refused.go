package kubectl

import (
	"errors"

	"github.com/spf13/cobra"
)

// refused is a command that kubectl has and this one cannot offer.
func refused(name, summary, reason string) command {
	return command{name, func(*run) *cobra.Command {
		cmd := &cobra.Command{Use: name, Short: summary, DisableFlagParsing: true}
		return takeOver(cmd, func(*cobra.Command, []string) error { return errors.New(reason) })
	}}
}
