package kubectl

import (
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/util/proto"
	cmdexplain "k8s.io/kubectl/pkg/cmd/explain"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/explain"
)

func explainCommand(r *run) *cobra.Command {
	cmd := cmdexplain.NewCmdExplain("kubectl", r.factory, r.streams)
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
		switch path := strings.Split(typed, "."); {
		case len(args) > 0:
			return nil, directive
		case len(path) > 1:
			return fieldPaths(r.factory, path[:len(path)-1]), directive
		}
		return resourcePaths(r.factory), directive
	}
	return cmd
}

// resourcePaths ends each with a dot, which explain accepts, so that completion can go on to the fields.
func resourcePaths(factory cmdutil.Factory) (paths []string) {
	discovery, err := factory.ToDiscoveryClient()
	if err != nil {
		return nil
	}
	lists, _ := discovery.ServerPreferredResources()
	for _, list := range lists {
		for _, resource := range list.APIResources {
			paths = append(paths, strings.ToLower(resource.Kind)+".")
		}
	}
	return paths
}

// fieldPaths lists the paths that are one field longer than path, which starts with a resource.
func fieldPaths(factory cmdutil.Factory, path []string) (paths []string) {
	mapper, err := factory.ToRESTMapper()
	if err != nil {
		return nil
	}
	kind, kindErr := mapper.KindFor(schema.GroupVersionResource{Resource: path[0]})
	schemas, err := factory.OpenAPISchema()
	if kindErr != nil || err != nil || schemas.LookupResource(kind) == nil {
		return nil
	}
	parent, _ := explain.LookupSchemaForField(schemas.LookupResource(kind), path[1:])
	for name, field := range fieldsOf(parent) {
		if len(fieldsOf(field)) > 0 {
			name += "."
		}
		paths = append(paths, strings.Join(path, ".")+"."+name)
	}
	return paths
}

func fieldsOf(model proto.Schema) map[string]proto.Schema {
	switch model := model.(type) {
	case *proto.Kind:
		return model.Fields
	case *proto.Array:
		return fieldsOf(model.SubType)
	case *proto.Map:
		return fieldsOf(model.SubType)
	case proto.Reference:
		return fieldsOf(model.SubSchema())
	}
	return nil
}
