package kustomize

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/kustomize/api/types"
)

// An amendment changes a kustomization as a command's arguments say.
type amendment func(k *types.Kustomization, args []string) error

func (f folder) amending(use, short string, amend amendment) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, RunE: func(_ *cobra.Command, args []string) error {
		return f.edit(func(k *types.Kustomization) error { return amend(k, args) })
	}}
}

func group(name, short string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		return fmt.Errorf("starkube does not simulate \"%s %s\"", cmd.CommandPath(), args[0])
	}
	cmd.AddCommand(members...)
	return cmd
}

func (f folder) editCommand() *cobra.Command {
	resources := func(k *types.Kustomization) *[]string { return &k.Resources }
	components := func(k *types.Kustomization) *[]string { return &k.Components }
	return group("edit", "Change the kustomization in the working folder",
		group("set", "Set a field",
			f.amending("image NAME[=NEW][:TAG][@DIGEST]...", "Replace images", setImages),
			f.amending("replicas NAME=COUNT...", "Set numbers of replicas", setReplicas),
			f.setText("namespace", "namespace", func(k *types.Kustomization) *string { return &k.Namespace }),
			f.setText("nameprefix", "prefix", func(k *types.Kustomization) *string { return &k.NamePrefix }),
			f.setText("namesuffix", "suffix", func(k *types.Kustomization) *string { return &k.NameSuffix }),
			f.setPairs(labels), f.setPairs(annotations),
		),
		group("add", "Add an item",
			f.addPaths("resource", resources), f.addPaths("base", resources), f.addPaths("component", components),
			f.addPairs(labels), f.addPairs(annotations), f.addConfigMap(), f.addSecret(), f.addPatch(),
		),
		group("remove", "Remove an item",
			f.removePaths("resource", resources), f.removePaths("component", components), f.removePairs(labels), f.removePairs(annotations),
		),
		f.amending("fix", "Replace deprecated fields, other than vars", func(k *types.Kustomization, _ []string) error { return f.fix(k) }),
	)
}

func (f folder) setText(name, noun string, field func(*types.Kustomization) *string) *cobra.Command {
	return f.amending(name+" VALUE", "Set the "+noun, func(k *types.Kustomization, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("must specify exactly one %s value", noun)
		}
		*field(k) = args[0]
		return nil
	})
}

const imageFormats = `invalid format of image, use one of the following options:
- <image>=<newimage>:<newtag>
- <image>=<newimage>@<digest>
- <image>=<newimage>:<newtag>@<digest>
- <image>=<newimage>
- <image>:<newtag>
- <image>:<newtag>@<digest>
- <image>@<digest>`

// setImages replaces each image's entry. An asterisk keeps that part of it.
func setImages(k *types.Kustomization, args []string) error {
	if len(args) == 0 {
		return errors.New("no image specified")
	}
	for _, arg := range args {
		image, ok := parseImage(arg)
		if !ok {
			return errors.New(imageFormats)
		}
		var old types.Image
		if i := slices.IndexFunc(k.Images, func(other types.Image) bool { return other.Name == image.Name }); i >= 0 {
			old = k.Images[i]
			k.Images = slices.Delete(k.Images, i, i+1)
		}
		for part, kept := range map[*string]string{&image.NewName: old.NewName, &image.NewTag: old.NewTag, &image.Digest: old.Digest} {
			if *part == "*" {
				*part = kept
			}
		}
		k.Images = append(k.Images, image)
	}
	slices.SortStableFunc(k.Images, func(a, b types.Image) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

func parseImage(text string) (image types.Image, ok bool) {
	name, reference, renamed := strings.Cut(text, "=")
	if !renamed {
		reference = text
	}
	reference, image.Digest, _ = strings.Cut(reference, "@")
	if colon := strings.LastIndex(reference, ":"); colon > strings.LastIndex(reference, "/") {
		reference, image.NewTag = reference[:colon], reference[colon+1:]
	}
	if image.Name = reference; renamed {
		image.Name, image.NewName = name, reference
	}
	return image, renamed || image.NewTag != "" || image.Digest != ""
}

func setReplicas(k *types.Kustomization, args []string) error {
	if len(args) == 0 {
		return errors.New("no replicas specified")
	}
	for _, arg := range args {
		name, text, _ := strings.Cut(arg, "=")
		count, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return errors.New("invalid format of replica, use the following format: <name>=<count>")
		}
		k.Replicas = slices.DeleteFunc(k.Replicas, func(other types.Replica) bool { return other.Name == name })
		k.Replicas = append(k.Replicas, types.Replica{Name: name, Count: count})
	}
	slices.SortStableFunc(k.Replicas, func(a, b types.Replica) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

func (f folder) addPatch() *cobra.Command {
	var patch types.Patch
	var target types.Selector
	cmd := f.amending("patch", "Add a patch", func(k *types.Kustomization, _ []string) error {
		switch {
		case patch.Patch != "" && patch.Path != "":
			return errors.New("patch and path can't be set at the same time")
		case patch.Patch == "" && patch.Path == "":
			return errors.New("must provide either patch or path")
		case target != types.Selector{}:
			patch.Target = &target
		}
		if !slices.ContainsFunc(k.Patches, func(other types.Patch) bool { return other.Equals(patch) }) {
			k.Patches = append(k.Patches, patch)
		}
		return nil
	})
	cmd.Flags().StringVar(&patch.Path, "path", "", "the patch's file")
	cmd.Flags().StringVar(&patch.Patch, "patch", "", "the patch itself")
	for name, value := range map[string]*string{
		"group": &target.Group, "version": &target.Version, "kind": &target.Kind, "name": &target.Name, "namespace": &target.Namespace,
		"label-selector": &target.LabelSelector, "annotation-selector": &target.AnnotationSelector,
	} {
		cmd.Flags().StringVar(value, name, "", "the target's "+name)
	}
	return cmd
}

//nolint:staticcheck // the deprecated fields are the subject
func (f folder) fix(k *types.Kustomization) error {
	k.Patches = append(k.Patches, k.PatchesJson6902...)
	for _, text := range k.PatchesStrategicMerge {
		if _, err := f.files.Stat(string(text)); err == nil {
			k.Patches = append(k.Patches, types.Patch{Path: string(text)})
		} else {
			k.Patches = append(k.Patches, types.Patch{Patch: string(text)})
		}
	}
	if len(k.CommonLabels) > 0 {
		k.Labels = append(k.Labels, types.Label{Pairs: k.CommonLabels, IncludeSelectors: true})
	}
	k.PatchesJson6902, k.PatchesStrategicMerge, k.CommonLabels = nil, nil, nil
	_, err := fmt.Fprint(f.Stdout, "\nFixed fields:\n  patchesJson6902 -> patches\n  patchesStrategicMerge -> patches\n  commonLabels -> labels\n")
	return err
}
