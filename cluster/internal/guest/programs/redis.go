package programs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// The simulated wire carries a command as a line of words, or as JSON, and its reply as redis-cli prints it. A connection
// holds no state, so the password comes with each command.
const (
	redisPassword = "Password"
	// redisTerminal asks for the reply as it is shown at a terminal.
	redisTerminal = "Terminal"
)

// redis is a server of strings and lists. Its files hold JSON, under the names that the real one uses.
type redis struct {
	*proc.Process
	redisMemory
}

type redisMemory struct {
	Config map[string]string
	Keys   map[string]redisValue
	// IsDirty says that a key has changed since the last snapshot. The next one is at SaveAt.
	IsDirty bool
	SaveAt  time.Time `json:",omitzero"`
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
	r := &redis{Process: p}
	r.Config = map[string]string{
		"port": "6379", "dir": p.Dir, "dbfilename": "dump.rdb", "appendonly": "no", "save": "3600 1 300 100 60 10000",
		"maxmemory": "0", "maxmemory-policy": "noeviction", "requirepass": "",
	}
	if err := r.configure(p.Args[1:]); err != nil {
		fmt.Fprintln(p.Stderr, err)
		return 1
	}
	if err := p.CheckWritable(r.file()); err != nil && r.isAppendOnly() && !isImageVolume(p, r.file()) {
		fmt.Fprintf(p.Stderr, "Can't open or create append-only dir appendonlydir: %v\n", err)
		return 1
	}
	if saved, err := p.ReadFile(r.file()); err == nil && json.Unmarshal(saved, &r.Keys) != nil {
		return p.Failf("starkube reads only the files that its own Redis wrote, and %s is another", r.file())
	}
	stored := r.redisMemory
	r.redisMemory = redisMemory{}
	if !p.Keep("redis:"+stored.Config["port"], &r.redisMemory) || r.Config == nil {
		r.redisMemory = stored
	}
	if r.Keys == nil {
		r.Keys = map[string]redisValue{}
	}
	if !r.SaveAt.IsZero() {
		r.At(r.SaveAt, r.snapshot)
	}
	status := serveDatabase(p, r.Config["port"], r.answer, "Ready to accept connections tcp")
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
	r.Config[name] = value
}

func (r *redis) isAppendOnly() bool { return r.Config["appendonly"] == "yes" }

// file is where the keys are read from at the start.
func (r *redis) file() string {
	if r.isAppendOnly() {
		return path.Join(r.Path(r.Config["dir"]), "appendonly.aof")
	}
	return path.Join(r.Path(r.Config["dir"]), r.Config["dbfilename"])
}

func (r *redis) write() error {
	data, err := json.Marshal(r.Keys)
	return cmp.Or(err, r.WriteFile(r.file(), data))
}

// snapshot is what happens at a save point, and on a clean shutdown.
func (r *redis) snapshot() {
	if r.IsDirty && r.Config["save"] != "" {
		if err := r.write(); err != nil {
			fmt.Fprintf(r.Stdout, "Failed opening the temp RDB file for saving: %v\n", err)
		}
	}
	r.IsDirty, r.SaveAt = false, time.Time{}
}

func (r *redis) changed() {
	if r.isAppendOnly() {
		_ = r.write() // checked at the start
		return
	}
	// Only the first save point counts, since the others take hundreds of changes.
	seconds, _ := strconv.Atoi(strings.Split(r.Config["save"], " ")[0])
	if !r.IsDirty && seconds > 0 {
		r.SaveAt = r.Deadline(time.Duration(seconds) * time.Second)
		r.At(r.SaveAt, r.snapshot)
	}
	r.IsDirty = true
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
	reply := redisError("NOAUTH Authentication required.")
	if required := r.Config["requirepass"]; required == "" || request.Header.Get(redisPassword) == required {
		if command != "PING" {
			r.follow(client, request)
		}
		reply = r.execute(command, words[1:])
	}
	if request.Header.Get(redisTerminal) != "" {
		reply.raw = reply.shown
	}
	return &proc.Response{Status: http.StatusOK, Body: []byte(reply.raw + "\n")}
}

// leader is the host and the port that a replica follows.
func (r *redis) leader() []string { return strings.Fields(r.Config["replicaof"]) }

// follow brings a replica up to date when it is asked something. If its leader is away, it keeps what it has.
func (r *redis) follow(client *proc.Process, request *proc.Request) {
	leader := r.leader()
	if len(leader) != 2 {
		return
	}
	call, err := proc.NewCall("", leader[0]+":"+leader[1])
	if err != nil {
		return
	}
	call.Header.Set(redisPassword, r.Config["masterauth"])
	sync := *request
	sync.Body = []byte("SYNC")
	var keys map[string]redisValue
	if response, err := r.Relay(client, &sync, call); err == nil && json.Unmarshal(response.Body, &keys) == nil && keys != nil {
		r.Keys = keys
	}
}
