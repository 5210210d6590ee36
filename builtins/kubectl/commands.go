package kubectl

import (
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/kubectl/pkg/cmd/annotate"
	"k8s.io/kubectl/pkg/cmd/apiresources"
	"k8s.io/kubectl/pkg/cmd/autoscale"
	"k8s.io/kubectl/pkg/cmd/clusterinfo"
	"k8s.io/kubectl/pkg/cmd/completion"
	"k8s.io/kubectl/pkg/cmd/drain"
	"k8s.io/kubectl/pkg/cmd/expose"
	"k8s.io/kubectl/pkg/cmd/label"
	"k8s.io/kubectl/pkg/cmd/options"
	"k8s.io/kubectl/pkg/cmd/patch"
	"k8s.io/kubectl/pkg/cmd/taint"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
)

type command struct {
	name  string
	build func(*run) *cobra.Command
}

type group struct {
	heading  string
	commands []command
}

// groups lists the commands as `kubectl help` does. Those that are not stock have a file of their own.
func groups() []group {
	return []group{
		{"Basic Commands (Beginner):", []command{
			{"create", (*run).createCommand},
			{"expose", stock(expose.NewCmdExposeService)},
			{"run", (*run).runCommand},
			{"set", (*run).setCommand},
		}},
		{"Basic Commands (Intermediate):", []command{
			{"explain", (*run).explainCommand},
			{"get", (*run).getCommand},
			{"edit", (*run).editCommand},
			{"delete", (*run).deleteCommand},
		}},
		{"Deploy Commands:", []command{
			{"rollout", (*run).rolloutCommand},
			{"scale", (*run).scaleCommand},
			{"autoscale", stock(autoscale.NewCmdAutoscale)},
		}},
		{"Cluster Management Commands:", []command{
			{"certificate", (*run).certificateCommand},
			{"cluster-info", stock(clusterinfo.NewCmdClusterInfo)},
			{"top", (*run).topCommand},
			{"cordon", stock(drain.NewCmdCordon)},
			{"uncordon", stock(drain.NewCmdUncordon)},
			{"drain", (*run).drainCommand},
			{"taint", stock(taint.NewCmdTaint)},
		}},
		{"Troubleshooting and Debugging Commands:", []command{
			{"describe", (*run).describeCommand},
			{"logs", (*run).logsCommand},
			{"attach", (*run).attachCommand},
			{"exec", (*run).execCommand},
			{"port-forward", (*run).portForwardCommand},
			{"proxy", (*run).proxyCommand},
			{"cp", (*run).cpCommand},
			{"auth", (*run).authCommand},
			{"debug", (*run).debugCommand},
			{"events", (*run).eventsCommand},
		}},
		{"Advanced Commands:", []command{
			{"diff", (*run).diffCommand},
			{"apply", (*run).applyCommand},
			{"patch", stock(patch.NewCmdPatch)},
			{"replace", (*run).replaceCommand},
			{"wait", (*run).waitCommand},
			{"kustomize", (*run).kustomizeCommand},
		}},
		{"Settings Commands:", []command{
			{"label", stock(label.NewCmdLabel)},
			{"annotate", named(annotate.NewCmdAnnotate)},
			{"completion", func(r *run) *cobra.Command { return completion.NewCmdCompletion(r.streams.Out, "") }},
		}},
		{"", []command{
			{"api-resources", stock(apiresources.NewCmdAPIResources)},
			{"api-versions", stock(apiresources.NewCmdAPIVersions)},
			{"config", (*run).configCommand},
			refused("kuberc", "Manage kuberc configuration files", "this kubectl reads no kuberc"),
			{"options", func(r *run) *cobra.Command { return options.NewCmdOptions(r.streams.Out) }},
			refused("plugin", "Provides utilities for interacting with plugins", "this kubectl runs no plugins; use a stock one under `starkube serve`"),
			{"version", (*run).versionCommand},
		}},
	}
}

// stock is a command that runs just as the library has it. F is the factory, or the part of it that the command takes.
func stock[F any](build func(F, genericiooptions.IOStreams) *cobra.Command) func(*run) *cobra.Command {
	return func(r *run) *cobra.Command { return build(r.factory.(F), r.streams) }
}

func named(build func(string, cmdutil.Factory, genericiooptions.IOStreams) *cobra.Command) func(*run) *cobra.Command {
	return func(r *run) *cobra.Command { return build("kubectl", r.factory, r.streams) }
}
