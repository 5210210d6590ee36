package kubectl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/kubectl/pkg/cmd/create"
	"k8s.io/kubectl/pkg/cmd/edit"
	"k8s.io/kubectl/pkg/cmd/util/editor"
	"k8s.io/kubectl/pkg/scheme"
	"k8s.io/kubectl/pkg/util"
)

func editCommand(r *run) *cobra.Command {
	return takeOver(edit.NewCmdEdit(r.factory, r.streams), func(cmd *cobra.Command, args []string) error {
		e, err := startEditing(r, cmd, args, true)
		if err != nil {
			return err
		}
		for _, info := range e.originals {
			info.Object.(*unstructured.Unstructured).SetManagedFields(nil)
		}
		e.save = e.patchDifference
		return e.loop()
	})
}

func (e *editing) helper(info *resource.Info) *resource.Helper {
	return resource.NewHelper(info.Client, info.Mapping).WithFieldManager(textFlag(e.cmd, "field-manager")).
		WithFieldValidation(e.validation).WithSubresource(textFlag(e.cmd, "subresource"))
}

func (e *editing) patchDifference(info *resource.Info) (verb string, err error) {
	edited := info.Object.(*unstructured.Unstructured)
	i := slices.IndexFunc(e.originals, func(info *resource.Info) bool {
		return info.Object.(*unstructured.Unstructured).GetUID() == edited.GetUID()
	})
	if i < 0 {
		return "", fmt.Errorf("no original object found for %s: metadata.uid cannot be changed", nameInEdit(info))
	}
	original := e.originals[i].Object.(*unstructured.Unstructured)
	if original.GroupVersionKind() != edited.GroupVersionKind() || original.GetName() != edited.GetName() {
		return "", errors.New("At least one of apiVersion, kind and name was changed")
	}
	before, _ := json.Marshal(original) // both came from JSON
	after, _ := json.Marshal(edited)
	if bytes.Equal(before, after) {
		return "skipped", nil
	}
	patchType := types.MergePatchType
	patch, err := jsonpatch.CreateMergePatch(before, after)
	if typed, unknown := scheme.Scheme.New(edited.GroupVersionKind()); unknown == nil {
		patchType = types.StrategicMergePatchType
		patch, err = strategicpatch.CreateTwoWayMergePatch(before, after, typed)
	}
	if err != nil {
		return "", err
	}
	if isOn(e.cmd, "output-patch") {
		fmt.Fprintf(e.streams.Out, "Patch: %s\n", patch)
	}
	info.Object, err = e.helper(info).Patch(info.Namespace, info.Name, patchType, patch, nil)
	return "edited", err
}

func createCommand(r *run) *cobra.Command {
	parent := create.NewCmdCreate(r.factory, r.streams)
	takeOver(child(parent, "deployment"), createDeployment(r))
	return takeOverWith(parent, func(cmd *cobra.Command, _ []string) error {
		if err := new(fileOptions(cmd)).RequireFilenameOrKustomize(); err != nil {
			return err
		}
		e, err := startEditing(r, cmd, nil, false)
		if err != nil {
			return err
		}
		e.save = func(info *resource.Info) (verb string, err error) {
			info.Object, err = e.helper(info).Create(info.Namespace, true, info.Object)
			return "created", err
		}
		return e.loop()
	}, "edit")
}

func editLastApplied(r *run, cmd *cobra.Command, args []string) error {
	e, err := startEditing(r, cmd, args, true)
	if err != nil {
		return err
	}
	for _, info := range e.originals {
		applied, _ := util.GetOriginalConfiguration(info.Object)
		if applied == nil {
			return errors.New("no last-applied-configuration annotation found on resources, to create the annotation, use command `kubectl apply set-last-applied --create-annotation`")
		}
		if info.Object, _, err = unstructured.UnstructuredJSONScheme.Decode(applied, nil, nil); err != nil {
			return err
		}
	}
	e.header = "# Please edit the 'last-applied-configuration' annotations below.\n# Lines beginning with a '#' will be ignored, and an empty file will abort the edit.\n#\n"
	e.save = func(info *resource.Info) (verb string, err error) {
		patch, _, patchType, err := editor.GetApplyPatch(info.Object.(*unstructured.Unstructured))
		if err == nil {
			_, err = e.helper(info).Patch(info.Namespace, info.Name, patchType, patch, nil)
		}
		return "edited", err
	}
	return e.loop()
}
