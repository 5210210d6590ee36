package nginx

import (
	"crypto/md5"  //nolint:gosec // it is what htpasswd uses
	"crypto/sha1" //nolint:gosec // likewise
	"encoding/base64"
	"net/http"
	"net/netip"
	"strings"

	"golang.org/x/crypto/bcrypt"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// guard applies allow and deny, then auth_basic. It returns nil for a request that may pass.
func (e *exchange) guard() *proc.Response {
	if !e.allows() {
		e.logError("access forbidden by rule")
		return e.errorPage(http.StatusForbidden)
	}
	realm, file := e.location.setting("auth_basic", "off")[0], e.location.setting("auth_basic_user_file", "")[0]
	if realm == "off" || file == "" {
		return nil
	}
	if user, password, given := (&http.Request{Header: e.request.Header}).BasicAuth(); given {
		accounts, err := e.readFile(inConfigFolder(file))
		if err != nil {
			e.logError("open() %q failed (2: %v)", file, err)
			return e.errorPage(http.StatusForbidden)
		}
		if HasAccount(accounts, user, password) {
			return nil
		}
	}
	response := e.errorPage(http.StatusUnauthorized)
	response.Header.Set("WWW-Authenticate", `Basic realm="`+realm+`"`)
	return response
}

// HasAccount reports whether the text of an htpasswd file gives a user that password.
func HasAccount(accounts, user, password string) bool {
	for line := range strings.Lines(accounts) {
		if hash, found := strings.CutPrefix(strings.TrimSpace(line), user+":"); found && isPassword(hash, password) {
			return true
		}
	}
	return false
}

// allows goes by the first rule that fits, of the innermost block that has any.
func (e *exchange) allows() bool {
	for block, ruled := e.location, false; block != nil && !ruled; block = block.parent {
		for _, d := range block.block {
			if d.name != "allow" && d.name != "deny" {
				continue
			}
			ruled = true
			if prefix, _ := netip.ParsePrefix(d.args[0]); d.args[0] == "all" || d.args[0] == e.connection.From.String() || prefix.Contains(e.connection.From) {
				return d.name == "allow"
			}
		}
	}
	return true
}

// maxCost keeps a bcrypt hash from holding up the cluster for long.
const maxCost = 12

func isPassword(hash, password string) bool {
	digest := sha1.Sum([]byte(password)) //nolint:gosec // as above
	if cost, err := bcrypt.Cost([]byte(hash)); err == nil {
		return cost <= maxCost && bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) == nil
	}
	if rest, isApache := strings.CutPrefix(hash, apacheMagic); isApache {
		salt, sum, _ := strings.Cut(rest, "$")
		return sum == apacheSum(password, salt)
	}
	return hash == "{PLAIN}"+password || hash == "{SHA}"+base64.StdEncoding.EncodeToString(digest[:])
}

const apacheMagic = "$apr1$"

// apacheSum is md5crypt, which htpasswd uses by default.
func apacheSum(password, salt string) string {
	sum := func(text string) string {
		digest := md5.Sum([]byte(text)) //nolint:gosec // as above
		return string(digest[:])
	}
	text := password + apacheMagic + salt + strings.Repeat(sum(password+salt+password), len(password)/md5.Size+1)[:len(password)]
	for bits := len(password); bits > 0; bits >>= 1 {
		text += [2]string{password[:1], "\x00"}[bits&1]
	}
	digest := sum(text)
	for round := range 1000 {
		ends := [2]string{digest, password}
		digest = sum(ends[round&1] + strings.Repeat(salt, min(round%3, 1)) + strings.Repeat(password, min(round%7, 1)) + ends[1-round&1])
	}
	var encoded []byte
	for _, group := range [][]int{{0, 6, 12}, {1, 7, 13}, {2, 8, 14}, {3, 9, 15}, {4, 10, 5}, {11}} {
		bits := 0
		for _, i := range group {
			bits = bits<<8 | int(digest[i])
		}
		for range len(group) + 1 {
			encoded, bits = append(encoded, "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"[bits&63]), bits>>6
		}
	}
	return string(encoded)
}
