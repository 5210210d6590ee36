package kubectl

import (
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	cmddescribe "k8s.io/kubectl/pkg/cmd/describe"
	"k8s.io/kubectl/pkg/describe"

	"github.com/starkube/starkube/builtins/internal/describer"
)

func describeCommand(r *run) *cobra.Command {
	return takeOver(cmddescribe.NewCmdDescribe("kubectl", r.factory, r.streams), func(cmd *cobra.Command, args []string) error {
		flags := cmddescribe.NewDescribeFlags(r.factory, r.streams)
		copyFlags(cmd, flags.AddFlags)
		o, err := flags.ToOptions("kubectl", args)
		if err != nil {
			return err
		}
		o.Describer = func(mapping *meta.RESTMapping) (describe.ResourceDescriber, error) {
			config, err := r.factory.ToRESTConfig()
			if err != nil {
				return nil, err
			}
			return describer.For(config, mapping, r.cluster.Now())
		}
		return o.Run()
	})
}
