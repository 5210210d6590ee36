package kustomize

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/starkube/starkube/internal/yamlsize"
)

// glob lists the files that match a pattern in its last element. A URL stands for itself.
func (f folder) glob(pattern string) (names []string, err error) {
	if _, err = f.files.Stat(pattern); err == nil || isRemote(pattern) {
		return []string{pattern}, nil
	}
	entries, _ := f.files.ReadDir(filepath.Dir(pattern))
	for _, entry := range entries {
		if matches, _ := filepath.Match(filepath.Base(pattern), entry.Name()); matches {
			names = append(names, filepath.Join(filepath.Dir(pattern), entry.Name()))
		}
	}
	if names == nil {
		return nil, fmt.Errorf("%s has no match: %w", pattern, err)
	}
	return names, nil
}

// extend adds to a list the files that match patterns, other than the kustomization itself.
func (f folder) extend(list *[]string, patterns []string, verify bool) (err error) {
	for _, pattern := range patterns {
		names := []string{pattern}
		if verify {
			if names, err = f.glob(pattern); err != nil {
				return err
			}
		}
		for _, name := range names {
			if slices.Contains(*list, name) {
				fmt.Fprintln(f.Stderr, name, "already in kustomization file")
			} else if name != f.kustomizationName() {
				*list = append(*list, name)
			}
		}
	}
	return nil
}

func (f folder) addPaths(noun string, list func(*types.Kustomization) *[]string) *cobra.Command {
	var unverified bool
	cmd := f.amending(noun+" PATH...", "Add "+noun+"s", func(k *types.Kustomization, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("must specify a %s file", noun)
		}
		return f.extend(list(k), args, !unverified)
	})
	cmd.Flags().BoolVar(&unverified, "no-verify", false, "add a path that does not exist")
	return cmd
}

func (f folder) removePaths(noun string, list func(*types.Kustomization) *[]string) *cobra.Command {
	return f.amending(noun+" PATH...", "Remove "+noun+"s", func(k *types.Kustomization, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("must specify a %s file", noun)
		}
		for _, pattern := range args {
			*list(k) = slices.DeleteFunc(*list(k), func(name string) bool {
				matches, _ := filepath.Match(pattern, name)
				return matches
			})
		}
		return nil
	})
}

func (f folder) createCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "create", Aliases: []string{"init"}, Short: "Write a kustomization in the working folder"}
	flags := cmd.Flags()
	resources := flags.StringSlice("resources", nil, "files and folders")
	namespace, prefix, suffix := flags.String("namespace", "", "the namespace"), flags.String("nameprefix", "", "a prefix for names"), flags.String("namesuffix", "", "a suffix for names")
	labelPairs, annotationPairs := flags.StringSlice("labels", nil, "KEY:VALUE pairs"), flags.StringSlice("annotations", nil, "KEY:VALUE pairs")
	detect, recursive := flags.Bool("autodetect", false, "add the manifests in the folder"), flags.Bool("recursive", false, "also those in folders below")
	cmd.RunE = func(*cobra.Command, []string) error {
		if f.kustomizationName() != "" {
			return errors.New("kustomization file already exists")
		}
		return f.rewrite(konfig.DefaultKustomizationFileName(), nil, func(k *types.Kustomization) error {
			k.Namespace, k.NamePrefix, k.NameSuffix = *namespace, *prefix, *suffix
			err := f.extend(&k.Resources, *resources, true)
			if *detect {
				err = errors.Join(err, f.extend(&k.Resources, f.manifestsIn(".", *recursive), false))
			}
			if len(*labelPairs) > 0 {
				err = errors.Join(err, labels.put(labels.field(k), *labelPairs, true))
			}
			if len(*annotationPairs) > 0 {
				err = errors.Join(err, annotations.put(annotations.field(k), *annotationPairs, true))
			}
			return err
		})
	}
	return cmd
}

// manifestsIn lists the files that hold objects. A folder with a kustomization stands for all that is in it.
func (f folder) manifestsIn(dir string, recursive bool) (names []string) {
	entries, _ := f.files.ReadDir(dir)
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		switch {
		case slices.Contains(konfig.RecognizedKustomizationFileNames(), entry.Name()):
			return []string{dir}
		case entry.IsDir() && recursive:
			names = append(names, f.manifestsIn(name, true)...)
		case !entry.IsDir() && f.holdsObjects(name):
			names = append(names, name)
		}
	}
	return names
}

func (f folder) holdsObjects(name string) bool {
	data, err := f.files.ReadFile(name)
	if err != nil || yamlsize.Check(data) != nil {
		return false
	}
	_, err = provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes(data)
	return err == nil
}

func isRemote(path string) bool {
	return strings.Contains(path, "://") || strings.HasPrefix(path, "github.com/") || strings.HasPrefix(path, "git@")
}
