// Package picture draws a cluster's objects for a terminal.
package picture

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

// stateColumns are those of kubectl's tables that say how an object is doing.
var stateColumns = []string{"Desired", "Ready", "Status", "Completions", "Active", "Restarts", "Endpoints", "Revision"}

// Tree draws each root with what it owns, at any depth.
func Tree(client kube.Client, roots []cluster.Object, ownedBy func(cluster.Object) []cluster.Object) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	drawn := map[types.UID]bool{} // Owners can form a cycle.
	var draw func(obj cluster.Object, branch, margin string)
	draw = func(obj cluster.Object, branch, margin string) {
		fmt.Fprintf(columns, "%s%s\t%s\n", branch, kube.ShortName(obj), state(client, obj))
		if drawn[obj.GetUID()] {
			return
		}
		drawn[obj.GetUID()] = true
		owned := ownedBy(obj)
		for i, child := range owned {
			if i == len(owned)-1 {
				draw(child, margin+"└─ ", margin+"   ")
			} else {
				draw(child, margin+"├─ ", margin+"│  ")
			}
		}
	}
	for _, root := range roots {
		draw(root, "", "")
	}
	_ = columns.Flush()
	return trimmed(text.String())
}

func state(client kube.Client, obj cluster.Object) string {
	table, err := client.Table(kube.KindOf(obj), []cluster.Object{obj}, client.Now())
	if err != nil || len(table.Rows) == 0 {
		return ""
	}
	var parts []string
	for i, column := range table.ColumnDefinitions {
		switch cell := fmt.Sprint(table.Rows[0].Cells[i]); {
		case !slices.Contains(stateColumns, column.Name) || column.Name == "Restarts" && cell == "0":
		case column.Name == "Status":
			parts = slices.Insert(parts, 0, cell)
		default:
			parts = append(parts, strings.ToLower(column.Name)+" "+cell)
		}
	}
	if obj.GetDeletionTimestamp() != nil && !slices.Contains(parts, "Terminating") {
		parts = append(parts, "being deleted")
	}
	return strings.Join(parts, ", ")
}

func trimmed(text string) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n")
}
