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
			{"create", createCommand},
			{"expose", stock(expose.NewCmdExposeService)},
			{"run", runCommand},
			{"set", setCommand},
		}},
		{"Basic Commands (Intermediate):", []command{
			{"explain", explainCommand},
			{"get", getCommand},
			{"edit", editCommand},
			{"delete", deleteCommand},
		}},
		{"Deploy Commands:", []command{
			{"rollout", rolloutCommand},
			{"scale", scaleCommand},
			{"autoscale", stock(autoscale.NewCmdAutoscale)},
		}},
		{"Cluster Management Commands:", []command{
			{"certificate", certificateCommand},
			{"cluster-info", stock(clusterinfo.NewCmdClusterInfo)},
			{"top", topCommand},
			{"cordon", stock(drain.NewCmdCordon)},
			{"uncordon", stock(drain.NewCmdUncordon)},
			{"drain", drainCommand},
			{"taint", stock(taint.NewCmdTaint)},
		}},
		{"Troubleshooting and Debugging Commands:", []command{
			{"describe", describeCommand},
			{"logs", logsCommand},
			{"attach", attachCommand},
			{"exec", execCommand},
			{"port-forward", portForwardCommand},
			{"proxy", proxyCommand},
			{"cp", cpCommand},
			{"auth", authCommand},
			{"debug", debugCommand},
			{"events", eventsCommand},
		}},
		{"Advanced Commands:", []command{
			{"diff", diffCommand},
			{"apply", applyCommand},
			{"patch", stock(patch.NewCmdPatch)},
			{"replace", replaceCommand},
			{"wait", waitCommand},
			{"kustomize", kustomizeCommand},
		}},
		{"Settings Commands:", []command{
			{"label", stock(label.NewCmdLabel)},
			{"annotate", named(annotate.NewCmdAnnotate)},
			{"completion", func(r *run) *cobra.Command { return completion.NewCmdCompletion(r.streams.Out, "") }},
		}},
		{"", []command{
			{"api-resources", stock(apiresources.NewCmdAPIResources)},
			{"api-versions", stock(apiresources.NewCmdAPIVersions)},
			{"config", configCommand},
			refused("kuberc", "Manage kuberc configuration files", "this kubectl reads no kuberc"),
			{"options", func(r *run) *cobra.Command { return options.NewCmdOptions(r.streams.Out) }},
			{"plugin", pluginCommand},
			{"version", versionCommand},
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
