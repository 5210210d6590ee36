package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/kustomize/api/types"
)

func (f folder) addConfigMap() *cobra.Command {
	return f.addGenerator("configmap", func(k *types.Kustomization, id types.GeneratorArgs) *types.GeneratorArgs {
		i := slices.IndexFunc(k.ConfigMapGenerator, func(g types.ConfigMapArgs) bool { return g.Name == id.Name && g.Namespace == id.Namespace })
		if i < 0 {
			i, k.ConfigMapGenerator = len(k.ConfigMapGenerator), append(k.ConfigMapGenerator, types.ConfigMapArgs{GeneratorArgs: id})
		}
		return &k.ConfigMapGenerator[i].GeneratorArgs
	})
}

func (f folder) addSecret() *cobra.Command {
	var secretType string
	cmd := f.addGenerator("secret", func(k *types.Kustomization, id types.GeneratorArgs) *types.GeneratorArgs {
		i := slices.IndexFunc(k.SecretGenerator, func(g types.SecretArgs) bool { return g.Name == id.Name && g.Namespace == id.Namespace })
		if i < 0 {
			i, k.SecretGenerator = len(k.SecretGenerator), append(k.SecretGenerator, types.SecretArgs{GeneratorArgs: id, Type: secretType})
		}
		return &k.SecretGenerator[i].GeneratorArgs
	})
	cmd.Flags().StringVar(&secretType, "type", "Opaque", "the Secret's type")
	return cmd
}

// addGenerator is given the way to the generator with a name and namespace, which is made if need be.
func (f folder) addGenerator(kind string, find func(*types.Kustomization, types.GeneratorArgs) *types.GeneratorArgs) *cobra.Command {
	var given types.GeneratorArgs
	var plainName bool
	cmd := f.amending(kind+" NAME", "Add a generator, or add to one", func(k *types.Kustomization, args []string) error {
		if len(args) != 1 {
			return errors.New("failed to validate flags: name must be specified once")
		}
		if len(given.LiteralSources)+len(given.FileSources)+len(given.EnvSources) == 0 {
			return errors.New("failed to validate flags: at least from-env-file, or from-file or from-literal must be set")
		}
		generator := find(k, types.GeneratorArgs{Name: args[0], Namespace: given.Namespace})
		for _, literal := range given.LiteralSources {
			key, _, _ := strings.Cut(literal, "=")
			if slices.ContainsFunc(generator.LiteralSources, func(other string) bool { return strings.HasPrefix(other, key+"=") }) {
				return fmt.Errorf("failed to create %s: %[1]s %s illegally repeats the key `%s`", kind, generator.Name, key)
			}
			generator.LiteralSources = append(generator.LiteralSources, literal)
		}
		for _, source := range given.FileSources {
			keyed := source[:strings.Index(source, "=")+1]
			names, err := f.glob(source[len(keyed):])
			if err != nil {
				return err
			}
			for _, name := range names {
				generator.FileSources = append(generator.FileSources, keyed+name)
			}
		}
		generator.EnvSources = append(generator.EnvSources, given.EnvSources...)
		if generator.Behavior = cmp.Or(given.Behavior, generator.Behavior); plainName {
			generator.Options = cmp.Or(generator.Options, &types.GeneratorOptions{})
			generator.Options.DisableNameSuffixHash = true
		}
		return nil
	})
	flags := cmd.Flags()
	flags.StringArrayVar(&given.LiteralSources, "from-literal", nil, "KEY=VALUE")
	flags.StringSliceVar(&given.FileSources, "from-file", nil, "[KEY=]FILE")
	flags.StringArrayVar(&given.EnvSources, "from-env-file", nil, "a file of KEY=VALUE lines")
	flags.StringVar(&given.Namespace, "namespace", "", "the object's namespace")
	flags.StringVar(&given.Behavior, "behavior", "", "create, merge or replace")
	flags.BoolVar(&plainName, "disableNameSuffixHash", false, "add no hash to the name")
	return cmd
}
