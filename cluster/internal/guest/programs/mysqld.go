package programs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/programs/mysql"
)

const (
	mysqlFolder = "/var/lib/mysql"
	// mysqlFile is in the folder by which scripts tell that a server has been initialized.
	mysqlFile = mysqlFolder + "/mysql/starkube.json"
)

// mysqlRequest is what the simulated wire carries, as JSON. A connection holds no state.
type mysqlRequest struct {
	User, Password, Database string
	// Statement is empty if the client only connects.
	Statement string
	// IsReplica asks for all data.
	IsReplica bool
}

type mysqlServer struct {
	*proc.Process
	data    mysql.Data
	options map[string]string
	// written is what the file holds.
	written []byte
}

func mysqlEntrypoint(p *proc.Process) int {
	if !startsServer(p, "mysqld") {
		return entrypoint("mysqld")(p)
	}
	variables := []string{"MYSQL_ROOT_PASSWORD", "MYSQL_ALLOW_EMPTY_PASSWORD", "MYSQL_RANDOM_ROOT_PASSWORD"}
	complaint := p.Machine.Clock.Now().Format("2006-01-02 15:04:05-07:00") +
		" [ERROR] [Entrypoint]: Database is uninitialized and password option is not specified\n" +
		"    You need to specify one of the following as an environment variable:\n    - " + strings.Join(variables, "\n    - ")
	const marker = mysqlFolder + "/auto.cnf"
	_, noMarker := p.Stat(marker)
	_, noData := p.Stat(mysqlFile)
	if dropPrivileges(p, "mysql", mysqlFolder) != 0 || noData != nil && initialize(p, marker, variables, complaint) != 0 {
		return 1
	}
	if noMarker != nil && noData != nil {
		server := &mysqlServer{Process: p, data: firstMySQLData(p)}
		server.write()
	}
	return entrypoint("mysqld")(p)
}

// firstMySQLData is what the variables make of an empty folder. They have no effect on any other.
func firstMySQLData(p *proc.Process) mysql.Data {
	variable := func(name string) string {
		content, _ := p.ReadFile(p.Getenv(name + "_FILE"))
		return cmp.Or(p.Getenv(name), strings.TrimRight(string(content), "\n"))
	}
	data := mysql.Data{
		Passwords: map[string]string{"root": variable("MYSQL_ROOT_PASSWORD")},
		Databases: map[string]map[string]*mysql.Table{},
	}
	if user := variable("MYSQL_USER"); user != "" {
		data.Passwords[user] = variable("MYSQL_PASSWORD")
	}
	if name := variable("MYSQL_DATABASE"); name != "" {
		data.Databases[name] = map[string]*mysql.Table{}
	}
	scripts, _ := p.Machine.Files.ReadDir("/docker-entrypoint-initdb.d")
	data.Incomplete = len(scripts) > 0
	if data.Incomplete || variable("MYSQL_RANDOM_ROOT_PASSWORD") != "" {
		data.Passwords = nil
	}
	return data
}

func mysqld(p *proc.Process) int {
	s := &mysqlServer{Process: p, options: mysqlOptions(p, "mysqld")}
	for _, arg := range p.Args[1:] {
		setMySQLOption(s.options, arg)
	}
	s.written, _ = p.ReadFile(mysqlFile)
	if json.Unmarshal(s.written, &s.data) != nil || s.data.Databases == nil {
		s.data = mysql.Data{Databases: map[string]map[string]*mysql.Table{}}
	}
	port := argumentAfter(p, "3306", "--port")
	return serveDatabase(p, port, s.answer, "[System] [MY-010931] [Server] /usr/sbin/mysqld: ready for connections. port: "+port)
}

