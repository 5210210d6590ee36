// Package kubecontext edits the lab's kubeconfig as kind and minikube edit the user's.
package kubecontext

import (
	"context"
	"io"
	"strings"

	"github.com/starkube/starkube/cluster"
)

// config runs `kubectl config`, and returns nothing if that fails.
func config(ctx context.Context, kubectl cluster.Program, args ...string) string {
	var output strings.Builder
	kubectl(ctx, &cluster.Command{Args: append([]string{"kubectl", "config"}, args...), Stdout: &output, Stderr: io.Discard})
	return strings.TrimSpace(output.String())
}

// Current is the name of the current context, or nothing.
func Current(ctx context.Context, kubectl cluster.Program) string {
	return config(ctx, kubectl, "current-context")
}

// Rename replaces the current context by the administrator's, under a new name and in the namespace "default".
func Rename(ctx context.Context, kubectl cluster.Program, name string) {
	Remove(ctx, kubectl)
	config(ctx, kubectl, "set-context", name, "--cluster=lab", "--user=lab", "--namespace=default")
	config(ctx, kubectl, "use-context", name)
}

// Remove deletes the current context, so that kubectl finds no cluster.
func Remove(ctx context.Context, kubectl cluster.Program) {
	if current := Current(ctx, kubectl); current != "" {
		config(ctx, kubectl, "delete-context", current)
		config(ctx, kubectl, "unset", "current-context")
	}
}
