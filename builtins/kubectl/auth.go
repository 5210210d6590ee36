package kubectl

import (
	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/cmd/auth"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
)

// authCommand keeps can-i from exiting the process when the answer is no.
func (r *run) authCommand() *cobra.Command {
	cmd := auth.NewCmdAuth(r.factory, r.streams)
	takeOver(child(cmd, "can-i"), func(cmd *cobra.Command, args []string) error {
		o := &auth.CanIOptions{
			IOStreams: r.streams, AllNamespaces: isOn(cmd, "all-namespaces"), Quiet: isOn(cmd, "quiet"),
			Subresource: textFlag(cmd, "subresource"), List: isOn(cmd, "list"), NoHeaders: isOn(cmd, "no-headers"),
		}
		cmdutil.CheckErr(o.Complete(r.factory, args))
		cmdutil.CheckErr(o.Validate())
		if o.List {
			return o.RunAccessList()
		}
		allowed, err := o.RunAccessCheck()
		if err == nil && !allowed {
			return cmdutil.ErrExit
		}
		return err
	})
	return cmd
}
