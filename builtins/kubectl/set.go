package kubectl

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubectl/pkg/cmd/set"
	"k8s.io/kubectl/pkg/polymorphichelpers"

	"github.com/starkube/starkube/builtins/internal/override"
)

type updatePodSpec = polymorphichelpers.UpdatePodSpecForObjectFunc

// sortEnv sorts the variables that `set env --from` adds in the order of a Go map, since that order would decide the
// template's hash. The library offers no hook for it but this variable.
var sortEnv = override.Variable(&polymorphichelpers.UpdatePodSpecForObjectFn, func(usual updatePodSpec) updatePodSpec {
	return func(obj runtime.Object, change func(*corev1.PodSpec) error) (bool, error) {
		if !insideCommand() {
			return usual(obj, change)
		}
		return usual(obj, func(spec *corev1.PodSpec) error {
			before := slices.Concat(spec.InitContainers, spec.Containers)
			err := change(spec)
			for i, container := range slices.Concat(spec.InitContainers, spec.Containers) {
				if i < len(before) {
					sortImported(container.Env, before[i].Env)
				}
			}
			return err
		})
	}
})

// sortImported orders the new references at the end of env.
func sortImported(env, before []corev1.EnvVar) {
	first := len(env)
	for first > 0 && env[first-1].ValueFrom != nil && !slices.ContainsFunc(before, func(v corev1.EnvVar) bool { return v.Name == env[first-1].Name }) {
		first--
	}
	slices.SortFunc(env[first:], func(a, b corev1.EnvVar) int { return cmp.Compare(a.Name, b.Name) })
}

func setCommand(r *run) *cobra.Command {
	streams, warnings := r.streams, &sortedWarnings{to: r.streams.ErrOut}
	streams.ErrOut, streams.Out = warnings, afterWarnings{r.streams.Out, warnings}
	r.cleanups.add(warnings.flush)
	r.cleanups.add(sortEnv.Hold()) // every subcommand reads the variable
	return set.NewCmdSet(r.factory, streams)
}

// sortedWarnings holds back the warnings about keys until something else is written.
type sortedWarnings struct {
	to   io.Writer
	held [][]byte
}

func (w *sortedWarnings) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte(" transferred to ")) {
		w.held = append(w.held, bytes.Clone(line))
		return len(line), nil
	}
	return afterWarnings{w.to, w}.Write(line)
}

func (w *sortedWarnings) flush() {
	slices.SortFunc(w.held, bytes.Compare)
	for _, line := range w.held {
		_, _ = w.to.Write(line)
	}
	w.held = nil
}

type afterWarnings struct {
	io.Writer
	warnings *sortedWarnings
}

func (a afterWarnings) Write(data []byte) (int, error) {
	a.warnings.flush()
	return a.Writer.Write(data)
}
