package grade

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"text/tabwriter"
	"unicode"
)

// Table writes the rows for a person.
func Table(w io.Writer, rows []Row) error {
	table, full := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0), 0
	fmt.Fprintln(table, "SUBMISSION\tPOINTS\tSTATUS\tMESSAGE")
	for _, row := range rows {
		headline, _, _ := strings.Cut(row.Message, "\n")
		fmt.Fprintf(table, "%s\t%d/%d\t%s", printable(row.Submission), row.Points, row.OutOf, row.Status)
		if headline != "" {
			fmt.Fprintf(table, "\t%.120s\n", printable(headline))
		} else {
			fmt.Fprintln(table, "\t-")
		}
		if row.Points == row.OutOf {
			full++
		}
	}
	fmt.Fprintf(table, "%d of %d have full marks\n", full, len(rows))
	return table.Flush()
}

// printable keeps a submission's text from moving the cursor or starting a row.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}

// CSV writes the rows for a spreadsheet, with the points of each check in a column.
func CSV(w io.Writer, rows []Row) error {
	records := [][]string{{"submission", "points", "out of", "status", "message"}}
	for i, row := range rows {
		record := []string{cell(row.Submission), strconv.Itoa(row.Points), strconv.Itoa(row.OutOf), row.Status, cell(row.Message)}
		for _, check := range row.Checks {
			if i == 0 {
				records[0] = append(records[0], cell(check.Claim))
			}
			if !check.Passed {
				check.Worth = 0
			}
			record = append(record, strconv.Itoa(check.Worth))
		}
		records = append(records, record)
	}
	return csv.NewWriter(w).WriteAll(records)
}

// cell keeps a spreadsheet from reading a text as a formula.
func cell(text string) string {
	if text = printable(text); strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}

// JSON writes the rows as an array.
func JSON(w io.Writer, rows []Row) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(rows)
}

// ProgressBar draws an empty bar on a terminal, and returns the function that moves it. The last move erases it.
func ProgressBar(terminal io.Writer, total int) (step func()) {
	const width = 40
	var lock sync.Mutex
	done := -1
	step = func() {
		lock.Lock()
		defer lock.Unlock()
		if done++; done < total {
			fmt.Fprintf(terminal, "\r[%-*s] %d/%d", width, strings.Repeat("#", width*done/total), done, total)
		} else {
			fmt.Fprint(terminal, "\r\x1b[K")
		}
	}
	step()
	return step
}
