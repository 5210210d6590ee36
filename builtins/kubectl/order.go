package kubectl

// This file gives an order to what the library prints from a map.

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/starkube/starkube/cluster"
)

// orderOutput puts a filter before the standard output of the commands that need one.
func orderOutput(command *cluster.Command, cleanups *cleanups, client *client, cmd *cobra.Command) {
	if (cmd.Name() == "label" || cmd.Name() == "annotate") && isOn(cmd, "list") {
		out, listed := command.Stdout, &bytes.Buffer{}
		command.Stdout = listed
		cleanups.add(func() { io.WriteString(out, sortPairs(listed.String())) })
	}
	orderJSONPath(command, client, cmd)
}

// sortPairs sorts the lines below each object's heading. One that does not start with a key continues a value.
func sortPairs(text string) string {
	var sorted strings.Builder
	var pairs []string
	flush := func() {
		slices.Sort(pairs)
		sorted.WriteString(strings.Join(pairs, ""))
		pairs = nil
	}
	key := regexp.MustCompile(`^ ?[\w./-]+=`)
	for line := range strings.Lines(text) {
		switch {
		case strings.HasPrefix(line, "Listing "):
			flush()
			sorted.WriteString(line)
		case len(pairs) > 0 && !key.MatchString(line):
			pairs[len(pairs)-1] += line
		default:
			pairs = append(pairs, line)
		}
	}
	flush()
	return sorted.String()
}

// sortOverwritten orders what label and annotate refuse to overwrite.
func sortOverwritten(message string) string {
	if strings.HasPrefix(message, "'") && strings.HasSuffix(message, "and --overwrite is false") {
		return strings.Join(slices.Sorted(strings.SplitSeq(message, "\n")), "\n")
	}
	const complaint = "found the following declared annotation(s): "
	before, list, found := strings.Cut(message, complaint)
	if !found {
		return message
	}
	const separator = "); '"
	items := strings.Split(strings.TrimSuffix(strings.TrimPrefix(list, "'"), ")"), separator)
	slices.Sort(items)
	return before + complaint + "'" + strings.Join(items, separator) + ")"
}
