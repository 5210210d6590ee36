package programs

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// entrypoint runs its arguments, or if they start with a flag gives them to the image's main program.
func entrypoint(main string) proc.Program {
	return func(p *proc.Process) int {
		args := p.Args[1:]
		if len(args) == 0 || strings.HasPrefix(args[0], "-") || strings.HasSuffix(args[0], ".conf") || strings.Contains(args[0], "://") ||
			main == "curl" && !isCommand(p, args[0]) {
			args = append([]string{main}, args...)
		}
		return become(p, args)
	}
}

func isCommand(p *proc.Process, name string) bool {
	_, _, err := p.LookPath(name)
	return err == nil
}

// argumentAfter is the value of a flag that is spelled "-p 1", "-p1", "--port 1" or "--port=1".
func argumentAfter(p *proc.Process, otherwise string, flags ...string) string {
	for i, arg := range p.Args {
		if name, value, attached := strings.Cut(arg, "="); slices.Contains(flags, name) && attached {
			return value
		} else if slices.Contains(flags, name) && i+1 < len(p.Args) {
			return p.Args[i+1]
		} else if len(arg) > 2 && slices.Contains(flags, arg[:2]) && arg[1] != '-' {
			return arg[2:]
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

// startsServer reports whether an entrypoint's arguments run the image's server, and not another command.
func startsServer(p *proc.Process, server string) bool {
	return len(p.Args) == 1 || p.Args[1] == server || strings.HasPrefix(p.Args[1], "-") || strings.HasSuffix(p.Args[1], ".conf")
}

// mountOf returns the path of the mount that holds a file.
func mountOf(p *proc.Process, name string) string {
	at := "/"
	if view, ok := p.Machine.Files.(*files.View); ok {
		for _, mount := range view.Mounts() {
			if files.IsWithin(name, mount.Path) && len(mount.Path) > len(at) {
				at = mount.Path
			}
		}
	}
	return at
}

// isImageVolume reports whether a database's data is on a read-only root. The real image declares a volume there, which
// the runtime provides and which does not outlast the container.
func isImageVolume(p *proc.Process, name string) bool {
	return mountOf(p, name) == "/" && errors.Is(p.CheckWritable(name), files.ErrReadOnly)
}

// dropPrivileges fails as the official entrypoints do if root cannot give its data to the database's user, and become that.
// The process stays root.
func dropPrivileges(p *proc.Process, user, folder string) int {
	if p.Machine.User.UID != 0 {
		return 0
	}
	if info, err := p.Stat(folder); (err != nil || info.UID == 0) && !p.Machine.User.Can(files.CapChown) {
		fmt.Fprintf(p.Stderr, "chown: changing ownership of '%s': Operation not permitted\n", folder)
		return 1
	}
	if !p.Machine.User.Can(files.CapSetUID) || !p.Machine.User.Can(files.CapSetGID) {
		fmt.Fprintf(p.Stderr, "error: failed switching to %q: operation not permitted\n", user)
		return 1
	}
	return 0
}

// initialize is the first start of a database on its data folder, which needs one of some variables to be set.
func initialize(p *proc.Process, marker string, variables []string, complaint string) int {
	if _, err := p.Stat(marker); err == nil {
		return 0
	}
	if !slices.ContainsFunc(variables, func(name string) bool { return p.Getenv(name)+p.Getenv(name+"_FILE") != "" }) {
		fmt.Fprintln(p.Stderr, complaint)
		return 1
	}
	if isImageVolume(p, marker) {
		return 0
	}
	if err := cmp.Or(mkdirAll(p, path.Dir(marker)), p.WriteFile(marker, []byte("simulated\n"))); err != nil {
		return cannot(p, "create", marker, err)
	}
	return 0
}

// oldDataFolder is where the images before PostgreSQL 18 have their volume.
const oldDataFolder = "/var/lib/postgresql/data"

func postgresEntrypoint(p *proc.Process) int {
	if !startsServer(p, "postgres") {
		return entrypoint("postgres")(p)
	}
	data := p.Getenv("PGDATA")
	if dropPrivileges(p, "postgres", data) != 0 {
		return 1
	}
	_, isNew := p.Stat(data + "/PG_VERSION")
	if isNew != nil && data == "/var/lib/postgresql/"+p.Getenv("PG_MAJOR")+"/docker" && mountOf(p, oldDataFolder) == oldDataFolder {
		fmt.Fprintf(p.Stderr, "Error: in 18+, these Docker images are configured to store database data in a\n"+
			"       format which is compatible with \"pg_ctlcluster\" (specifically, using\n"+
			"       major-version-specific directory names).\n\n"+
			"       Counter to that, there appears to be PostgreSQL data in:\n         %s (unused mount/volume)\n", oldDataFolder)
		return 1
	}
	if info, err := p.Stat(data); isNew != nil && err == nil && p.Machine.User.UID != 0 && p.Machine.User.UID != info.UID {
		fmt.Fprintf(p.Stderr, "initdb: error: could not change permissions of directory %q: Operation not permitted\n", data)
		return 1
	}
	complaint := "Error: Database is uninitialized and superuser password is not specified.\n" +
		"       You must specify POSTGRES_PASSWORD to a non-empty value for the\n       superuser."
	if initialize(p, data+"/PG_VERSION", []string{"POSTGRES_PASSWORD", "POSTGRES_HOST_AUTH_METHOD"}, complaint) != 0 {
		return 1
	}
	return entrypoint("postgres")(p)
}

func postgres(p *proc.Process) int {
	port := argumentAfter(p, cmp.Or(p.Getenv("PGPORT"), "5432"), "-p", "--port")
	mayBeElsewhere := strings.Contains(p.CommandLine(), "unix_socket_directories") || strings.Contains(p.CommandLine(), "config_file")
	if err := p.CheckWritableInRun("postgresql"); err != nil && !mayBeElsewhere {
		fmt.Fprintf(p.Stderr, "FATAL:  could not create lock file \"/var/run/postgresql/.s.PGSQL.%s.lock\": %v\n", port, err)
		return 1
	}
	return serveDatabase(p, port, nil, "LOG:  database system is ready to accept connections")
}

func pgIsReady(p *proc.Process) int {
	host, port := argumentAfter(p, cmp.Or(p.Getenv("PGHOST"), "localhost"), "-h", "--host"), argumentAfter(p, cmp.Or(p.Getenv("PGPORT"), "5432"), "-p", "--port")
	if _, err := p.Connect(host, port, 0); err != nil {
		return 2 + printLines(p, host+":"+port+" - no response")
	}
	return printLines(p, host+":"+port+" - accepting connections")
}
