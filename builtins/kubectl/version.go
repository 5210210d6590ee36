package kubectl

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	cmdversion "k8s.io/kubectl/pkg/cmd/version"
	"sigs.k8s.io/yaml"
)

// These are the releases that the libraries belong to. The library learns its own only from Kubernetes' build.
const (
	clientVersion    = "v1.37.2"
	kustomizeVersion = "v5.8.1"
)

func versionCommand(r *run) *cobra.Command {
	return takeOver(cmdversion.NewCmdVersion(r.factory, r.streams), func(cmd *cobra.Command, args []string) error {
		return printVersion(r.factory, r.streams, cmd, args)
	})
}

func printVersion(factory cmdutil.Factory, streams genericiooptions.IOStreams, cmd *cobra.Command, args []string) (err error) {
	if len(args) > 0 {
		return fmt.Errorf("extra arguments: %v", args)
	}
	versions := cmdversion.Version{
		ClientVersion:    &version.Info{Major: "1", Minor: "37", GitVersion: clientVersion, GitTreeState: "clean", Compiler: "gc", Platform: "linux/amd64"},
		KustomizeVersion: kustomizeVersion,
	}
	text := fmt.Appendf(nil, "Client Version: %s\nKustomize Version: %s", clientVersion, kustomizeVersion)
	if !isOn(cmd, "client") {
		server, err := factory.ToDiscoveryClient()
		if err != nil {
			return err
		}
		if versions.ServerVersion, err = server.ServerVersion(); err != nil {
			return err
		}
		text = fmt.Appendf(text, "\nServer Version: %s", versions.ServerVersion.GitVersion)
	}
	switch textFlag(cmd, "output") {
	case "":
	case "yaml":
		text, err = yaml.Marshal(versions)
	case "json":
		text, err = json.MarshalIndent(versions, "", "  ")
	default:
		return errors.New("--output must be 'yaml' or 'json'")
	}
	fmt.Fprintf(streams.Out, "%s\n", text)
	return err
}
