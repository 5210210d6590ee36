package programs

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// cookieJar keeps cookies by host and name. Their paths are written down, but neither paths nor expiry limit them.
type cookieJar struct {
	// given are the values of -b that are cookies and not files.
	given []string
	// isOn says that a file was named, without which curl ignores the cookies that it is sent.
	isOn bool
	kept []*http.Cookie
}

func loadCookies(p *proc.Process, o options) *cookieJar {
	jar := &cookieJar{isOn: o.has("c")}
	for _, value := range o["b"] {
		if strings.Contains(value, "=") {
			jar.given = append(jar.given, value)
			continue
		}
		jar.isOn = true
		text, _ := p.ReadFile(value) // as with curl, a missing file is an empty one
		for line := range strings.Lines(string(text)) {
			if fields := strings.Split(strings.TrimRight(strings.TrimPrefix(line, "#HttpOnly_"), "\r\n"), "\t"); len(fields) == 7 {
				jar.put(&http.Cookie{Domain: fields[0], Path: fields[2], Name: fields[5], Value: fields[6]})
			}
		}
	}
	return jar
}

func (j *cookieJar) put(cookie *http.Cookie) {
	j.kept = slices.DeleteFunc(j.kept, func(old *http.Cookie) bool { return old.Domain == cookie.Domain && old.Name == cookie.Name })
	j.kept = append(j.kept, cookie)
}

func (j *cookieJar) take(host string, header http.Header) {
	for _, line := range header.Values("Set-Cookie") {
		if cookie, err := http.ParseSetCookie(line); err == nil && j.isOn {
			cookie.Domain = host
			j.put(cookie)
		}
	}
}

func (j *cookieJar) header(host string) string {
	var pairs []string
	for _, cookie := range j.kept {
		if cookie.Domain == host {
			pairs = append(pairs, cookie.Name+"="+cookie.Value)
		}
	}
	return strings.Join(append(pairs, j.given...), "; ")
}

func (j *cookieJar) save(p *proc.Process, name string) {
	if name == "" {
		return
	}
	text := "# Netscape HTTP Cookie File\n\n"
	for _, cookie := range j.kept {
		text += fmt.Sprintf("%s\tFALSE\t%s\tFALSE\t0\t%s\t%s\n", cookie.Domain, cmp.Or(cookie.Path, "/"), cookie.Name, cookie.Value)
	}
	if name == "-" {
		name = "/dev/stdout"
	}
	_ = p.WriteFile(name, []byte(text)) // curl too lets this fail in silence
}
