package programs

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/programs/mysql"
)

const mysqlFlags = "h,host= P,port= u,user= p,password= D,database= e,execute= N,skip-column-names s,silent B,batch t,table ask " +
	"defaults-file,defaults-extra-file= protocol= S,socket= connect-timeout= ssl-mode= default-character-set= r,raw A,no-auto-rehash"

type mysqlConnection struct {
	*proc.Process
	options options
	host    string
	request mysqlRequest
	// converses says that a person is typing the statements.
	converses bool
}

func mysqlClient(p *proc.Process) int {
	p.Args = slices.Clone(p.Args)
	for i, arg := range p.Args {
		if arg == "-p" || arg == "--password" { // a password is never the next argument
			p.Args[i] = "--ask"
		}
	}
	o, operands, ok := parse(p, mysqlFlags)
	if !ok {
		p.RestOn("the effect of an option of mysql")
		if p.Trusting && p.AssumeSuccess(p.Unknown) {
			return 0
		}
		return 2
	}
	defaults := mysqlOptions(p, "client", p.Getenv("HOME")+"/.my.cnf", o.get("defaults-file"))
	c := &mysqlConnection{Process: p, options: o, converses: p.Streams[0].IsTerminal() && !o.has("e")}
	c.host = cmp.Or(o.get("h"), defaults["host"], p.Getenv("MYSQL_HOST"), "localhost")
	c.request = mysqlRequest{
		User:     cmp.Or(o.get("u"), defaults["user"], "root"),
		Password: cmp.Or(o.get("p"), defaults["password"], p.Getenv("MYSQL_PWD")),
		Database: cmp.Or(o.get("D"), strings.Join(operands, "")),
	}
	lines := bufio.NewScanner(p.Stdin)
	if o.has("p") {
		fmt.Fprintln(p.Stderr, "mysql: [Warning] Using a password on the command line interface can be insecure.")
	} else if o.has("ask") {
		fmt.Fprint(p.Stderr, "Enter password: ")
		lines.Scan()
		c.request.Password = lines.Text()
	}
	if o.has("e") {
		lines = bufio.NewScanner(strings.NewReader(o.get("e")))
	}
	if !c.send("") || !c.runAll(lines) {
		return 1
	}
	return 0
}

func (c *mysqlConnection) runAll(lines *bufio.Scanner) (ok bool) {
	pending := ""
	for {
		if c.converses {
			fmt.Fprint(c.Stdout, map[bool]string{true: "mysql> ", false: "    -> "}[pending == ""])
		}
		if !lines.Scan() {
			return pending == "" || c.send(pending)
		}
		line := strings.TrimSpace(lines.Text())
		if pending == "" && slices.Contains([]string{"exit", "quit", `\q`}, strings.ToLower(strings.TrimSuffix(line, ";"))) {
			return true
		}
		if strings.HasPrefix(line, "--") || strings.HasPrefix(line, "#") {
			continue
		}
		statements := mysql.Split(pending+"\n"+line, ';')
		pending = statements[len(statements)-1]
		for _, statement := range statements[:len(statements)-1] {
			if statement != "" && !c.send(statement) && !c.converses {
				return false
			}
		}
	}
}

func (c *mysqlConnection) send(statement string) (ok bool) {
	host, port := c.host, cmp.Or(c.options.get("P"), "3306")
	connection, err := c.Connect(host, port, 0)
	result := mysql.Result{Assumed: statement != ""} // another image's server answers nothing that can be read
	switch {
	case isUnresolved(err):
		result.Error = fmt.Sprintf("ERROR 2005 (HY000): Unknown MySQL server host '%s' (-2)", host)
	case err != nil && host == "localhost":
		result.Error = "ERROR 2002 (HY000): Can't connect to local MySQL server through socket '/var/run/mysqld/mysqld.sock' (2)"
	case err != nil:
		result.Error = fmt.Sprintf("ERROR 2003 (HY000): Can't connect to MySQL server on '%s:%s' (%v)", host, port, err)
	default:
		c.request.Statement = statement
		body, _ := json.Marshal(c.request) //nolint:errchkjson // they are strings
		if response, err := connection.RoundTrip(c.Process, &proc.Request{Body: body}); err == nil {
			_ = json.Unmarshal(response.Body, &result)
		}
	}
	if result.Error != "" {
		fmt.Fprintln(c.Stderr, result.Error)
		return false
	}
	c.request.Database = result.Database
	if statement != "" {
		c.print(result)
	}
	if !result.Assumed {
		return true
	}
	verb := strings.ToUpper(strings.Fields(statement + " ?")[0])
	c.Failf("starkube does not simulate this %s statement, or what it reads, and assumes that it succeeds", verb)
	c.RestOn("the result of SQL")
	return c.Assume("an SQL statement that is not simulated, %s, is assumed to succeed", verb)
}

func (c *mysqlConnection) print(result mysql.Result) {
	rows := result.Rows
	if len(rows) > 0 && !c.options.has("N") {
		rows = slices.Insert(rows, 0, result.Columns)
	}
	isBatch := c.options.has("B") || c.options.has("s") || !c.Streams[1].IsTerminal()
	if c.options.has("t") || !isBatch {
		printLines(c.Process, boxed(rows, len(rows) > len(result.Rows))...)
	} else {
		for _, row := range rows {
			printLines(c.Process, strings.Join(row, "\t"))
		}
	}
	count := func(n int) string { return strconv.Itoa(n) + map[bool]string{true: " row", false: " rows"}[n == 1] }
	switch {
	case !c.converses || result.Assumed:
	case result.Columns == nil:
		printLines(c.Process, "Query OK, "+count(result.Affected)+" affected (0.00 sec)", "")
	case len(rows) == 0:
		printLines(c.Process, "Empty set (0.00 sec)", "")
	default:
		printLines(c.Process, count(len(result.Rows))+" in set (0.00 sec)", "")
	}
}

// boxed draws a table, with numbers to the right.
func boxed(rows [][]string, hasTitles bool) (lines []string) {
	if len(rows) == 0 {
		return nil
	}
	rule := "+"
	lines = slices.Repeat([]string{"|"}, len(rows))
	for at := range rows[0] {
		width := 0
		for _, row := range rows {
			width = max(width, utf8.RuneCountInString(row[at]))
		}
		rule += strings.Repeat("-", width+2) + "+"
		for i, row := range rows {
			if _, err := strconv.ParseFloat(row[at], 64); err == nil {
				lines[i] += fmt.Sprintf(" %*s |", width, row[at])
			} else {
				lines[i] += fmt.Sprintf(" %-*s |", width, row[at])
			}
		}
	}
	if hasTitles {
		lines = slices.Insert(lines, 1, rule)
	}
	return slices.Concat([]string{rule}, lines, []string{rule})
}

func mysqladmin(p *proc.Process) int {
	host := argumentAfter(p, "localhost", "-h", "--host")
	if !slices.Contains(p.Args, "ping") && !slices.Contains(p.Args, "status") {
		return p.Failf("starkube simulates only ping and status")
	}
	if _, err := p.Connect(host, argumentAfter(p, "3306", "-P", "--port"), 0); err != nil {
		return p.Failf("connect to server at '%s' failed", host)
	}
	return printLines(p, "mysqld is alive")
}