// mysqlOptions reads a section of the usual option files, and of some others. An option without a value is ON.
func mysqlOptions(p *proc.Process, section string, others ...string) map[string]string {
	const folder = "/etc/mysql/conf.d/"
	names := []string{"/etc/my.cnf", "/etc/mysql/my.cnf"}
	entries, _ := p.Machine.Files.ReadDir(folder)
	for _, name := range entries {
		if path.Ext(name) == ".cnf" {
			names = append(names, folder+name)
		}
	}
	options := map[string]string{}
	for _, name := range append(names, others...) {
		content, _ := p.ReadFile(name)
		isInSection := false
		for line := range strings.Lines(string(content)) {
			if strings.HasPrefix(line, "[") {
				isInSection = strings.HasPrefix(line, "["+section+"]")
			} else if isInSection {
				setMySQLOption(options, line)
			}
		}
	}
	return options
}

func setMySQLOption(options map[string]string, text string) {
	name, value, hasValue := strings.Cut(strings.TrimSpace(text), "=")
	if !hasValue {
		value = "ON"
	}
	options[strings.ReplaceAll(strings.Trim(name, "- \t"), "_", "-")] = strings.Trim(value, " \t\"'")
}

// write saves the data if it has changed. Under a read-only root, that lives in memory alone.
func (s *mysqlServer) write() {
	data, _ := json.Marshal(s.data) //nolint:errchkjson // they are strings
	if !bytes.Equal(data, s.written) && mkdirAll(s.Process, path.Dir(mysqlFile)) == nil && s.WriteFile(mysqlFile, data) == nil {
		s.written = data
	}
}

func (s *mysqlServer) answer(client *proc.Process, connection *proc.Connection, request *proc.Request) *proc.Response {
	var asked mysqlRequest
	if request.Method != "" || json.Unmarshal(request.Body, &asked) != nil {
		return nil
	}
	var reply any = s.data
	if !asked.IsReplica {
		reply = s.run(client, connection, request, asked)
	}
	body, _ := json.Marshal(reply) //nolint:errchkjson // they are strings
	return &proc.Response{Status: http.StatusOK, Body: body}
}

func (s *mysqlServer) run(client *proc.Process, connection *proc.Connection, request *proc.Request, asked mysqlRequest) mysql.Result {
	if password, exists := s.data.Passwords[asked.User]; s.data.Passwords != nil && (!exists || password != asked.Password) {
		host := connection.From.String()
		if connection.From.IsLoopback() {
			host = "localhost"
		}
		using := map[bool]string{true: "NO", false: "YES"}[asked.Password == ""]
		return mysql.Result{Error: fmt.Sprintf("ERROR 1045 (28000): Access denied for user '%s'@'%s' (using password: %s)",
			asked.User, host, using)}
	}
	session := mysql.Session{
		Data:     &s.data,
		ReadOnly: slices.Contains([]string{"ON", "1", "TRUE"}, strings.ToUpper(s.options["super-read-only"])),
		Values: map[string]string{
			"@@server_id": cmp.Or(s.options["server-id"], "1"),
			"@@hostname":  s.Machine.Hostname,
			"now()":       s.Machine.Clock.Now().Format(time.DateTime),
		},
	}
	if isPing := asked.Database == "" && (asked.Statement == "" || strings.EqualFold(asked.Statement, "SELECT 1")); !isPing {
		s.Machine.Glances++
		s.follow(client, request)
		defer s.write()
	}
	var result mysql.Result
	if asked.Database != "" {
		result = session.Run("use " + asked.Database)
	}
	if asked.Statement != "" && result.Error == "" {
		result = session.Run(asked.Statement)
	}
	result.Database = session.Database
	return result
}

// follow brings a replica up to date when it is asked something. If its source is away, it keeps what it has.
func (s *mysqlServer) follow(client *proc.Process, request *proc.Request) {
	call, err := proc.NewCall("", s.data.Source+":3306")
	if err != nil {
		return
	}
	sync := *request
	sync.Body, _ = json.Marshal(mysqlRequest{IsReplica: true}) //nolint:errchkjson // they are strings
	var source mysql.Data
	if response, err := s.Relay(client, &sync, call); err == nil && json.Unmarshal(response.Body, &source) == nil && source.Databases != nil {
		s.data.Databases, s.data.Incomplete = source.Databases, source.Incomplete
	}
}
