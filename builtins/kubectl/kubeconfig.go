package kubectl

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	cmdconfig "k8s.io/kubectl/pkg/cmd/config"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/starkube/starkube/builtins/internal/files"
	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/internal/environ"
)

const (
	labName   = "lab"
	labServer = kube.SimulatedServer
	// noServer is kubectl's own default.
	noServer = "http://localhost:8080"
	// labToken opens nothing: it tells the administrator's credentials from those that a lesson adds.
	labToken = "lab-administrator"
)

func labKubeconfig() *clientcmdapi.Config {
	return kubeconfigFor(kube.Context{Name: labName, Server: labServer})
}

// kubeconfigFor has one context, whose token opens no real cluster. It is all that a script sees of the user's kubeconfig.
func kubeconfigFor(context kube.Context) *clientcmdapi.Config {
	config := clientcmdapi.NewConfig()
	config.Clusters[context.Name] = &clientcmdapi.Cluster{Server: context.Server}
	config.AuthInfos[context.Name] = &clientcmdapi.AuthInfo{Token: labToken}
	config.Contexts[context.Name] = &clientcmdapi.Context{Cluster: context.Name, AuthInfo: context.Name, Namespace: context.Namespace}
	config.CurrentContext = context.Name
	return config
}

func (t *Tool) config() *clientcmdapi.Config {
	t.lock.Lock()
	defer t.lock.Unlock()
	return t.kubeconfig
}

// kubeconfigFile returns the file that the command line or the script asks for, or nothing for the lab's own.
// A KUBECONFIG that the process inherited is the user's real one, and an empty file is the shell's stand-in for it.
func (h hostFiles) kubeconfigFile(flag string) (string, error) {
	if flag != "" {
		return h.hostPath(flag)
	}
	name := environ.Get(h.command.Env, clientcmd.RecommendedConfigPathEnvVar)
	if name == "" || name == os.DevNull || name == os.Getenv(clientcmd.RecommendedConfigPathEnvVar) {
		return "", nil
	}
	path, err := h.hostPath(name)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err == nil && info.Size() == 0 && filepath.IsAbs(name) {
		return "", nil
	}
	return path, nil
}

func (c *client) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	if c.loader == nil {
		file, err := c.files.kubeconfigFile(*c.flags.KubeConfig)
		cmdutil.CheckErr(err)
		config := c.tool.config()
		if file != "" {
			config, err = (&clientcmd.ClientConfigLoadingRules{ExplicitPath: file}).Load()
			cmdutil.CheckErr(err)
		}
		config, err = c.files.locateReferences(config, c.inUse(config))
		cmdutil.CheckErr(err)
		c.loader = clientcmd.NewNonInteractiveClientConfig(*config, *c.flags.Context, &clientcmd.ConfigOverrides{
			ClusterDefaults: clientcmdapi.Cluster{Server: noServer},
			CurrentContext:  *c.flags.Context,
			Context:         clientcmdapi.Context{Cluster: *c.flags.ClusterName, AuthInfo: *c.flags.AuthInfoName, Namespace: *c.flags.Namespace},
		}, nil)
	}
	return c.loader
}

// credentials without a token or a certificate are the administrator's.
type credentials struct {
	token       string
	certificate *tls.Certificate
	rest.ImpersonationConfig
}

// identity checks that the context leads to the lab, and returns whom the requests are made as. A kubeconfig's
// credential plugins are never used.
func (c *client) identity() (as credentials, err error) {
	config, err := c.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return as, err
	}
	name := cmp.Or(*c.flags.Context, config.CurrentContext)
	current := config.Contexts[name]
	if current == nil && name != "" {
		return as, fmt.Errorf("context %q does not exist", name)
	}
	current = cmp.Or(current, &clientcmdapi.Context{})
	target := cmp.Or(config.Clusters[cmp.Or(*c.flags.ClusterName, current.Cluster)], &clientcmdapi.Cluster{})
	server := cmp.Or(*c.flags.APIServer, target.Server, noServer)
	switch only, isReal := kube.RealContext(c.cluster); {
	case isReal && server != only.Server:
		return as, fmt.Errorf("this kubectl reaches only the cluster of the context %q, not %s", only.Name, server)
	case !isReal && server != labServer:
		return as, fmt.Errorf("this kubectl reaches only the lab's cluster at %s, not %s", labServer, server)
	}
	userName := cmp.Or(*c.flags.AuthInfoName, current.AuthInfo)
	user := cmp.Or(config.AuthInfos[userName], &clientcmdapi.AuthInfo{})
	token := cmp.Or(*c.flags.BearerToken, user.Token)
	if token == "" && user.TokenFile != "" {
		text, err := files.Through(c.files.resolve).ReadFile(user.TokenFile)
		if err != nil {
			return as, err
		}
		token = strings.TrimSpace(string(text))
	}
	switch token {
	case "":
		if as.certificate, err = c.presentCertificate(userName, user); err != nil {
			return as, err
		}
	case labToken:
	default:
		as.token = token
	}
	as.ImpersonationConfig = rest.ImpersonationConfig{UserName: cmp.Or(*c.flags.Impersonate, user.Impersonate), UID: *c.flags.ImpersonateUID, Groups: *c.flags.ImpersonateGroup}
	if as.UserName == "" && (as.UID != "" || len(as.Groups) > 0) {
		return as, fmt.Errorf("requesting uid, groups or user-extra for %s without impersonating a user", userName)
	}
	return as, nil
}

// configCommand writes the lab's kubeconfig to a temporary file, because the library can edit only files.
func configCommand(r *run) *cobra.Command {
	paths := &clientcmd.PathOptions{EnvVar: "KUBECONFIG", GlobalFileSubpath: ".kube/config", LoadingRules: &clientcmd.ClientConfigLoadingRules{DoNotResolvePaths: true}}
	cmd := cmdconfig.NewCmdConfig(r.factory, paths, r.streams)
	paths.EnvVar = "" // it was set for the help alone
	file := &paths.LoadingRules.ExplicitPath
	cmd.PersistentPreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if err := r.prepare(cmd); err != nil {
			return err
		}
		if *file, err = r.files.kubeconfigFile(*file); err != nil {
			return err
		}
		if isOn(cmd, "flatten") {
			*file, err = fileToFlatten(r.tool, r.files, cmd, *file)
		}
		if err != nil || *file != "" {
			return err
		}
		text, err := clientcmd.Write(*r.tool.config())
		if err != nil {
			return err
		}
		*file, err = r.files.tempFile("the lab's kubeconfig", text)
		r.names.inOutput = cmd.Name() != "view"
		cmd.PostRunE = func(*cobra.Command, []string) error { return r.tool.loadKubeconfig(*file) }
		return err
	}
	return cmd
}

func (t *Tool) loadKubeconfig(file string) error {
	config, err := clientcmd.LoadFromFile(file)
	if err != nil {
		return err
	}
	text, err := clientcmd.Write(*config) // drops each entry's record of the file that it came from
	if err == nil {
		config, err = clientcmd.Load(text)
	}
	if err == nil {
		t.lock.Lock()
		defer t.lock.Unlock()
		t.kubeconfig = config
	}
	return err
}
