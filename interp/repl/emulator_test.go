//go:build unix

package repl

import (
	"regexp"
	"strconv"
	"strings"
)

// emulator is as much of a terminal as the REPL uses. It is endlessly tall.
type emulator struct {
	columns     int
	rows        [][]string
	row, column int
}

var terminalToken = regexp.MustCompile(`(?s)\x1b\[([\d;?]*)(\pL)|.`)

func emulate(output string, columns int) *emulator {
	e := &emulator{columns: columns}
	for _, token := range terminalToken.FindAllStringSubmatch(output, -1) {
		for len(e.rows) <= e.row+1 {
			e.rows = append(e.rows, make([]string, columns))
		}
		count, _ := strconv.Atoi(token[1])
		if token[2] != "" {
			e.control(token[2], count)
		} else {
			e.put(token[0])
		}
	}
	return e
}

func (e *emulator) control(command string, count int) {
	switch command {
	case "A":
		e.row = max(0, e.row-count)
	case "C":
		e.column = min(e.columns-1, e.column+count)
	case "J":
		e.rows = e.rows[:e.row+1]
		fallthrough
	case "K":
		clear(e.rows[e.row][e.column:])
	}
}

func (e *emulator) put(character string) {
	switch character {
	case "\r":
		e.column = 0
	case "\n":
		e.row++
	case "\b":
		e.column = max(0, e.column-1)
	case "\a":
	default:
		// In these tests, whatever is not ASCII is wide.
		cells := min(len(character), 2)
		if e.column+cells > e.columns {
			e.row, e.column = e.row+1, 0
		}
		clear(e.rows[e.row][e.column : e.column+cells])
		e.rows[e.row][e.column] = character
		e.column += cells
	}
}

// String shows the screen, with ▮ before the character at the cursor.
func (e *emulator) String() string {
	var lines []string
	for y, row := range e.rows {
		var line strings.Builder
		for x, cell := range row {
			if y == e.row && x == e.column {
				line.WriteString("▮")
			}
			if cell == "" && (x == 0 || len(row[x-1]) < 2) {
				cell = " "
			}
			line.WriteString(cell)
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}
