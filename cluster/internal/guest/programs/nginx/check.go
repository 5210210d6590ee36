package nginx

import (
	_ "embed"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
)

// checkMeaning refuses a directive that is well formed, and that nginx still cannot use.
func (m *master) checkMeaning(d *directive) error {
	switch d.name {
	case "location":
		return checkLocation(d)
	case "alias":
		if d.parent.own("root") != nil {
			return d.errorf(`"alias" directive is duplicate, "root" directive was specified earlier`)
		}
	case "return":
		status, err := strconv.Atoi(d.args[0])
		isURL := len(d.args) == 1 && (strings.Contains(d.args[0], "://") || strings.HasPrefix(d.args[0], "$scheme"))
		if !isURL && (err != nil || status > 999) {
			return d.errorf("invalid return code %q", d.args[0])
		}
	case "rewrite":
		if len(d.args) == 3 && !slices.Contains([]string{"last", "break", "redirect", "permanent"}, d.args[2]) {
			return d.errorf("invalid parameter %q", d.args[2])
		}
	case "set":
		if !strings.HasPrefix(d.args[0], "$") {
			return d.errorf("invalid variable name %q", d.args[0])
		}
	case "add_header":
		if len(d.args) == 3 && d.args[2] != "always" {
			return d.errorf("invalid parameter %q", d.args[2])
		}
	case "map":
		for _, entry := range d.block {
			if len(entry.args) != 1 && entry.name != "hostnames" && entry.name != "volatile" {
				return entry.errorf("invalid number of the map parameters")
			}
		}
	case "error_page":
		return refuse(d, d.args[:len(d.args)-1], `^(\d+|=\d*)$`, "invalid value %q")
	case "server":
		return refuse(d, d.args[min(1, len(d.args)):], `=|^(backup|down|resolve|drain)$`, "invalid parameter %q")
	case "server_tokens":
		return refuse(d, d.args, `^(on|off|build)$`, "invalid value %q")
	case "worker_connections":
		return refuse(d, d.args, `^\d+$`, "invalid number %q")
	case "keepalive":
		return refuse(d, d.args[:1], `^\d+$`, `invalid value %q in "keepalive" directive`)
	case "worker_processes":
		if refuse(d, d.args, `^(auto|\d+)$`, "%s") != nil {
			return d.errorf("%q directive invalid value", d.name)
		}
	case "proxy_pass":
		return checkProxyPass(d)
	case "access_log", "error_log":
		return m.checkLog(d)
	case "ssl_certificate", "ssl_certificate_key":
		return m.checkCertificate(d)
	}
	return nil
}

// refuse complains of the first argument that does not match a pattern.
func refuse(d *directive, args []string, pattern, complaint string) error {
	valid := regexp.MustCompile(pattern)
	for _, arg := range args {
		if !valid.MatchString(arg) {
			return d.errorf(complaint, arg)
		}
	}
	return nil
}

func checkLocation(d *directive) error {
	if len(d.args) == 2 && !slices.Contains([]string{"=", "^~", "~", "~*"}, d.args[0]) {
		return d.errorf("invalid location modifier %q", d.args[0])
	}
	key := func(d *directive) string { return strings.TrimPrefix(strings.Join(d.args, ""), "^~") }
	for _, earlier := range d.parent.all("location") {
		if earlier == d {
			break
		}
		if key(earlier) == key(d) && !strings.ContainsAny(key(d)[:min(1, len(key(d)))], "~@") {
			return d.errorf("duplicate location %q", strings.TrimPrefix(key(d), "="))
		}
	}
	return nil
}

func checkProxyPass(d *directive) error {
	if strings.Contains(d.args[0], "$") {
		return nil
	}
	scheme, rest, _ := strings.Cut(d.args[0], "://")
	hasNoPrefix := d.parent.name != "location" || strings.HasPrefix(d.parent.args[0], "~") || strings.HasPrefix(d.parent.args[0], "@")
	switch {
	case scheme != "http" && scheme != "https":
		return d.errorf("invalid URL prefix")
	case hasNoPrefix && strings.Contains(rest, "/") && !strings.HasPrefix(rest, "unix:"):
		return d.errorf(`"proxy_pass" cannot have URI part in location given by regular expression, or inside named location, ` +
			`or inside "if" statement, or inside "limit_except" block`)
	}
	return nil
}

