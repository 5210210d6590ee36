package programs

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// redisValue is a string, or if list is not empty a list. In JSON it is the one or the other.
type redisValue struct {
	text string
	list []string
}

func (v redisValue) MarshalJSON() ([]byte, error) {
	if len(v.list) > 0 {
		return json.Marshal(v.list)
	}
	return json.Marshal(v.text)
}

func (v *redisValue) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, &v.list)
	}
	return json.Unmarshal(data, &v.text)
}

// redisReply is a reply as redis-cli prints it into a pipe, and at a terminal.
type redisReply struct{ raw, shown string }

var (
	redisOK        = redisStatus("OK")
	redisNil       = redisReply{shown: "(nil)"}
	redisNoInteger = redisError("ERR value is not an integer or out of range")
)

func redisStatus(text string) redisReply { return redisReply{raw: text, shown: text} }
func redisError(text string) redisReply {
	return redisReply{raw: text + "\n", shown: "(error) " + text}
}
func redisString(text string) redisReply { return redisReply{raw: text, shown: strconv.Quote(text)} }

func redisInteger(n int) redisReply {
	return redisReply{raw: strconv.Itoa(n), shown: "(integer) " + strconv.Itoa(n)}
}

func redisArray(items []string) redisReply {
	var lines []string
	for i, item := range items {
		number := strconv.Itoa(i + 1)
		padding := strings.Repeat(" ", len(strconv.Itoa(len(items)))-len(number))
		lines = append(lines, padding+number+") "+strconv.Quote(item))
	}
	return redisReply{raw: strings.Join(items, "\n"), shown: cmp.Or(strings.Join(lines, "\n"), "(empty array)")}
}

type redisCommand struct {
	// arity is the least number of arguments.
	arity int
	// takes is the type that the key in its first argument must have, if it matters.
	takes  string
	writes bool
	run    func(r *redis, name string, args []string) redisReply
}

var redisCommands = map[string]redisCommand{
	"PING":     {run: func(*redis, string, []string) redisReply { return redisStatus("PONG") }},
	"DBSIZE":   {run: func(r *redis, _ string, _ []string) redisReply { return redisInteger(len(r.Keys)) }},
	"KEYS":     {arity: 1, run: func(r *redis, _ string, args []string) redisReply { return redisArray(matching(r.Keys, args[0])) }},
	"EXISTS":   {arity: 1, run: (*redis).count},
	"DEL":      {arity: 1, writes: true, run: (*redis).count},
	"FLUSHALL": {writes: true, run: (*redis).flush},
	"GET":      {arity: 1, takes: "string", run: (*redis).get},
	"SET":      {arity: 2, writes: true, run: (*redis).put},
	"INCR":     {arity: 1, takes: "string", writes: true, run: (*redis).increment},
	"LPUSH":    {arity: 2, takes: "list", writes: true, run: (*redis).push},
	"RPUSH":    {arity: 2, takes: "list", writes: true, run: (*redis).push},
	"LPOP":     {arity: 1, takes: "list", writes: true, run: (*redis).pop},
	"RPOP":     {arity: 1, takes: "list", writes: true, run: (*redis).pop},
	"LRANGE":   {arity: 3, takes: "list", run: (*redis).listRange},
	"LLEN":     {arity: 1, takes: "list", run: (*redis).length},
	"SAVE":     {run: (*redis).save},
	"BGSAVE":   {run: (*redis).save},
	"SYNC":     {run: (*redis).dump},
	"CONFIG":   {arity: 2, run: (*redis).configCommand},
}

func (r *redis) execute(name string, args []string) redisReply {
	command, known := redisCommands[name]
	switch {
	case !known:
		return redisError("ERR starkube does not simulate the command '" + strings.ToLower(name) + "'")
	case len(args) < command.arity:
		return redisError("ERR wrong number of arguments for '" + strings.ToLower(name) + "' command")
	case command.writes && len(r.leader()) == 2:
		return redisError("READONLY You can't write against a read only replica.")
	case command.takes != "":
		if value, exists := r.Keys[args[0]]; exists && (len(value.list) > 0) != (command.takes == "list") {
			return redisError("WRONGTYPE Operation against a key holding the wrong kind of value")
		}
	}
	if command.writes {
		defer r.changed()
	}
	return command.run(r, name, args)
}

