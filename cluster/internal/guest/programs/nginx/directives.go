package nginx

import (
	_ "embed"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// unsimulated are the directives that would change an answer, and that are passed over.
var unsimulated = strings.Fields("auth_request fastcgi_pass grpc_pass uwsgi_pass stream mail limit_req limit_except sub_filter geo split_clients")

// tables are the directives whose blocks hold data, not directives.
var tables = strings.Fields("types map geo split_clients charset_map stream mail")

//go:embed directives.txt
var directiveList string

// form is one way in which a directive may be written.
type form struct {
	contexts []string
	// counts holds a digit for each allowed number of arguments, and after the last a + if there may be more.
	counts string
	kind   string
}

var forms = sync.OnceValue(func() map[string][]form {
	byName := map[string][]form{}
	var current form
	for line := range strings.Lines(directiveList) {
		switch words := strings.Fields(line); line[0] {
		case '#':
		case '\t':
			for _, name := range words {
				byName[name] = append(byName[name], current)
			}
		default:
			current = form{contexts: strings.Split(words[0], ","), counts: words[1], kind: words[2]}
		}
	}
	return byName
})

var values = sync.OnceValue(func() map[string]*regexp.Regexp {
	return map[string]*regexp.Regexp{
		"number":  regexp.MustCompile(`^\d+$`),
		"size":    regexp.MustCompile(`^\d+[kKmM]?$`),
		"offset":  regexp.MustCompile(`^\d+[kKmMgG]?$`),
		"time":    regexp.MustCompile(`^(\d+(ms|[wdhms])? *)+$`),
		"seconds": regexp.MustCompile(`^(\d+[yMwdhms]? *)+$`),
		"flag":    regexp.MustCompile(`^(?i:on|off)$`),
	}
})

// context names a block as directives.txt does.
func (d *directive) context() string {
	switch {
	case d.parent == nil:
		return "main"
	case d.name == "if" && d.parent.name == "server":
		return "server-if"
	}
	return d.name
}

func (f form) takes(count int) bool {
	least, isOpen := strings.CutSuffix(f.counts, "+")
	if number, _ := strconv.Atoi(least); isOpen {
		return count >= number
	}
	return count < 10 && strings.Contains(f.counts, strconv.Itoa(count))
}

// checkForm refuses what nginx's parser does: a wrong place, ending, number of arguments or kind of value.
func (d *directive) checkForm() error {
	known := forms()[d.name]
	i := slices.IndexFunc(known, func(f form) bool { return slices.Contains(f.contexts, d.parent.context()) })
	switch {
	case known == nil:
		return d.errorf("unknown directive %q", d.name)
	case i < 0:
		return d.errorf("%q directive is not allowed here", d.name)
	}
	f := known[i]
	switch {
	case d.isBlock && f.kind != "block":
		return d.errorf(`directive %q is not terminated by ";"`, d.name)
	case !d.isBlock && f.kind == "block":
		return d.errorf(`directive %q has no opening "{"`, d.name)
	case !f.takes(len(d.args)):
		return d.errorf("invalid number of arguments in %q directive", d.name)
	case d.isRepeated() && (f.kind != "any" && f.kind != "block" || slices.Contains(onlyOnce, d.name)):
		return d.errorf("%q directive is duplicate", d.name)
	case values()[f.kind] == nil || values()[f.kind].MatchString(d.args[0]):
		return nil
	case f.kind == "flag":
		return d.errorf(`invalid value %q in %q directive, it must be "on" or "off"`, d.args[0], d.name)
	case f.kind == "number":
		return d.errorf("%q directive invalid number", d.name)
	}
	return d.errorf("%q directive invalid value", d.name)
}

// onlyOnce are more directives that may not be repeated in a block.
var onlyOnce = strings.Fields("root alias proxy_pass try_files user worker_processes worker_connections events http expires resolver " +
	"keepalive keepalive_timeout auth_basic auth_basic_user_file charset")

func (d *directive) isRepeated() bool {
	return d.parent.all(d.name)[0] != d
}
