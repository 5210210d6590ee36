package programs

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// entrypoint runs its arguments, or if they start with a flag gives them to the image's main program.
func entrypoint(main string) proc.Program {
	return func(p *proc.Process) int {
		args := p.Args[1:]
		if len(args) == 0 || strings.HasPrefix(args[0], "-") || strings.HasSuffix(args[0], ".conf") || strings.Contains(args[0], "://") {
			args = append([]string{main}, args...)
		}
		return become(p, args)
	}
}

// argumentAfter is the value of a flag that is spelled "-p 1", "--port 1" or "--port=1".
func argumentAfter(p *proc.Process, otherwise string, flags ...string) string {
	for i, arg := range p.Args {
		if name, value, attached := strings.Cut(arg, "="); slices.Contains(flags, name) && attached {
			return value
		} else if slices.Contains(flags, name) && i+1 < len(p.Args) {
			return p.Args[i+1]
		}
	}
	return otherwise
}

func serveDatabase(p *proc.Process, port string, handler proc.Handler, greeting string) int {
	if listen(p, port, handler) != 0 {
		return 1
	}
	fmt.Fprintln(p.Stdout, greeting)
	return serveUntilStopped(p)
}

// initialize is the first start of a database on its data folder, which needs one of some variables to be set.
func initialize(p *proc.Process, main, marker string, variables []string, complaint string) int {
	isServer := len(p.Args) == 1 || p.Args[1] == main || strings.HasPrefix(p.Args[1], "-")
	if _, err := p.Stat(marker); err != nil && isServer {
		if !slices.ContainsFunc(variables, func(name string) bool { return p.Getenv(name)+p.Getenv(name+"_FILE") != "" }) {
			fmt.Fprintln(p.Stderr, complaint)
			return 1
		}
		if err := cmp.Or(mkdirAll(p, marker[:strings.LastIndex(marker, "/")]), p.WriteFile(marker, []byte("simulated\n"))); err != nil {
			return cannot(p, "create", marker, err)
		}
	}
	return entrypoint(main)(p)
}

func mysqlEntrypoint(p *proc.Process) int {
	variables := []string{"MYSQL_ROOT_PASSWORD", "MYSQL_ALLOW_EMPTY_PASSWORD", "MYSQL_RANDOM_ROOT_PASSWORD"}
	return initialize(p, "mysqld", "/var/lib/mysql/auto.cnf", variables, p.Machine.Clock.Now().Format("2006-01-02 15:04:05-07:00")+
		" [ERROR] [Entrypoint]: Database is uninitialized and password option is not specified\n"+
		"    You need to specify one of the following as an environment variable:\n    - "+strings.Join(variables, "\n    - "))
}

func mysqld(p *proc.Process) int {
	port := argumentAfter(p, "3306", "--port")
	return serveDatabase(p, port, nil, "[System] [MY-010931] [Server] /usr/sbin/mysqld: ready for connections. port: "+port)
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

func postgresEntrypoint(p *proc.Process) int {
	return initialize(p, "postgres", p.Getenv("PGDATA")+"/PG_VERSION", []string{"POSTGRES_PASSWORD", "POSTGRES_HOST_AUTH_METHOD"},
		"Error: Database is uninitialized and superuser password is not specified.\n"+
			"       You must specify POSTGRES_PASSWORD to a non-empty value for the\n       superuser.")
}

func postgres(p *proc.Process) int {
	return serveDatabase(p, cmp.Or(p.Getenv("PGPORT"), "5432"), nil, "LOG:  database system is ready to accept connections")
}

func pgIsReady(p *proc.Process) int {
	host, port := argumentAfter(p, cmp.Or(p.Getenv("PGHOST"), "localhost"), "-h", "--host"), argumentAfter(p, cmp.Or(p.Getenv("PGPORT"), "5432"), "-p", "--port")
	if _, err := p.Connect(host, port, 0); err != nil {
		return 2 + printLines(p, host+":"+port+" - no response")
	}
	return printLines(p, host+":"+port+" - accepting connections")
}

// redisServer knows PING, SET, GET, INCR and DEL, and keeps its keys in memory only.
func redisServer(p *proc.Process) int {
	keys := map[string]string{}
	return serveDatabase(p, argumentAfter(p, "6379", "--port"), func(_ *proc.Process, _ *proc.Connection, request *proc.Request) *proc.Response {
		if request.Method != "" {
			return nil
		}
		words, reply := append(strings.Fields(string(request.Body)), "", ""), "OK"
		switch command, key := strings.ToUpper(words[0]), words[1]; command {
		case "PING":
			return &proc.Response{Body: []byte("PONG\n")}
		case "SET":
			keys[key] = strings.TrimSpace(strings.Join(words[2:], " "))
		case "GET":
			reply = keys[key]
		case "INCR":
			n, _ := strconv.Atoi(keys[key])
			keys[key] = strconv.Itoa(n + 1)
			reply = keys[key]
		case "DEL":
			reply = strconv.Itoa(min(len(keys[key]), 1))
			delete(keys, key)
		default:
			reply = "ERR starkube does not simulate the command '" + words[0] + "'"
		}
		p.Machine.Glances++
		return &proc.Response{Body: []byte(reply + "\n")}
	}, "Ready to accept connections tcp")
}

var redisClient = withOptions("+h= p= a= raw no-auth-warning", func(p *proc.Process, o options, words []string) int {
	host, port := cmp.Or(o.get("h"), "127.0.0.1"), cmp.Or(o.get("p"), "6379")
	if len(words) == 0 {
		return p.Failf("starkube simulates only a command given as arguments")
	}
	connection, err := p.Connect(host, port, 0)
	var response *proc.Response
	if err == nil {
		response, err = connection.RoundTrip(p, &proc.Request{Body: []byte(strings.Join(words, " "))})
	}
	if err != nil {
		fmt.Fprintf(p.Stderr, "Could not connect to Redis at %s:%s: %v\n", host, port, err)
		return 1
	}
	_, _ = p.Stdout.Write(response.Body)
	return 0
})
