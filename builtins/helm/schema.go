package helm

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/starkube/starkube/cluster"
)

// checkSchemas is checkSchema for a chart and its dependencies.
func checkSchemas(command *cluster.Command, c *chart.Chart) error {
	if err := checkSchema(command, c.Name(), c.Schema); err != nil {
		return err
	}
	for _, dependency := range c.Dependencies() {
		if err := checkSchemas(command, dependency); err != nil {
			return err
		}
	}
	return nil
}

// checkSchema refuses a values.schema.json that would send the library to the network or to another file. It compiles
// the schema as Helm will, to see what the validator asks for. Any other fault is left for Helm to report.
func checkSchema(command *cluster.Command, chartName string, text []byte) error {
	if command.Network || len(text) == 0 {
		return nil
	}
	const name = "file:///values.schema.json"
	var loader refusingLoader
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(&loader)
	schema, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err == nil && compiler.AddResource(name, schema) == nil {
		_, _ = compiler.Compile(name)
	}
	if loader.refused != nil {
		return fmt.Errorf("the values.schema.json of %s: %w", chartName, loader.refused)
	}
	return nil
}

type refusingLoader struct{ refused error }

func (l *refusingLoader) Load(address string) (any, error) {
	scheme, _, _ := strings.Cut(address, ":")
	switch strings.ToLower(scheme) {
	case "urn":
		return true, nil // Helm takes it for a schema that allows anything
	case "file":
		l.refused = fmt.Errorf("it refers to %s, which a script may follow only with --allow-host", address)
	default:
		l.refused = needsNetwork(address)
	}
	return nil, l.refused
}
