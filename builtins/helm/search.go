package helm

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/spf13/cobra"
	"helm.sh/helm/v4/pkg/cli/output"
	"helm.sh/helm/v4/pkg/cmd/search"
	"helm.sh/helm/v4/pkg/repo/v1"
)

// worstScore admits a match in any field of a chart.
const worstScore = 25

type query struct {
	version                    string
	regexp, allVersions, devel bool
}

type foundChart struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	AppVersion  string `json:"app_version"`
	Description string `json:"description"`
}

func searchCommand(r *run) *cobra.Command {
	var q query
	var format output.Format
	var failOnNone bool
	layout := table{header: []any{"NAME", "CHART VERSION", "APP VERSION", "DESCRIPTION"}}
	cmd := command("repo [keyword]", "search the added repositories", 0, many, func(args []string) error {
		found, err := searchCharts(&r.repositories, r.home, strings.Join(args, " "), q)
		if err != nil {
			return err
		}
		if len(found) == 0 && failOnNone {
			return errors.New("no results found")
		}
		return r.printer.print(format, found, func() error {
			if len(found) == 0 {
				fmt.Fprintln(r.command.Stdout, "No results found")
				return nil
			}
			return printTable(r.command.Stdout, layout, found, func(c foundChart) []any { return []any{c.Name, c.Version, c.AppVersion, c.Description} })
		})
	})
	flags := cmd.Flags()
	flags.BoolVarP(&q.regexp, "regexp", "r", false, "take the keyword as a regular expression")
	flags.BoolVarP(&q.allVersions, "versions", "l", false, "list every version")
	flags.BoolVar(&q.devel, "devel", false, "admit pre-releases")
	flags.StringVar(&q.version, "version", "", "a constraint on the version")
	flags.UintVar(&layout.maxWidth, "max-col-width", 50, "the greatest width of a column")
	flags.BoolVar(&failOnNone, "fail-on-no-result", false, "fail if nothing is found")
	outputFlag(flags, &format)
	return group("search", "search for charts", nil, cmd, refused("hub"))
}

func searchCharts(repos *repositories, home *tempHome, keyword string, q query) ([]foundChart, error) {
	if q.devel {
		q.version = cmp.Or(q.version, anyVersion)
	}
	constraint, err := semver.NewConstraint(cmp.Or(q.version, ">0.0.0"))
	if err != nil {
		return nil, fmt.Errorf("an invalid version/constraint format: %w", err)
	}
	index, err := searchIndex(repos, home)
	if err != nil {
		return nil, err
	}
	results := index.All()
	if keyword != "" {
		if results, err = index.Search(keyword, worstScore, q.regexp); err != nil {
			return nil, err
		}
	}
	search.SortScore(results)
	found, seen := []foundChart{}, map[string]bool{}
	for _, result := range results {
		version, err := semver.NewVersion(result.Chart.Version)
		if err == nil && constraint.Check(version) && (q.allVersions || !seen[result.Name]) {
			seen[result.Name] = true
			found = append(found, foundChart{result.Name, result.Chart.Version, result.Chart.AppVersion, result.Chart.Description})
		}
	}
	return found, nil
}

func searchIndex(repos *repositories, home *tempHome) (*search.Index, error) {
	if len(repos.all()) == 0 {
		return nil, errNoRepositories
	}
	if err := home.create(); err != nil {
		return nil, err
	}
	index := search.NewIndex()
	for _, known := range repos.all() {
		file, err := repo.LoadIndexFile(home.indexFile(known.Name))
		if err != nil {
			return nil, err
		}
		index.AddRepo(known.Name, file, true)
	}
	return index, nil
}
