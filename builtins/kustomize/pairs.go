package kustomize

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/kustomize/api/types"
)

// pairs are the labels or the annotations that a kustomization gives to everything.
type pairs struct {
	noun, name string
	field      func(*types.Kustomization) *map[string]string
}

var (
	labels      = pairs{"label", "commonLabels", func(k *types.Kustomization) *map[string]string { return &k.CommonLabels }} //nolint:staticcheck // it is what kustomize writes
	annotations = pairs{"annotation", "commonAnnotations", func(k *types.Kustomization) *map[string]string { return &k.CommonAnnotations }}
)

// put adds arguments of the form KEY:VALUE.
func (p pairs) put(into *map[string]string, args []string, overwrite bool) error {
	if len(args) == 0 {
		return fmt.Errorf("must specify %s", p.noun)
	}
	if *into == nil {
		*into = map[string]string{}
	}
	for _, arg := range args {
		key, value, _ := strings.Cut(arg, ":")
		if _, taken := (*into)[key]; taken && !overwrite {
			return fmt.Errorf("%s %s already in kustomization file. Use --force to override.", p.noun, key) //nolint:staticcheck,revive // kustomize's own words
		} else if key == "" {
			return fmt.Errorf("invalid %s: '%s' (need k:v pair where v may be quoted)", p.noun, arg)
		}
		(*into)[key] = strings.Trim(value, `"`)
	}
	return nil
}

func (f folder) setPairs(p pairs) *cobra.Command {
	return f.amending(p.noun+" KEY:VALUE...", "Set common "+p.noun+"s", func(k *types.Kustomization, args []string) error {
		return p.put(p.field(k), args, true)
	})
}

func (f folder) addPairs(p pairs) *cobra.Command {
	var force, withoutSelector, inTemplates bool
	cmd := f.amending(p.noun+" KEY:VALUE...", "Add common "+p.noun+"s", func(k *types.Kustomization, args []string) error {
		if !withoutSelector {
			if inTemplates {
				return errors.New("--without-selector flag must be specified for --include-templates to work")
			}
			return p.put(p.field(k), args, force)
		}
		i := slices.IndexFunc(k.Labels, func(l types.Label) bool { return !l.IncludeSelectors && l.IncludeTemplates == inTemplates })
		if i < 0 {
			i, k.Labels = len(k.Labels), append(k.Labels, types.Label{IncludeTemplates: inTemplates})
		}
		return p.put(&k.Labels[i].Pairs, args, force)
	})
	cmd.Flags().BoolVarP(&force, "force", "f", false, "overwrite one that exists")
	if p.noun == labels.noun {
		cmd.Flags().BoolVar(&withoutSelector, "without-selector", false, "leave selectors alone")
		cmd.Flags().BoolVar(&inTemplates, "include-templates", false, "with --without-selector, label templates too")
	}
	return cmd
}

func (f folder) removePairs(p pairs) *cobra.Command {
	var lenient bool
	cmd := f.amending(p.noun+" KEY[,KEY]...", "Remove common "+p.noun+"s", func(k *types.Kustomization, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("must specify %s", p.noun)
		}
		if *p.field(k) == nil && !lenient {
			return fmt.Errorf("%s is not defined in kustomization file", p.name)
		}
		for key := range strings.SplitSeq(strings.Join(args, ","), ",") {
			if _, ok := (*p.field(k))[key]; !ok && !lenient {
				return fmt.Errorf("%s %s is not defined in kustomization file", p.noun, key)
			}
			delete(*p.field(k), key)
		}
		return nil
	})
	cmd.Flags().BoolVarP(&lenient, "ignore-non-existence", "i", false, "pass over one that does not exist")
	return cmd
}
