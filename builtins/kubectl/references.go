package kubectl

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// locateReferences returns a copy of a kubeconfig in which the files that the given contexts' clusters and users refer
// to are host paths that the shell may read. The library opens them by itself, to validate or to flatten.
func (h hostFiles) locateReferences(config *clientcmdapi.Config, used ...clientcmdapi.Context) (*clientcmdapi.Config, error) {
	config = config.DeepCopy()
	var references []*string
	for _, context := range used {
		if cluster := config.Clusters[context.Cluster]; cluster != nil {
			references = append(references, &cluster.CertificateAuthority)
		}
		if user := config.AuthInfos[context.AuthInfo]; user != nil {
			references = append(references, &user.ClientCertificate, &user.ClientKey)
		}
	}
	for _, reference := range references {
		if *reference == "" {
			continue
		}
		path, err := h.hostPath(*reference)
		if err != nil {
			return nil, err
		}
		*reference = path
	}
	return config, nil
}

// inUse returns the cluster and the user that the flags and the current context choose.
func (c *client) inUse(config *clientcmdapi.Config) clientcmdapi.Context {
	current := cmp.Or(config.Contexts[cmp.Or(*c.flags.Context, config.CurrentContext)], &clientcmdapi.Context{})
	return clientcmdapi.Context{
		Cluster:  cmp.Or(*c.flags.ClusterName, current.Cluster),
		AuthInfo: cmp.Or(*c.flags.AuthInfoName, current.AuthInfo),
	}
}

// fileToFlatten returns a copy of a kubeconfig file, or of the lab's own, whose references `config view` may follow.
func fileToFlatten(tool *Tool, files hostFiles, cmd *cobra.Command, file string) (_ string, err error) {
	config := tool.config().DeepCopy()
	if file != "" {
		config, err = clientcmd.LoadFromFile(file)
		if err != nil {
			return "", err
		}
	}
	if isOn(cmd, "minify") {
		config.CurrentContext = cmp.Or(textFlag(cmd, "context"), config.CurrentContext)
		if err := clientcmdapi.MinifyConfig(config); err != nil {
			return "", err
		}
	}
	var all []clientcmdapi.Context
	for _, name := range slices.Sorted(maps.Keys(config.Clusters)) {
		cluster := config.Clusters[name]
		cluster.CertificateAuthority = besideKubeconfig(file, cluster.CertificateAuthority)
		all = append(all, clientcmdapi.Context{Cluster: name})
	}
	for _, name := range slices.Sorted(maps.Keys(config.AuthInfos)) {
		user := config.AuthInfos[name]
		user.ClientCertificate = besideKubeconfig(file, user.ClientCertificate)
		user.ClientKey = besideKubeconfig(file, user.ClientKey)
		all = append(all, clientcmdapi.Context{AuthInfo: name})
	}
	config, err = files.locateReferences(config, all...)
	if err != nil {
		return "", err
	}
	text, err := clientcmd.Write(*config)
	if err != nil {
		return "", err
	}
	return files.tempFile("the kubeconfig", text)
}

// besideKubeconfig reads a reference as the library does. Those of the lab's own are relative to the working folder.
func besideKubeconfig(file, reference string) string {
	return clientcmdapi.ResolvePath(reference, filepath.Dir(file))
}
