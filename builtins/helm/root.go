package helm

import (
	"fmt"
	"io"
	"log/slog"
	"math"
	"text/template"

	"github.com/spf13/cobra"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/cmd/require"

	"github.com/starkube/starkube/internal/environ"
)

type globalOptions struct {
	namespace, kubeconfig, context, token, user string
	groups                                      []string
	debug                                       bool
}

// Level implements slog.Leveler.
func (o *globalOptions) Level() slog.Level {
	if o.debug {
		return slog.LevelDebug
	}
	return slog.LevelInfo
}

func newLogger(options *globalOptions, w io.Writer) *slog.Logger {
	return slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{
		Level: options,
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if attr.Key == slog.TimeKey {
				return slog.Attr{}
			}
			return attr
		},
	}))
}

func (r *run) root() *cobra.Command {
	root := &cobra.Command{Use: "helm", Short: "The Helm package manager, on the lab's cluster", SilenceUsage: true, SilenceErrors: true}
	root.CompletionOptions.DisableDefaultCmd = true
	root.SetArgs(r.command.Args[1:])
	root.SetIn(r.command.Stdin)
	root.SetOut(r.command.Stderr) // cobra says there that a flag is deprecated
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		root.SetOut(r.command.Stdout)
		help(cmd, args)
	})
	root.SetErr(r.command.Stderr)
	flags, o := root.PersistentFlags(), r.options
	flags.StringVarP(&o.namespace, "namespace", "n", environ.Get(r.command.Env, "HELM_NAMESPACE"), "the namespace, instead of the context's")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "a kubeconfig file for the lab's cluster")
	flags.StringVar(&o.context, "kube-context", "", "the kubeconfig's context to use")
	flags.StringVar(&o.token, "kube-token", "", "a bearer token")
	flags.StringVar(&o.user, "kube-as-user", "", "a user to impersonate")
	flags.StringArrayVar(&o.groups, "kube-as-group", nil, "a group to impersonate")
	flags.BoolVar(&o.debug, "debug", false, "say more")
	root.AddCommand(
		createCommand(r), lintCommand(r), showCommand(r), templateCommand(r), packageCommand(r), dependencyCommand(r),
		repoCommand(r), searchCommand(r), pullCommand(r),
		installCommand(r), upgradeCommand(r), rollbackCommand(r), uninstallCommand(r), testCommand(r),
		listCommand(r), historyCommand(r), statusCommand(r), getCommand(r), versionCommand(r),
		refused("completion"), refused("env"), refused("plugin"), refused("push"), refused("registry"), refused("verify"),
	)
	return root
}

const many = math.MaxInt

// command returns a command that takes from least to most arguments.
func command(use, short string, least, most int, do func(args []string) error, aliases ...string) *cobra.Command {
	check := cobra.MatchAll(require.MinimumNArgs(least), require.MaximumNArgs(most))
	if most == 0 {
		check = require.NoArgs
	} else if least == most {
		check = require.ExactArgs(least)
	}
	return &cobra.Command{
		Use: use, Short: short, Args: check, Aliases: aliases,
		RunE: func(_ *cobra.Command, args []string) error { return do(args) },
	}
}

func group(use, short string, aliases []string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Aliases: aliases, Args: cobra.NoArgs}
	cmd.RunE = func(*cobra.Command, []string) error { return cmd.Help() }
	cmd.AddCommand(members...)
	return cmd
}

func refused(name string) *cobra.Command {
	return &cobra.Command{Use: name, Hidden: true, DisableFlagParsing: true, RunE: func(cmd *cobra.Command, _ []string) error {
		return fmt.Errorf("starkube does not simulate %q", cmd.CommandPath())
	}}
}

func versionCommand(r *run) *cobra.Command {
	var short bool
	var format string
	cmd := command("version", "print the version of Helm's library", 0, 0, func([]string) error {
		switch version := common.DefaultCapabilities.HelmVersion; {
		case format != "":
			return r.printer.printTemplate(format, version)
		case short:
			fmt.Fprintln(r.command.Stdout, version.Version)
		default:
			fmt.Fprintf(r.command.Stdout, "%#v\n", version)
		}
		return nil
	})
	cmd.Flags().BoolVar(&short, "short", false, "print only the number")
	cmd.Flags().StringVar(&format, "template", "", "a Go template for the output")
	return cmd
}

func (p releasePrinter) printTemplate(format string, data any) error {
	parsed, err := template.New("_").Parse(format)
	if err != nil {
		return err
	}
	return parsed.Execute(p.out, data)
}
