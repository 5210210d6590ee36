package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/starkube/starkube/"

// mayImport lists, for each top-level folder, the others that it may use.
var mayImport = map[string][]string{
	"cmd":      {"interp", "builtins", "cluster", "scripts", "internal"},
	"interp":   {"builtins", "cluster", "stdlib", "internal"},
	"builtins": {"cluster", "stdlib", "internal"},
	"cluster":  {"internal"},
}

// optionalTools are heavy, so only the command and they themselves import them.
var optionalTools = []string{"builtins/kubectl", "builtins/shell", "builtins/helm", "builtins/kustomize", "builtins/stern"}

func isTool(pkg string) bool {
	return slices.ContainsFunc(optionalTools, func(tool string) bool { return strings.HasPrefix(pkg+"/", tool+"/") })
}

// layers are the folders of cluster/internal. Each may import only those before it.
var layers = []string{"sim", "guest", "api", "control", "node", "controllers", "addons", "core", "restapi"}

func isAddon(pkg string) bool {
	return strings.HasSuffix(pkg, "/addons/ingressnginx") || strings.HasSuffix(pkg, "/addons/gateway")
}

func layerFault(pkg, imported string) string {
	from, isInside := strings.CutPrefix(pkg, "cluster/internal/")
	to, isLayer := strings.CutPrefix(imported, module+"cluster/internal/")
	from, _, _ = strings.Cut(from, "/")
	to, _, _ = strings.Cut(to, "/")
	switch {
	case !isInside:
		return ""
	case !slices.Contains(layers, from):
		return "every package of cluster/internal belongs to a layer"
	case isLayer && slices.Index(layers, to) > slices.Index(layers, from):
		return "a layer imports only those below it"
	case from == "guest" && (strings.Contains(imported, "k8s.io/") || imported == module+"internal/podstate"):
		return "the guest operating system knows nothing of Kubernetes"
	case isAddon(imported) && pkg != "cluster/internal/addons":
		return "only the table of add-ons knows one by name"
	case from == "api" && isLayer && to == "guest":
		return "the API server knows nothing of containers' insides"
	}
	return ""
}

func importFault(pkg, imported string) string {
	from, _, _ := strings.Cut(pkg, "/")
	own, isOwn := strings.CutPrefix(imported, module)
	to, _, _ := strings.Cut(own, "/")
	switch {
	case from == "cluster" && strings.HasPrefix(imported, "go.starlark.net"):
		return "the cluster knows nothing of Starlark"
	case isOwn && from != to && !slices.Contains(mayImport[from], to):
		return "imports point from cmd to interp to builtins to cluster"
	case isOwn && isTool(own) && !isTool(pkg) && from != "cmd":
		return "only the command wires in the optional tools"
	}
	return layerFault(pkg, imported)
}

func TestImportsPointOneWay(t *testing.T) {
	root, checked := os.DirFS("../.."), 0
	err := fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || strings.HasPrefix(name, ".") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			checked++
			if fault := importFault(path.Dir(name), strings.Trim(spec.Path.Value, `"`)); fault != "" {
				t.Errorf("%s imports %s: %s", name, spec.Path.Value, fault)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}

func TestEmbeddingCostsNeitherHelmNorKubectlsCommands(t *testing.T) {
	output, err := exec.Command("go", "list", "-deps", module+"interp", module+"cluster").Output()
	packages := strings.Fields(string(output))
	if err != nil || !slices.Contains(packages, "k8s.io/api/core/v1") {
		t.Fatalf("go list gave %d packages: %v", len(packages), err)
	}
	for _, pkg := range packages {
		// The library's drain, describers and rollout history bring cmd/util, which defines no command.
		if strings.HasPrefix(pkg, "helm.sh/") || strings.HasPrefix(pkg, "k8s.io/kubectl/pkg/cmd") && !strings.HasPrefix(pkg, "k8s.io/kubectl/pkg/cmd/util") {
			t.Errorf("interp or cluster depends on %s", pkg)
		}
	}
}
