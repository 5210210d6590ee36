package builtins

import (
	"fmt"

	"go.starlark.net/starlark"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/kubectl/pkg/polymorphichelpers"
	"k8s.io/kubectl/pkg/util"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/manifest"
	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
)

const applyManager = "kubectl-client-side-apply"

var applyBuiltin = Builtin{
	Name: "apply", Group: "objects", Params: "manifest, *, namespace=None, record=False",
	Doc: `Creates objects or brings them up to date, as kubectl apply does.
The manifest is YAML or JSON, a dict, a path relative to the script (a file, a folder or a kustomization), or a list
of those. Returns the object, or a list if there are several. An object that is refused is left as it was, and the
others are still applied.`,
	Example: `apply("""
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  color: blue
""")
assert.eq(get("cm/settings").data.color, "blue")`,
	Run: func(c *Call) (starlark.Value, error) {
		var source starlark.Value
		if err := c.Unpack(&source); err != nil {
			return nil, err
		}
		return c.manifests().submitAll(source, "apply", c.writer().apply)
	},
}

func (w writer) apply(m manifest.Manifest, ref cluster.Ref) (*value.Object, error) {
	if ref.Name == "" && m.GetGenerateName() != "" {
		return nil, m.Origin.Errorf("metadata.generateName", "from %s: cannot use generate name with apply", m.GetGenerateName())
	} else if ref.Name == "" {
		return nil, m.Origin.Errorf("metadata", "resource name may not be empty")
	}
	live, err := w.client.Get(w.ctx, ref)
	if apierrors.IsNotFound(err) {
		if err := util.CreateApplyAnnotation(m.Unstructured, unstructured.UnstructuredJSONScheme); err != nil {
			return nil, err
		}
		return w.create(m, applyManager)
	} else if err != nil {
		return nil, err
	}
	wanted, err := util.GetModifiedConfiguration(m.Unstructured, true, unstructured.UnstructuredJSONScheme)
	if err != nil {
		return nil, err
	}
	previous, applied := live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]
	if !applied {
		warning.AddWarning(w.ctx, "", fmt.Sprintf("resource %s is missing the %s annotation which is required by "+
			"kubectl apply. The missing annotation will be patched automatically.", kube.ShortName(live), corev1.LastAppliedConfigAnnotation))
	}
	difference, err := kube.ThreeWayPatch([]byte(previous), wanted, live)
	outcome := " unchanged"
	if err == nil && difference != nil {
		outcome = " configured"
		options := metav1.PatchOptions{FieldManager: applyManager, FieldValidation: metav1.FieldValidationStrict}
		live, err = w.client.Patch(w.ctx, ref, kube.PatchTypeFor(live), difference, options)
	}
	if err != nil {
		return nil, refused(m, "patching", err)
	}
	return value.Written(live, kube.FullName(live)+outcome), nil
}

var createBuiltin = Builtin{
	Name: "create", Group: "objects", Params: "manifest, *, namespace=None, record=False",
	Doc: `Creates objects, and fails for one that exists.
It takes the same manifests as apply, and also those with a generateName.`,
	Example: `load("@stdlib//manifests.star", "deployment")
create(deployment("web", "nginx", replicas=2))
assert.fails(lambda: create(deployment("web", "nginx")), "already exists")`,
	Run: func(c *Call) (starlark.Value, error) {
		var source starlark.Value
		if err := c.Unpack(&source); err != nil {
			return nil, err
		}
		return c.manifests().submitAll(source, "create", func(m manifest.Manifest, _ cluster.Ref) (*value.Object, error) {
			return c.writer().create(m, "kubectl-create")
		})
	},
}

func (w writer) create(m manifest.Manifest, manager string) (*value.Object, error) {
	created, err := w.client.Create(w.ctx, m.Unstructured, metav1.CreateOptions{FieldManager: manager, FieldValidation: metav1.FieldValidationStrict})
	if err != nil {
		return nil, refused(m, "creating", err)
	}
	return value.Written(created, kube.FullName(created)+" created"), nil
}

// generate creates an object that a verb such as run has built.
func (w writer) generate(obj cluster.Object, verb string, arguments []string, outcome string) (starlark.Value, error) {
	if w.common.record {
		recordCause(obj, w.commandLine(verb, arguments))
	}
	created, err := w.client.Create(w.ctx, obj, metav1.CreateOptions{FieldManager: "kubectl-" + verb})
	if err != nil {
		return nil, err
	}
	return value.Written(created, kube.FullName(created)+" "+outcome), nil
}

func recordCause(obj metav1.Object, cause string) {
	annotations := obj.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[polymorphichelpers.ChangeCauseAnnotation] = cause
	obj.SetAnnotations(annotations)
}
