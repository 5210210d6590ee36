package helm

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"helm.sh/helm/v4/pkg/action"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
)

// creating guards the process-wide variable to which the library writes its warnings about overwritten files.
var creating sync.Mutex

func createCommand(r *run) *cobra.Command {
	cmd := command("create NAME", "create a new chart", 1, 1, func(args []string) error {
		fmt.Fprintln(r.command.Stdout, "Creating", args[0])
		path, err := r.files.resolveTree(args[0])
		if err != nil {
			return err
		}
		var warnings strings.Builder
		creating.Lock()
		usual := chartutil.Stderr
		chartutil.Stderr = &warnings
		_, err = chartutil.Create(filepath.Base(path), filepath.Dir(path))
		chartutil.Stderr = usual
		creating.Unlock()
		io.WriteString(r.command.Stdout, warnings.String())
		return err
	})
	refuseFlags(cmd.Flags(), "starter")
	return cmd
}

func showCommand(r *run) *cobra.Command {
	show := group("show", "show parts of a chart", []string{"inspect"})
	for _, part := range []action.ShowOutputFormat{action.ShowAll, action.ShowChart, action.ShowValues, action.ShowReadme, action.ShowCRDs} {
		var from source
		shower := &action.Show{OutputFormat: part}
		cmd := command(string(part)+" [CHART]", "show "+string(part), 1, 1, func(args []string) error {
			path, err := r.fetcher.locate(args[0], from)
			if err != nil {
				return err
			}
			text, err := shower.Run(path)
			io.WriteString(r.command.Stdout, text)
			return err
		})
		if from.addFlags(cmd.Flags()); part == action.ShowValues {
			cmd.Flags().StringVar(&shower.JSONPathTemplate, "jsonpath", "", "show only what this expression selects")
		}
		show.AddCommand(cmd)
	}
	return show
}