func (m *master) checkLog(d *directive) error {
	file := d.args[0]
	if d.name == "access_log" && len(d.args) > 1 {
		if file == "off" {
			return d.errorf("invalid parameter %q", d.args[1])
		}
		if _, defined := m.site.formats[d.args[1]]; !defined && d.args[1] != "combined" {
			return d.errorf("unknown log format %q", d.args[1])
		}
	}
	if slices.Contains([]string{"off", "stderr"}, file) || strings.ContainsAny(file, "$:") || strings.HasPrefix(file, "/proc/") {
		return nil
	}
	if _, err := m.Stat(path.Dir(inConfigFolder(file))); err != nil {
		return fmt.Errorf("open() %q failed (2: %w)", inConfigFolder(file), files.ErrNotExist)
	}
	return nil
}

// checkCertificate only looks for the file, since no connection is encrypted.
func (m *master) checkCertificate(d *directive) error {
	file, what := inConfigFolder(d.args[0]), strings.ReplaceAll(strings.TrimPrefix(d.name, "ssl_"), "_", " ")
	if _, err := m.Stat(file); err != nil && !strings.ContainsAny(file, "$:") {
		return fmt.Errorf("cannot load %s %q: BIO_new_file() failed (SSL: error:80000002:system library::No such file or directory:"+
			"calling fopen(%[2]s, r) error:10000080:BIO routines::no such file)", what, file)
	}
	if d.name == "ssl_certificate" && d.parent.setting("ssl_certificate_key") == nil && d.parent.name == "server" {
		return fmt.Errorf(`no "ssl_certificate_key" is defined for certificate %q`, d.args[0])
	}
	return nil
}

// checkSecurePorts requires a certificate of the default server of each port that has TLS.
func (s *site) checkSecurePorts() error {
	for _, at := range s.addresses {
		server := s.servers[at][0]
		if s.secure[at] && server.setting("ssl_certificate") == nil && server.setting("ssl_reject_handshake") == nil {
			return server.errorf(`no "ssl_certificate" is defined for the "listen ... ssl" directive`)
		}
	}
	return nil
}

//go:embed variables.txt
var variableList string

var (
	usedVariable = regexp.MustCompile(`\$\{?([A-Za-z_]\w*)`)
	namedGroup   = regexp.MustCompile(`\(\?P?[<']([A-Za-z_]\w*)`)
	// expanding are the directives in whose arguments a $ certainly starts a variable.
	expanding = strings.Fields("return set add_header proxy_set_header proxy_pass root alias try_files log_format")
)

// checkVariables refuses a variable that nothing defines, which is what an environment variable in a configuration is.
func checkVariables(top *directive) error {
	known := strings.Fields(variableList)
	var used []string
	for d := range top.descendants() {
		for _, group := range namedGroup.FindAllStringSubmatch(d.name+" "+strings.Join(d.args, " "), -1) {
			known = append(known, strings.ToLower(group[1]))
		}
		switch {
		case len(d.args) == 0 || slices.Contains(tables, d.parent.name):
			continue
		case d.name == "set" || strings.HasSuffix(d.name, "_set"):
			known = append(known, strings.ToLower(strings.TrimPrefix(d.args[0], "$")))
		case slices.Contains(tables, d.name):
			known = append(known, strings.ToLower(strings.TrimPrefix(d.args[len(d.args)-1], "$")))
		}
		if slices.Contains(expanding, d.name) {
			for _, use := range usedVariable.FindAllStringSubmatch(strings.Join(d.args, " "), -1) {
				used = append(used, strings.ToLower(use[1]))
			}
		}
	}
	for _, name := range used {
		// A known name that ends in _ stands for a family, such as http_ for the headers.
		covers := func(other string) bool {
			return other == name || strings.HasSuffix(other, "_") && strings.HasPrefix(name, other)
		}
		if !slices.ContainsFunc(known, covers) {
			return fmt.Errorf("unknown %q variable", name)
		}
	}
	return nil
}
