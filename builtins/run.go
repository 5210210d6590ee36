package builtins

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var runBuiltin = Builtin{
	Name: "run", Group: "objects",
	Params: `name, image, command=None, *, args=None, restart="Always", labels=None, env=None, port=None, namespace=None, record=False`,
	Doc: `Creates a pod with one container, as kubectl run does.
command and args are lists of words. The pod is labelled run=NAME unless labels are given.`,
	Example: `run("shell", "ubuntu", ["tail", "-f", "/dev/null"], restart="Never")
wait("pod/shell", "Ready")`,
	Run: func(c *Call) (starlark.Value, error) {
		var container corev1.Container
		var labels, env pairs
		var port int32
		restart := string(corev1.RestartPolicyAlways)
		err := c.Unpack(&container.Name, &container.Image, (*texts)(&container.Command), (*texts)(&container.Args), &restart, &labels, &env, &port)
		if err != nil {
			return nil, err
		}
		arguments := []string{container.Name, "--image=" + container.Image, "--restart=" + restart}
		if len(labels) > 0 {
			arguments = append(arguments, "--labels="+strings.Join(labels.words(), ","))
		} else {
			labels = pairs{{key: "run", value: container.Name}}
		}
		for _, variable := range env {
			container.Env = append(container.Env, corev1.EnvVar{Name: variable.key, Value: variable.value})
			arguments = append(arguments, "--env="+variable.key+"="+variable.value)
		}
		if port != 0 {
			container.Ports = []corev1.ContainerPort{{ContainerPort: port}}
			arguments = append(arguments, fmt.Sprint("--port=", port))
		}
		if words := slices.Concat(container.Command, container.Args); len(words) > 0 {
			arguments = slices.Concat(arguments, flag("command", len(container.Command) > 0), []string{"--"}, words)
		}
		return c.writer().generate(&corev1.Pod{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
			ObjectMeta: metav1.ObjectMeta{Name: container.Name, Namespace: c.finder().scope(), Labels: labels.toMap()},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{container}, RestartPolicy: corev1.RestartPolicy(restart)},
		}, "run", arguments, "created")
	},
}
