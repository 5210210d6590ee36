package programs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// The simulated wire carries a command as a line of words, or as JSON, and its reply as redis-cli prints it. A connection
// holds no state, so the password comes with each command.
const redisPassword = "Password"

// redis is a server of string keys. Its files hold JSON, under the names that the real one uses.
type redis struct {
	*proc.Process
	config map[string]string
	keys   map[string]string
	// isDirty says that a key has changed since the last snapshot.
	isDirty bool
}

func redisEntrypoint(p *proc.Process) int {
	// From Redis 8 on, the script stays root if it cannot change its user.
	if major, _ := strconv.Atoi(p.Getenv("REDIS_VERSION")); major > 0 && major < 8 && startsServer(p, "redis-server") {
		if status := dropPrivileges(p, "redis", "."); status != 0 {
			return status
		}
	}
	return entrypoint("redis-server")(p)
}

func redisServer(p *proc.Process) int {
	r := &redis{Process: p, keys: map[string]string{}, config: map[string]string{
		"port": "6379", "dir": p.Dir, "dbfilename": "dump.rdb", "appendonly": "no", "save": "3600 1 300 100 60 10000",
		"maxmemory": "0", "maxmemory-policy": "noeviction", "requirepass": "",
	}}
	if err := r.configure(p.Args[1:]); err != nil {
		fmt.Fprintln(p.Stderr, err)
		return 1
	}
	if err := p.CheckWritable(r.file()); err != nil && r.isAppendOnly() && !isImageVolume(p, r.file()) {
		fmt.Fprintf(p.Stderr, "Can't open or create append-only dir appendonlydir: %v\n", err)
		return 1
	}
	if saved, err := p.ReadFile(r.file()); err == nil && json.Unmarshal(saved, &r.keys) != nil {
		return p.Failf("starkube reads only the files that its own Redis wrote, and %s is another", r.file())
	}
	if r.keys == nil {
		r.keys = map[string]string{}
	}
	status := serveDatabase(p, r.config["port"], r.answer, "Ready to accept connections tcp")
	for _, signal := range []proc.Signal{proc.SIGTERM, proc.SIGINT} {
		p.Handle(signal, func() {
			r.snapshot()
			p.Exit(0)
		})
	}
	return status
}

// configure reads a file, if the first argument names one, and then the flags.
func (r *redis) configure(args []string) error {
	var lines [][]string
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		if err := r.include(args[0], &lines, 0); err != nil {
			return err
		}
	}
	isFlag := false
	for _, arg := range args {
		if name, found := strings.CutPrefix(arg, "--"); found {
			lines, isFlag = append(lines, strings.Fields(name)), true
		} else if isFlag {
			lines[len(lines)-1] = append(lines[len(lines)-1], arg)
		}
	}
	for _, words := range lines {
		if len(words) > 0 {
			r.set(words[0], strings.Join(words[1:], " "))
		}
	}
	return nil
}

func (r *redis) include(name string, lines *[][]string, depth int) error {
	const maxDepth = 8
	content, err := r.ReadFile(name)
	if err != nil {
		return fmt.Errorf("Fatal error, can't open config file '%s': %w", r.Path(name), err) //nolint:staticcheck // its words
	}
	for line := range strings.SplitSeq(string(content), "\n") {
		switch words := unquotedWords(strings.TrimSpace(line)); {
		case len(words) == 0 || strings.HasPrefix(words[0], "#"):
		case words[0] == "include" && len(words) == 2 && depth < maxDepth && !strings.Contains(words[1], "*"):
			if err := r.include(words[1], lines, depth+1); err != nil {
				return err
			}
		default:
			*lines = append(*lines, words)
		}
	}
	return nil
}

func (r *redis) set(name, value string) {
	name = strings.Replace(strings.ToLower(name), "slaveof", "replicaof", 1)
	if name == "maxmemory" {
		lower := strings.ToLower(value)
		units := map[string]int{"": 1, "b": 1, "k": 1e3, "kb": 1 << 10, "m": 1e6, "mb": 1 << 20, "g": 1e9, "gb": 1 << 30}
		digits := strings.TrimRight(lower, "kmgb")
		number, _ := strconv.Atoi(digits)
		value = strconv.Itoa(number * units[lower[len(digits):]])
	}
	r.config[name] = value
}

func (r *redis) isAppendOnly() bool { return r.config["appendonly"] == "yes" }

// file is where the keys are read from at the start.
func (r *redis) file() string {
	if r.isAppendOnly() {
		return path.Join(r.Path(r.config["dir"]), "appendonly.aof")
	}
	return path.Join(r.Path(r.config["dir"]), r.config["dbfilename"])
}

func (r *redis) write() error {
	data, err := json.Marshal(r.keys)
	return cmp.Or(err, r.WriteFile(r.file(), data))
}

// snapshot is what happens at a save point, and on a clean shutdown.
func (r *redis) snapshot() {
	if r.isDirty && r.config["save"] != "" {
		if err := r.write(); err != nil {
			fmt.Fprintf(r.Stdout, "Failed opening the temp RDB file for saving: %v\n", err)
		}
	}
	r.isDirty = false
}

