package files

import (
	"slices"
	"strconv"
	"strings"
)

// Account is a line of /etc/passwd, or as far as its name and ID go, of /etc/group.
type Account struct {
	Name    string
	ID, GID int64
	Home    string
}

// FindAccount looks a name or a number up in the content of either file.
func FindAccount(content []byte, nameOrID string) (account Account, ok bool) {
	for line := range strings.Lines(string(content)) {
		fields := strings.Split(line, ":")
		if len(fields) < 3 || fields[0] != nameOrID && fields[2] != nameOrID {
			continue
		}
		account.Name = fields[0]
		account.ID, _ = strconv.ParseInt(fields[2], 10, 64)
		if len(fields) > 5 {
			account.GID, _ = strconv.ParseInt(fields[3], 10, 64)
			account.Home = fields[5]
		}
		return account, true
	}
	return account, false
}

// GroupsOf lists the groups that the content of /etc/group makes a user a member of.
func GroupsOf(content []byte, user string) (ids []int64) {
	for line := range strings.Lines(string(content)) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		if len(fields) != 4 || !slices.Contains(strings.Split(fields[3], ","), user) {
			continue
		}
		if id, err := strconv.ParseInt(fields[2], 10, 64); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}
