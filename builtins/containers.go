package builtins

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/cmd/util/podcmd"
	"k8s.io/kubectl/pkg/polymorphichelpers"
	"k8s.io/kubectl/pkg/util/podutils"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

var logsBuiltin = Builtin{
	Name: "logs", Group: "containers",
	Params: "pod, container=None, *, previous=False, follow=False, tail=None, since=None, timestamps=False, selector=None, namespace=None",
	Doc: `Returns what a container has written.
pod is a name or a target; a workload or a Service stands for one of its pods. The logs of several pods follow one
another. follow=True lets time pass until the container has ended or the cluster has settled.`,
	Example: `run("hello", "busybox", ["echo", "hi"], restart="Never")
wait("pod/hello", "Succeeded")
assert.eq(logs("hello"), "hi\n")`,
	Run: func(c *Call) (starlark.Value, error) {
		var what starlark.Value
		var options corev1.PodLogOptions
		var container string
		var tail optionalInt
		var since duration
		if err := c.Unpack(&what, &container, &options.Previous, &options.Follow, &tail, &since, &options.Timestamps); err != nil {
			return nil, err
		}
		if tail.given {
			options.TailLines = new(int64(tail.value))
		}
		if since.Duration > 0 {
			options.SinceSeconds = new(int64(math.Ceil(since.Seconds())))
		}
		pods, err := c.finder().pods(what)
		var text strings.Builder
		for i := 0; i < len(pods) && err == nil; i++ {
			options.Container = containerOf(pods[i], container)
			err = c.client().Logs(c.Context(), pods[i].Namespace, pods[i].Name, options, &text)
		}
		return starlark.String(text.String()), err
	},
}

var execBuiltin = Builtin{
	Name: "exec", Group: "containers", Params: "pod, command, *, container=None, stdin=None, selector=None, namespace=None",
	Doc: `Runs a command in a container, lets time pass until it has ended, and returns its output.
pod is as for logs. command is a list of words, or a line for the container's sh. If its exit status is not 0, exec
fails with all that it wrote.`,
	Example: `run("box", "busybox", ["sleep", "3600"])
wait("pod/box")
assert.eq(exec("box", "hostname | tr a-z A-Z"), "BOX\n")`,
	Run: func(c *Call) (starlark.Value, error) {
		var what, input starlark.Value
		var command commandWords
		var container string
		if err := c.Unpack(&what, &command, &container, &input); err != nil {
			return nil, err
		}
		pod, err := c.finder().pod(what)
		if err != nil {
			return nil, err
		}
		var stdout, stderr strings.Builder
		exec := cluster.Exec{Namespace: pod.Namespace, Pod: pod.Name, Container: containerOf(pod, container), Command: command, Stdout: &stdout, Stderr: &stderr}
		if text, ok := input.(starlark.String); ok {
			exec.Stdin = strings.NewReader(string(text))
		} else if input != nil {
			return nil, fmt.Errorf("for parameter stdin: got %s, want string", input.Type())
		}
		status, err := c.client().Exec(c.Context(), exec)
		if err == nil && status != 0 {
			return nil, errors.New(strings.TrimSpace(fmt.Sprintf("command terminated with exit code %d\n%s%s", status, &stdout, &stderr)))
		}
		io.WriteString(c.session.env.Stderr, stderr.String())
		return starlark.String(stdout.String()), err
	},
}

type commandWords []string

func (w *commandWords) Unpack(v starlark.Value) error {
	if line, ok := v.(starlark.String); ok {
		*w = commandWords{"sh", "-c", string(line)}
	} else if err := (*texts)(w).Unpack(v); err != nil {
		return err
	} else if len(*w) == 0 {
		return errors.New("you must specify at least one command for the container")
	}
	return nil
}

// containerOf picks the container as kubectl does, and leaves a wrong name for the server to refuse.
func containerOf(pod *corev1.Pod, name string) string {
	return cmp.Or(name, pod.Annotations[podcmd.DefaultContainerAnnotationName], pod.Spec.Containers[0].Name)
}

// pods returns the pods of a target, in which an object that selects pods stands for its first ready pod, or else its first.
func (f finder) pods(v starlark.Value) (pods []*corev1.Pod, _ error) {
	t, err := f.target(f.namesOf("pod", v), "")
	if err != nil {
		return nil, err
	}
	objects, err := f.find(t, false)
	if err == nil && len(objects) == 0 {
		err = errors.New(t.noResources())
	}
	for i := 0; i < len(objects) && err == nil; i++ {
		pod, isPod := objects[i].(*corev1.Pod)
		if !isPod {
			pod, err = f.podBehind(objects[i])
		}
		pods = append(pods, pod)
	}
	return pods, err
}

func (f finder) pod(v starlark.Value) (*corev1.Pod, error) {
	pods, err := f.pods(v)
	if err != nil {
		return nil, err
	} else if len(pods) > 1 {
		return nil, fmt.Errorf("the target has %d pods, want one", len(pods))
	}
	return pods[0], nil
}

func (f finder) podBehind(obj cluster.Object) (*corev1.Pod, error) {
	namespace, selector, err := polymorphichelpers.SelectorsForObject(obj)
	if err != nil {
		return nil, fmt.Errorf("%s selects no pods", kube.ShortName(obj))
	}
	objects, err := f.client.List(f.ctx, corev1.SchemeGroupVersion.WithKind("Pod"), namespace, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil || len(objects) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s has no pods", kube.ShortName(obj)))
	}
	live := slices.IndexFunc(objects, func(pod cluster.Object) bool {
		return pod.GetDeletionTimestamp() == nil && podutils.IsPodReady(pod.(*corev1.Pod))
	})
	return objects[max(live, 0)].(*corev1.Pod), nil
}
