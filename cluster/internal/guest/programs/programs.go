// Package programs is the table of the programs that simulated containers can run.
//
// Each does what labs ask of the real one, and refuses an option that it does not simulate.
package programs

import (
	"crypto/md5"  //nolint:gosec // md5sum is what the user asked for
	"crypto/sha1" //nolint:gosec // and so is sha1sum
	"crypto/sha256"
	"crypto/sha512"
	"maps"
	"slices"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/programs/nginx"
	"github.com/starkube/starkube/cluster/internal/guest/shell"
)

// tools are of use in any image.
var tools = map[string]proc.Program{
	"sh": shell.Main, "ash": shell.Main, "dash": shell.Main, "bash": shell.Main,
	"echo": shell.Echo, "printf": shell.Printf, "test": shell.Test, "[": shell.Test, "kill": shell.Kill,
	"true": exit(0), "false": exit(1), "sync": exit(0), "clear": exit(0), "expr": expr,

	"cat": cat, "tac": tac, "rev": rev, "head": head, "tail": tail, "tee": tee, "wc": wc, "yes": yes, "seq": seq,
	"grep": grep, "egrep": grep, "fgrep": grep, "sed": sedProgram, "awk": awkProgram,
	"sort": sortLines, "uniq": uniq, "cut": cut, "tr": tr, "paste": paste, "envsubst": envsubst, "base64": base64Program, "cmp": compare,
	"diff": diff, "fold": fold, "nl": nl, "shuf": shuf, "more": cat, "less": cat,
	"md5sum": checksum(md5.New), "sha1sum": checksum(sha1.New), "sha256sum": checksum(sha256.New), "sha512sum": checksum(sha512.New),

	"ls": ls, "stat": stat, "find": find, "tree": tree, "du": du, "df": df, "mount": mount, "readlink": readlink, "realpath": readlink,
	"pwd": pwd, "basename": basename, "dirname": dirname,
	"touch": touch, "mkdir": mkdir, "mktemp": mktemp, "rm": rm, "rmdir": rmdir, "cp": cp, "mv": mv, "ln": ln,
	"chmod": chmod, "chown": chown, "chgrp": chown, "dd": dd, "tar": tarProgram,
	"truncate": truncate, "fallocate": truncate, "unlink": rm, "gzip": gzipProgram, "gunzip": gzipProgram, "zcat": gzipProgram,

	"sleep": sleep, "usleep": sleep, "date": dateProgram, "timeout": timeout, "watch": watch,
	"env": env, "nohup": env, "setsid": env, "printenv": printenv, "xargs": xargs, "which": which,
	"hostname": hostname, "id": id, "whoami": id, "groups": id, "uname": uname, "arch": arch, "tty": tty,
	"ps": ps, "pgrep": pgrep, "pkill": pgrep, "pidof": pgrep, "killall": pgrep, "stress": stress,

	"wget": wget, "curl": curl, "nc": netcat, "nslookup": nslookup, "dig": dig, "getent": getent, "netstat": netstat, "httpd": httpd,
	"host": host, "ping": ping, "ip": ip, "ifconfig": ifconfig, "route": route, "telnet": telnet,
}

// servers belong to one image each.
var servers = map[string]proc.Program{
	"pause": pause, "old-nslookup": oldNslookup, "nginx": nginx.Main, "httpd-foreground": apache, "curl-entrypoint": entrypoint("curl"),
	"nginx-entrypoint": entrypoint("nginx"),
	"redis-entrypoint": redisEntrypoint, "redis-server": redisServer, "redis-cli": redisClient,
	"mysql-entrypoint": mysqlEntrypoint, "mysqld": mysqld, "mysql": mysqlClient, "mysqladmin": mysqladmin,
	"postgres-entrypoint": postgresEntrypoint, "postgres": postgres, "pg_isready": pgIsReady,
	"amqp-declare-queue": amqpDeclareQueue, "amqp-publish": amqpPublish, "amqp-consume": amqpConsume,
	"apk": apk, "apt": aptGet, "apt-get": aptGet,
}

// Named returns the program that an image's executable stands for.
func Named(name string) proc.Program {
	if program := tools[name]; program != nil {
		return program
	}
	if program := servers[name]; program != nil {
		return program
	}
	return func(p *proc.Process) int {
		p.Failf("the real image has this program, but starkube does not simulate it")
		return 126
	}
}

// IsTool reports whether a program is one of the simulated general tools.
func IsTool(name string) bool { return tools[name] != nil }

// Tools lists the names of those.
func Tools() []string { return slices.Collect(maps.Keys(tools)) }

func exit(status int) proc.Program { return func(*proc.Process) int { return status } }
