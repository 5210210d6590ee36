package helm

import (
	"errors"
	"fmt"
	"io"
	"log/slog"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/starkube/starkube/builtins/internal/override"
)

// fieldManager names Helm in managedFields. The library would otherwise take the name of the executable.
var fieldManager = override.Variable(&kube.ManagedFieldsManager, func(string) string { return "helm" })

// context returns the clients and the namespace that kubectl would use.
func (r *run) context() (cmdutil.Factory, string, error) {
	o := r.options
	flags := []string{"--namespace", o.namespace, "--kubeconfig", o.kubeconfig, "--context", o.context, "--token", o.token, "--as", o.user}
	for _, group := range o.groups {
		flags = append(flags, "--as-group", group)
	}
	factory, err := r.kubectl.Connect(r.clients, &r.Command, flags...)
	if err != nil {
		return nil, "", err
	}
	if _, err := factory.ToRESTConfig(); err != nil && o.context != "" {
		return nil, "", fmt.Errorf("kubernetes cluster unreachable: %w", err)
	}
	namespace, _, err := factory.ToRawKubeConfigLoader().Namespace()
	return factory, namespace, err
}

// connect fills in the configuration of an action, and returns the namespace.
func (r *run) connect(config *action.Configuration, allNamespaces bool) (string, error) {
	factory, namespace, err := r.context()
	if err != nil {
		return "", err
	}
	clients, err := factory.KubernetesClientSet()
	if err != nil {
		return "", err
	}
	client := &kube.Client{Factory: factory, Namespace: namespace}
	client.SetLogger(r.log.Handler())
	config.SetLogger(r.log.Handler())
	config.RESTClientGetter = sortingGetter{RESTClientGetter: factory, config: config}
	config.KubeClient = orderedClient{client, r, factory, clients}
	config.CustomTemplateFuncs = r.templateFunctions()
	config.HookOutputFunc = func(_, _, _ string) io.Writer { return slog.NewLogLogger(r.log.Handler(), slog.LevelInfo).Writer() }
	if allNamespaces {
		namespace = metav1.NamespaceAll
	}
	config.Releases = r.storage(clients.CoreV1().Secrets(namespace))
	return namespace, nil
}

// connected makes do wait for config to be filled in, which needs the parsed flags.
func (r *run) connected(config *action.Configuration, do func(args []string) error) func([]string) error {
	return func(args []string) error {
		if _, err := r.connect(config, false); err != nil {
			return err
		}
		return do(args)
	}
}

// orderedClient is the library's client, but it writes one object at a time and waits on the cluster's clock.
type orderedClient struct {
	kube.Interface
	run     *run
	factory cmdutil.Factory
	clients kubernetes.Interface
}

func (c orderedClient) Create(resources kube.ResourceList, options ...kube.ClientCreateOption) (*kube.Result, error) {
	if len(resources) == 0 {
		return c.Interface.Create(resources, options...)
	}
	var failures []error
	for i := range resources {
		_, err := c.Interface.Create(resources[i:i+1], options...)
		failures = append(failures, err)
	}
	if err := errors.Join(failures...); err != nil {
		return nil, err
	}
	return &kube.Result{Created: resources}, nil
}

func (c orderedClient) Delete(resources kube.ResourceList, policy metav1.DeletionPropagation) (_ *kube.Result, failures []error) {
	if len(resources) == 0 {
		return c.Interface.Delete(resources, policy)
	}
	for i := range resources {
		_, errs := c.Interface.Delete(resources[i:i+1], policy)
		failures = append(failures, errs...)
	}
	if failures != nil {
		return nil, failures
	}
	return &kube.Result{Deleted: resources}, nil
}

func (c orderedClient) GetWaiter(strategy kube.WaitStrategy) (kube.Waiter, error) {
	return waiter{c, strategy}, nil
}
