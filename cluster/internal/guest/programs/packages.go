package programs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// Installed starts a file that stands for the simulated program whose name follows.
const Installed = "#!starkube "

// packages lists the programs of those packages, of Alpine's or Debian's, that are not named for their only one.
var packages = map[string]string{
	"bind-tools": "dig nslookup host", "dnsutils": "dig nslookup host", "bind9-dnsutils": "dig nslookup host",
	"busybox-extras": "httpd telnet", "iproute2": "ip ss", "net-tools": "netstat ifconfig route",
	"iputils": "ping", "iputils-ping": "ping", "netcat-openbsd": "nc", "netcat-traditional": "nc",
	"gettext": "envsubst", "gettext-base": "envsubst", "procps": "ps pgrep pkill watch", "psmisc": "killall",
	"redis-tools": "redis-cli", "redis": "redis-server redis-cli", "postgresql-client": "pg_isready psql",
	"mysql-client": "mysql mysqladmin", "default-mysql-client": "mysql mysqladmin",
	"amqp-tools":      "amqp-declare-queue amqp-publish amqp-consume",
	"ca-certificates": "", "coreutils": "", "tzdata": "",
}

// aptLists is there once apt has read its repositories, which an image ships without.
const aptLists = "/var/lib/apt/lists/lock"

// isSimulated reports whether a package is named for a program that is, and which a distribution packages by itself.
func isSimulated(name string) bool {
	return slices.Contains([]string{"curl", "wget", "bash", "tar", "gzip", "less", "tree", "telnet", "stress", "sed", "grep"}, name)
}

func operandsOf(p *proc.Process, flagsWithValues ...string) (operands []string) {
	for i, arg := range p.Args[1:] {
		if !strings.HasPrefix(arg, "-") && !slices.Contains(flagsWithValues, p.Args[i]) {
			operands = append(operands, arg)
		}
	}
	return operands
}

func apk(p *proc.Process) int {
	operands := operandsOf(p, "-X", "--repository", "-t", "--virtual")
	if len(operands) == 0 || !slices.Contains([]string{"add", "update", "upgrade"}, operands[0]) {
		return p.Failf("starkube simulates only add, update and upgrade")
	}
	if err := p.CheckWritable("/lib/apk/db"); err != nil {
		fmt.Fprintf(p.Stderr, "ERROR: Unable to lock database: %v\nERROR: Failed to open apk database: %[1]v\n", err)
		return 99
	}
	if operands[0] != "add" {
		return 0
	}
	return installPackages(p, operands[1:], "Installing %s\n")
}

func aptGet(p *proc.Process) int {
	const failed = 100
	operands := operandsOf(p, "-o", "-t")
	if len(operands) == 0 || !slices.Contains([]string{"install", "update", "upgrade", "clean"}, operands[0]) {
		return p.Failf("starkube simulates only install, update, upgrade and clean")
	}
	if err := p.CheckWritable(aptLists); err != nil {
		lock := map[bool]string{true: aptLists, false: "/var/lib/dpkg/lock-frontend"}[operands[0] == "update"]
		fmt.Fprintf(p.Stderr, "E: Could not open lock file %s - open (%d: %v)\n", lock, proc.Errno(err), err)
		return failed
	}
	fmt.Fprintln(p.Stdout, "Reading package lists...")
	switch operands[0] {
	case "update":
		if err := cmp.Or(mkdirAll(p, "/var/lib/apt/lists"), p.WriteFile(aptLists, nil)); err != nil {
			return cannot(p, "create", aptLists, err)
		}
	case "install":
		_, notUpdated := p.Stat(aptLists)
		for _, name := range operands[1:] {
			if _, _, missing := p.LookPath(name); missing != nil && notUpdated != nil {
				fmt.Fprintln(p.Stderr, "E: Unable to locate package", name)
				return failed
			}
		}
		return installPackages(p, operands[1:], "Setting up %s ...\n")
	}
	return 0
}

// installPackages downloads nothing. A package that is not known is taken to exist, and to hold a program of its name.
func installPackages(p *proc.Process, names []string, progress string) int {
	for _, name := range names {
		name, _, _ = strings.Cut(name, "=")
		programs, known := packages[name]
		if !known {
			programs = name
		}
		if !known && !isSimulated(name) {
			if err := p.Machine.Assume("the package " + name + " exists"); err != nil {
				return p.Failf("%v", err)
			}
		}
		for program := range strings.FieldsSeq(programs) {
			if _, _, err := p.LookPath(program); err == nil {
				continue
			}
			file := "/usr/bin/" + program
			if err := cmp.Or(p.WriteFile(file, []byte(Installed+program+"\n")), p.Machine.Files.Chmod(file, 0o755)); err != nil {
				return cannot(p, "create", file, err)
			}
		}
		fmt.Fprintf(p.Stdout, progress, name)
	}
	return 0
}
