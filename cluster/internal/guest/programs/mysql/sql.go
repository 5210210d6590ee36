// Package mysql is the little SQL that shows whether data has outlived a pod or reached a replica: whole tables are
// created, added to and read. Types, constraints and privileges are not checked, and any other statement is assumed.
package mysql

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Data is all that a server keeps in its folder.
type Data struct {
	// Passwords is keyed by user. It is nil if the accounts are not known.
	Passwords map[string]string
	// Databases holds tables by database and name.
	Databases map[string]map[string]*Table
	// Incomplete says that something which is not simulated may have changed the tables.
	Incomplete bool
	// Source is the host that a replica follows.
	Source string
}

// Table holds every value as text.
type Table struct {
	Columns []string
	Rows    [][]string
	// Counter is the column that is AUTO_INCREMENT, if one is.
	Counter string `json:",omitempty"`
}

// Result is the answer to a statement.
type Result struct {
	Table
	// Database is the connection's default one from now on.
	Database string
	Affected int
	// Error is as the client prints it.
	Error string
	// Assumed says that the statement, or what it reads, is not simulated.
	Assumed bool
}

// Session runs statements.
type Session struct {
	*Data
	Database string
	// Values holds the variables and functions that SELECT knows, in lower case.
	Values   map[string]string
	ReadOnly bool
}

type statement struct {
	pattern *regexp.Regexp
	writes  bool
	// run gets the pattern's groups.
	run func(s *Session, groups []string) Result
}

var statements = sync.OnceValue(func() []statement {
	form := func(pattern string) *regexp.Regexp {
		words := strings.NewReplacer("NAME", "([\\w$.`]+)", " ", `\s+`)
		return regexp.MustCompile("(?is)^" + words.Replace(pattern) + "$")
	}
	return []statement{
		{pattern: form(`use NAME`), run: (*Session).use},
		{pattern: form(`show databases`), run: (*Session).showDatabases},
		{pattern: form(`show tables`), run: (*Session).showTables},
		{pattern: form(`select (.+) from NAME`), run: (*Session).selectRows},
		{pattern: form(`select (.+)`), run: (*Session).selectValues},
		{pattern: form(`create database (if not exists )?NAME`), writes: true, run: (*Session).createDatabase},
		{pattern: form(`create table (if not exists )?NAME\s*\((.+)\)`), writes: true, run: (*Session).createTable},
		{pattern: form(`insert into NAME\s*(?:\(([^)]*)\))?\s*values\s*(.+)`), writes: true, run: (*Session).insert},
		{pattern: form(`change .*\b(?:master|source)_host\s*=\s*'([^']*)'.*`), run: (*Session).changeSource},
		{pattern: form(`start (?:slave|replica)`), run: func(*Session, []string) Result { return Result{} }},
		{pattern: form(`(?:(?:create|alter|drop|rename) user|set password|grant) .*`), run: (*Session).forgetAccounts},
		{pattern: form(`(?:show|describe|desc|explain|flush|set) .*`), run: func(*Session, []string) Result { return assumed }},
	}
})

var assumed = Result{Assumed: true}

func failure(code int, state, format string, args ...any) Result {
	return Result{Error: fmt.Sprintf("ERROR %d (%s): %s", code, state, fmt.Sprintf(format, args...))}
}

// Run runs one statement, which has no semicolon at its end.
func (s *Session) Run(text string) Result {
	for _, known := range statements() {
		groups := known.pattern.FindStringSubmatch(strings.ReplaceAll(text, "`", ""))
		if groups == nil {
			continue
		}
		if known.writes && s.ReadOnly {
			return failure(1290, "HY000", "The MySQL server is running with the --super-read-only option so it cannot execute this statement")
		}
		result := known.run(s, groups[1:])
		s.Incomplete = s.Incomplete || known.writes && result.Assumed
		return result
	}
	s.Incomplete = true
	return assumed
}

var systemDatabases = []string{"information_schema", "mysql", "performance_schema", "sys"}

// tablesOf returns the tables of a database, or nil and what to answer instead.
func (s *Session) tablesOf(database string) (map[string]*Table, Result) {
	switch {
	case s.Incomplete || slices.Contains(systemDatabases, database):
		return nil, assumed
	case database == "":
		return nil, failure(1046, "3D000", "No database selected")
	case s.Databases[database] == nil:
		return nil, failure(1049, "42000", "Unknown database '%s'", database)
	}
	return s.Databases[database], Result{}
}

func (s *Session) qualify(name string) (database, table string) {
	if database, table, qualified := strings.Cut(name, "."); qualified {
		return database, table
	}
	return s.Database, name
}

// table returns a table, or nil and what to answer instead.
func (s *Session) table(name string) (*Table, Result) {
	database, name := s.qualify(name)
	tables, instead := s.tablesOf(database)
	if tables != nil && tables[name] == nil {
		instead = failure(1146, "42S02", "Table '%s.%s' doesn't exist (starkube sees only what the mysql client has done)", database, name)
	}
	return tables[name], instead
}

func (s *Session) use(groups []string) Result {
	_, result := s.tablesOf(groups[0])
	if result.Error == "" {
		s.Database = groups[0]
	}
	return Result{Error: result.Error}
}

func column(title string, values []string) Result {
	result := Result{Table: Table{Columns: []string{title}}}
	for _, value := range slices.Sorted(slices.Values(values)) {
		result.Rows = append(result.Rows, []string{value})
	}
	return result
}

func (s *Session) showDatabases([]string) Result {
	result := column("Database", slices.AppendSeq(slices.Clone(systemDatabases), maps.Keys(s.Databases)))
	result.Assumed = s.Incomplete
	return result
}

