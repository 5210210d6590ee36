package kubectl

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/starkube/starkube/cluster"
)

// Commands returns the whole tree of commands.
func (t *Tool) Commands(ctx context.Context) *cobra.Command {
	return newRun(ctx, t, &cluster.Command{Stdout: io.Discard, Stderr: io.Discard}).rootFor(nil)
}