func (r *redis) changed() {
	if r.isAppendOnly() {
		_ = r.write() // checked at the start
		return
	}
	// Only the first save point counts, since the others take hundreds of changes.
	seconds, _ := strconv.Atoi(strings.Split(r.config["save"], " ")[0])
	if !r.isDirty && seconds > 0 {
		r.At(r.Deadline(time.Duration(seconds)*time.Second), r.snapshot)
	}
	r.isDirty = true
}

func (r *redis) answer(client *proc.Process, _ *proc.Connection, request *proc.Request) *proc.Response {
	var words []string
	if json.Unmarshal(request.Body, &words) != nil {
		words = unquotedWords(strings.TrimSpace(string(request.Body)))
	}
	if request.Method != "" || len(words) == 0 {
		return nil
	}
	command := strings.ToUpper(words[0])
	if command != "PING" {
		r.Machine.Glances++
	}
	reply := ""
	switch required, given := r.config["requirepass"], request.Header.Get(redisPassword); {
	case required != "" && given != required:
		reply = "NOAUTH Authentication required.\n"
	case len(strings.Fields(r.config["replicaof"])) == 2 && slices.Contains([]string{"SET", "INCR", "DEL"}, command):
		reply = "READONLY You can't write against a read only replica.\n"
	default:
		if command != "PING" {
			r.follow(client, request)
		}
		reply = r.execute(command, words[1:])
	}
	return &proc.Response{Status: http.StatusOK, Body: []byte(reply + "\n")}
}

// follow brings a replica up to date when it is asked something. If its leader is away, it keeps what it has.
func (r *redis) follow(client *proc.Process, request *proc.Request) {
	leader := strings.Fields(r.config["replicaof"])
	if len(leader) != 2 {
		return
	}
	call, err := proc.NewCall("", leader[0]+":"+leader[1])
	if err != nil {
		return
	}
	call.Header.Set(redisPassword, r.config["masterauth"])
	sync := *request
	sync.Body = []byte("SYNC")
	var keys map[string]string
	if response, err := r.Relay(client, &sync, call); err == nil && json.Unmarshal(response.Body, &keys) == nil && keys != nil {
		r.keys = keys
	}
}

// redisArity is the least number of arguments of each command that is simulated.
var redisArity = map[string]int{
	"PING": 0, "DBSIZE": 0, "SAVE": 0, "BGSAVE": 0, "SYNC": 0,
	"GET": 1, "INCR": 1, "DEL": 1, "EXISTS": 1, "KEYS": 1, "SET": 2, "CONFIG": 2,
}

func (r *redis) execute(command string, args []string) string {
	arity, known := redisArity[command]
	switch {
	case !known:
		return "ERR starkube does not simulate the command '" + strings.ToLower(command) + "'"
	case len(args) < arity:
		return "ERR wrong number of arguments for '" + strings.ToLower(command) + "' command\n"
	}
	switch command {
	case "PING":
		return "PONG"
	case "GET":
		return r.keys[args[0]]
	case "SET":
		r.keys[args[0]] = args[1]
		r.changed()
	case "INCR":
		n, err := strconv.Atoi(cmp.Or(r.keys[args[0]], "0"))
		if err != nil {
			return "ERR value is not an integer or out of range\n"
		}
		r.keys[args[0]] = strconv.Itoa(n + 1)
		r.changed()
		return r.keys[args[0]]
	case "DEL", "EXISTS":
		return strconv.Itoa(r.count(args, command == "DEL"))
	case "DBSIZE":
		return strconv.Itoa(len(r.keys))
	case "KEYS":
		return strings.Join(matching(r.keys, args[0]), "\n")
	case "SYNC":
		data, _ := json.Marshal(r.keys) //nolint:errchkjson // they are strings
		return string(data)
	case "SAVE", "BGSAVE":
		if r.write() != nil {
			return "ERR\n"
		}
		return map[string]string{"SAVE": "OK", "BGSAVE": "Background saving started"}[command]
	case "CONFIG":
		return r.configCommand(strings.ToUpper(args[0]), args[1:])
	}
	return "OK"
}

func (r *redis) count(keys []string, remove bool) (found int) {
	for _, key := range keys {
		if _, exists := r.keys[key]; exists {
			found++
			if remove {
				delete(r.keys, key)
				r.changed()
			}
		}
	}
	return found
}

func (r *redis) configCommand(verb string, args []string) string {
	if verb == "SET" && len(args) == 2 {
		r.set(args[0], args[1])
		return "OK"
	}
	names := matching(r.config, args[0])
	if verb != "GET" || len(names) == 0 {
		return "ERR starkube does not simulate this setting, or this use of CONFIG"
	}
	var lines []string
	for _, name := range names {
		lines = append(lines, name, r.config[name])
	}
	return strings.Join(lines, "\n")
}

func matching(all map[string]string, pattern string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
		return !matched
	})
}