func (s *Session) showTables([]string) Result {
	tables, instead := s.tablesOf(s.Database)
	if tables == nil {
		return instead
	}
	return column("Tables_in_"+s.Database, slices.Collect(maps.Keys(tables)))
}

func (s *Session) createDatabase(groups []string) Result {
	mayExist, name := groups[0] != "", groups[1]
	switch {
	case s.Databases[name] == nil:
		s.Databases[name] = map[string]*Table{}
	case s.Incomplete:
		return assumed
	case !mayExist:
		return failure(1007, "HY000", "Can't create database '%s'; database exists", name)
	}
	return Result{Affected: 1}
}

func (s *Session) createTable(groups []string) Result {
	database, name := s.qualify(groups[1])
	tables, instead := s.tablesOf(database)
	switch mayExist := groups[0] != ""; {
	case tables == nil:
		return instead
	case tables[name] != nil && mayExist:
		return Result{}
	case tables[name] != nil:
		return failure(1050, "42S01", "Table '%s' already exists", name)
	}
	table := &Table{}
	for _, definition := range Split(groups[2], ',') {
		words := strings.Fields(strings.ToLower(strings.ReplaceAll(definition, "(", " (")))
		switch {
		case len(words) < 2 || slices.Contains(words, "default"):
			return assumed
		case slices.Contains([]string{"primary", "foreign", "unique", "key", "index", "constraint", "check"}, words[0]):
			continue
		}
		table.Columns = append(table.Columns, strings.Fields(definition)[0])
		if slices.Contains(words, "auto_increment") {
			table.Counter = strings.Fields(definition)[0]
		}
	}
	tables[name] = table
	return Result{}
}

// positions finds a list of columns, which if it is empty or * means all. It returns nil for anything but their names.
func (t *Table) positions(list string) (positions []int) {
	names := t.Columns
	if list != "" && list != "*" {
		names = Split(list, ',')
	}
	for _, name := range names {
		at := slices.IndexFunc(t.Columns, func(column string) bool { return strings.EqualFold(column, name) })
		if at < 0 {
			return nil
		}
		positions = append(positions, at)
	}
	return positions
}

func (s *Session) insert(groups []string) Result {
	table, instead := s.table(groups[0])
	if table == nil {
		return instead
	}
	positions, rows := table.positions(groups[1]), slices.Clip(table.Rows)
	tuples := Split(groups[2], ',')
	for i, tuple := range tuples {
		values := Split(strings.TrimSuffix(strings.TrimPrefix(tuple, "("), ")"), ',')
		if positions == nil || !strings.HasSuffix(tuple, ")") {
			return assumed
		}
		if len(values) != len(positions) {
			return failure(1136, "21S01", "Column count doesn't match value count at row %d", i+1)
		}
		row := slices.Repeat([]string{"NULL"}, len(table.Columns))
		for j, text := range values {
			value, known := s.value(text)
			if !known {
				return assumed
			}
			row[positions[j]] = value
		}
		if at := slices.Index(table.Columns, table.Counter); at >= 0 && row[at] == "NULL" {
			row[at] = strconv.Itoa(highest(rows, at) + 1)
		}
		rows = append(rows, row)
	}
	table.Rows = rows
	return Result{Affected: len(tuples)}
}

func highest(rows [][]string, at int) (found int) {
	for _, row := range rows {
		n, _ := strconv.Atoi(row[at])
		found = max(found, n)
	}
	return found
}

// value evaluates a literal, or one of the session's values.
func (s *Session) value(text string) (_ string, known bool) {
	for _, quote := range []string{"'", `"`} {
		if parts := strings.Split(text, quote); len(parts) == 3 && parts[0]+parts[2] == "" {
			return parts[1], true
		}
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil || strings.EqualFold(text, "NULL") {
		return strings.ToUpper(text), true
	}
	value, known := s.Values[strings.ToLower(text)]
	return value, known
}

func (s *Session) selectRows(groups []string) Result {
	table, instead := s.table(groups[1])
	if table == nil {
		return instead
	}
	if strings.EqualFold(groups[0], "count(*)") {
		return column(groups[0], []string{strconv.Itoa(len(table.Rows))})
	}
	positions := table.positions(groups[0])
	pick := func(row []string) (picked []string) {
		for _, at := range positions {
			picked = append(picked, row[at])
		}
		return picked
	}
	if positions == nil {
		return assumed
	}
	result := Result{Table: Table{Columns: pick(table.Columns)}}
	for _, row := range table.Rows {
		result.Rows = append(result.Rows, pick(row))
	}
	return result
}

func (s *Session) selectValues(groups []string) Result {
	var titles, row []string
	for _, text := range Split(groups[0], ',') {
		value, known := s.value(text)
		if !known {
			return assumed
		}
		titles = append(titles, strings.Trim(text, `'"`))
		row = append(row, value)
	}
	return Result{Table: Table{Columns: titles, Rows: [][]string{row}}}
}

func (s *Session) changeSource(groups []string) Result {
	s.Source = cmp.Or(groups[0], s.Source)
	return Result{}
}

func (s *Session) forgetAccounts([]string) Result {
	s.Passwords = nil
	return assumed
}

// Split cuts text at a separator that is outside quotes and parentheses, and trims the parts. There is always a last one.
func Split(text string, separator byte) (parts []string) {
	var quote byte
	depth, start := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '\'' || c == '"':
			quote = c
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == separator && depth <= 0:
			parts = append(parts, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
	}
	return append(parts, strings.TrimSpace(text[start:]))
}
