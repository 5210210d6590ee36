package builtins

import (
	"cmp"

	"go.starlark.net/starlark"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/starkube/starkube/builtins/internal/kube"
)

// Remote is a real cluster, which a session drives in real time.
type Remote struct {
	// Name is shown to the user, as a kubeconfig's context is.
	Name   string
	Config *rest.Config
	// Namespace is where builtins act unless they are told otherwise. The default is "default".
	Namespace string
}

var simulatedBuiltin = Builtin{
	Name: "simulated", Group: "nodes",
	Doc: `Returns True on an in-memory cluster, and False on a real one.
Builtins such as image and stop_node fail on a real cluster, so a script for both asks first.`,
	Example: `if simulated():
    image("shop", startup_time="20s")`,
	Run: func(c *Call) (starlark.Value, error) { return starlark.Bool(c.session.env.Remote == nil), c.Unpack() },
}

func simulatedOnly(b Builtin) Builtin {
	run := b.Run
	b.Run = func(c *Call) (starlark.Value, error) {
		if c.session.env.Remote != nil {
			return nil, kube.ErrSimulatedOnly
		}
		return run(c)
	}
	return b
}

// connect points the builtins at the real cluster, if there is one. The in-memory one is then used only
// to format tables.
func (s *session) connect() (err error) {
	if s.env.Remote != nil {
		if s.client, err = kube.Remote(s.env.Remote.Config, s.namespace(), s.env.Cluster); err == nil {
			s.kinds = kube.NewKinds(s.client)
		}
	}
	return err
}

func (s *session) namespace() string {
	if s.env.Remote == nil {
		return metav1.NamespaceDefault
	}
	return cmp.Or(s.env.Remote.Namespace, metav1.NamespaceDefault)
}
