package images

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
)

// database adds an official database's programs, its user, and the folders that are that user's.
func database(user, programs string, folders ...string) func(*files.Node) {
	return func(root *files.Node) {
		var id int64 = 999
		if isAlpine := root.Find("/sbin/apk") != nil; isAlpine && user == "postgres" {
			id = 70
		}
		install(root, "/usr/local/bin", programs)
		addUser(root, user, id, id)
		for _, name := range folders {
			folder := root.Ensure(name)
			folder.UID, folder.GID = id, id
			folder.Mode |= 0o777
		}
	}
}

func addMySQL(root *files.Node) {
	database("mysql", "", "/var/lib/mysql")(root)
	install(root, "/usr/sbin", "mysqld")
	install(root, "/usr/bin", "mysql mysqladmin mysqldump")
}

func addPostgres(root *files.Node) {
	folders := []string{"/var/lib/postgresql", "/var/lib/postgresql/data", "/run/postgresql"}
	database("postgres", "postgres psql pg_isready pg_dump", folders...)(root)
}

// databaseVariables are those that depend on the major version, which is the newest unless the tag has one.
func databaseVariables(name, tag string) []string {
	const firstVersionedData = 18
	major, err := strconv.Atoi(tag[:len(tag)-len(strings.TrimLeft(tag, "0123456789"))])
	if err != nil {
		major = map[string]int{"postgres": 18, "redis": 8}[name]
	}
	switch {
	case name == "redis":
		return []string{fmt.Sprint("REDIS_VERSION=", major)}
	case major < firstVersionedData:
		return []string{fmt.Sprint("PG_MAJOR=", major), "PGDATA=/var/lib/postgresql/data"}
	}
	return []string{fmt.Sprint("PG_MAJOR=", major), fmt.Sprintf("PGDATA=/var/lib/postgresql/%d/docker", major)}
}