func (r *redis) count(name string, keys []string) redisReply {
	found := 0
	for _, key := range keys {
		if _, exists := r.Keys[key]; exists {
			found++
		}
		if name == "DEL" {
			delete(r.Keys, key)
		}
	}
	return redisInteger(found)
}

func (r *redis) flush(string, []string) redisReply {
	clear(r.Keys)
	return redisOK
}

func (r *redis) get(_ string, args []string) redisReply {
	if value, exists := r.Keys[args[0]]; exists {
		return redisString(value.text)
	}
	return redisNil
}

func (r *redis) put(_ string, args []string) redisReply {
	r.Keys[args[0]] = redisValue{text: args[1]}
	return redisOK
}

func (r *redis) increment(_ string, args []string) redisReply {
	n, err := strconv.Atoi(cmp.Or(r.Keys[args[0]].text, "0"))
	if err != nil {
		return redisNoInteger
	}
	r.Keys[args[0]] = redisValue{text: strconv.Itoa(n + 1)}
	return redisInteger(n + 1)
}

func (r *redis) push(name string, args []string) redisReply {
	list := r.Keys[args[0]].list
	for _, item := range args[1:] {
		if name == "LPUSH" {
			list = slices.Insert(list, 0, item)
		} else {
			list = append(list, item)
		}
	}
	r.Keys[args[0]] = redisValue{list: list}
	return redisInteger(len(list))
}

func (r *redis) pop(name string, args []string) redisReply {
	list, at := r.Keys[args[0]].list, 0
	switch {
	case len(args) > 1:
		return redisError("ERR starkube does not simulate a count for '" + strings.ToLower(name) + "'")
	case len(list) == 0:
		return redisNil
	case name == "RPOP":
		at = len(list) - 1
	}
	item := list[at]
	r.Keys[args[0]] = redisValue{list: slices.Delete(list, at, at+1)}
	if len(list) == 1 {
		delete(r.Keys, args[0])
	}
	return redisString(item)
}

func (r *redis) length(_ string, args []string) redisReply {
	return redisInteger(len(r.Keys[args[0]].list))
}

func (r *redis) listRange(_ string, args []string) redisReply {
	list := r.Keys[args[0]].list
	var ends [2]int
	for i := range ends {
		n, err := strconv.Atoi(args[1+i])
		if err != nil {
			return redisNoInteger
		}
		if n < 0 {
			n += len(list)
		}
		ends[i] = n
	}
	first, last := max(ends[0], 0), min(ends[1], len(list)-1)
	if first > last {
		return redisArray(nil)
	}
	return redisArray(list[first : last+1])
}

func (r *redis) save(name string, _ []string) redisReply {
	switch {
	case r.write() != nil:
		return redisError("ERR")
	case name == "BGSAVE":
		return redisStatus("Background saving started")
	}
	return redisOK
}

func (r *redis) dump(string, []string) redisReply {
	data, _ := json.Marshal(r.Keys) //nolint:errchkjson // they are strings
	return redisReply{raw: string(data)}
}

func (r *redis) configCommand(_ string, args []string) redisReply {
	verb := strings.ToUpper(args[0])
	if verb == "SET" && len(args) == 3 {
		r.set(args[1], args[2])
		return redisOK
	}
	names := matching(r.Config, args[1])
	if verb != "GET" || len(names) == 0 {
		return redisError("ERR starkube does not simulate this setting, or this use of CONFIG")
	}
	var lines []string
	for _, name := range names {
		lines = append(lines, name, r.Config[name])
	}
	return redisArray(lines)
}

func matching[V any](all map[string]V, pattern string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
		return !matched
	})
}
