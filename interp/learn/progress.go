package learn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
)

// progressFormat is the version of what is saved. Every earlier one must go on loading.
const progressFormat = 1

// Progress is how far a learner has come. It is saved as JSON, and its zero value is the start.
type Progress struct {
	StarkubeProgress int
	Passed           []string
	// Current is the exercise in hand, with the number of hints that have been shown and its saved cluster.
	Current string
	Hints   int
	Cluster json.RawMessage
}

// ReadProgress refuses what is damaged, or from a newer version.
func ReadProgress(r io.Reader) (p Progress, _ error) {
	switch err := json.NewDecoder(r).Decode(&p); {
	case err != nil:
		return p, fmt.Errorf("the saved progress is damaged: %w", err)
	case p.StarkubeProgress < 1 || p.Hints < 0:
		return p, errors.New("this is not progress that starkube learn saved")
	case p.StarkubeProgress > progressFormat:
		return p, fmt.Errorf("the saved progress has format %d, and this version of starkube reads up to %d", p.StarkubeProgress, progressFormat)
	}
	return p, nil
}

// List writes a line for each exercise, and how many have been passed.
func (c *Course) List(ctx context.Context, w io.Writer, progress Progress) error {
	scratch, err := c.newCluster()
	if err != nil {
		return err
	}
	defer scratch.Close()
	table, passed := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), 0
	for i, name := range c.Names() {
		x, err := c.load(ctx, name, scratch)
		if err != nil {
			return err
		}
		x.session.Close()
		mark := "    "
		if slices.Contains(progress.Passed, name) {
			mark, passed = "done", passed+1
		} else if name == progress.Current {
			mark = "now "
		}
		fmt.Fprintf(table, "%s %2d\t%s\t%s\t%s\n", mark, i+1, name, x.topic, x.title)
	}
	fmt.Fprintf(table, "%d of %d passed\n", passed, len(c.files))
	return table.Flush()
}
