package programs

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// prepare makes the request that curl's options describe.
func (t *transfer) prepare(location string) (err error) {
	if t.call, err = proc.NewCall(http.MethodGet, location); err != nil {
		return err
	}
	call, o := t.call, t.o
	if limit, _ := parseSeconds(o.get("m")); limit > 0 {
		call.Deadline = t.started.Add(limit)
	}
	call.SetHeader("User-Agent", cmp.Or(o.get("A"), "curl/"+curlVersion))
	call.SetHeader("Accept", "*/*")
	if t.redirects == 0 || t.response.Status > http.StatusSeeOther {
		if err := t.addBody(); err != nil {
			return err
		}
	}
	if o.has("I") {
		call.Method = http.MethodHead
	}
	call.Method = cmp.Or(o.get("X"), call.Method)
	if cookies := t.cookies.header(call.Location.Hostname()); cookies != "" {
		call.SetHeader("Cookie", cookies)
	}
	if o.has("e") {
		call.SetHeader("Referer", o.get("e"))
	}
	if o.has("oauth2-bearer") {
		call.SetHeader("Authorization", "Bearer "+o.get("oauth2-bearer"))
	}
	setCredentials(call, o.get("u"))
	setHeaders(call, o["H"])
	return t.reroute()
}

// reroute applies --connect-to and then --resolve.
func (t *transfer) reroute() error {
	call := t.call
	host, port := call.Location.Hostname(), strconv.Itoa(int(call.To.Port()))
	for _, rule := range t.o["connect-to"] {
		parts := strings.Split(rule, ":")
		if len(parts) == 4 && cmp.Or(parts[0], host) == host && cmp.Or(parts[1], port) == port {
			host, port = cmp.Or(parts[2], host), cmp.Or(parts[3], port)
			break
		}
	}
	target, err := proc.NewCall("", host+":"+port)
	if err != nil {
		return err
	}
	for _, rule := range t.o["resolve"] {
		if address, matches := strings.CutPrefix(rule, host+":"+port+":"); matches {
			parsed, _ := netip.ParseAddr(address)
			target.To = netip.AddrPortFrom(parsed, target.To.Port())
		}
	}
	if host != call.Location.Hostname() {
		err = target.Resolve(t.p)
	}
	call.To = target.To
	return err
}

func (t *transfer) addBody() (err error) {
	call, o := t.call, t.o
	pieces, err := t.dataPieces()
	data := strings.Join(pieces, "&")
	switch {
	case err != nil:
	case o.has("T"):
		call.Method = http.MethodPut
		if strings.HasSuffix(call.Target, "/") {
			call.Target += path.Base(o.get("T"))
		}
		call.Body, err = t.content("@" + o.get("T"))
	case o.has("F"):
		err = t.addForm()
	case len(pieces) == 0, data == "" && o.has("G"):
		return nil
	case o.has("G") && call.Location.RawQuery != "":
		call.Target += "&" + data
	case o.has("G"):
		call.Target += "?" + data
	case o.has("json"):
		call.Method, call.Body = http.MethodPost, []byte(data)
		call.SetHeader("Content-Type", "application/json")
		call.SetHeader("Accept", "application/json")
	default:
		call.Method, call.Body = http.MethodPost, []byte(data)
		call.SetHeader("Content-Type", "application/x-www-form-urlencoded")
	}
	if call.Method != http.MethodGet {
		call.SetHeader("Content-Length", strconv.Itoa(len(call.Body)))
	}
	return err
}

// content is an option's value, or after @ that of a file.
func (t *transfer) content(value string) ([]byte, error) {
	name, fromFile := strings.CutPrefix(value, "@")
	if !fromFile {
		return []byte(value), nil
	}
	if name == "-" {
		name = "/dev/stdin"
	}
	data, err := t.p.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}

func (t *transfer) dataPieces() (pieces []string, failure error) {
	for _, option := range []string{"d", "data-binary", "json"} {
		for _, value := range t.o[option] {
			data, err := t.content(value)
			piece := string(data)
			if option == "d" && strings.HasPrefix(value, "@") {
				piece = strings.NewReplacer("\r", "", "\n", "").Replace(piece)
			}
			pieces, failure = append(pieces, piece), cmp.Or(failure, err)
		}
	}
	for _, value := range t.o["data-urlencode"] {
		name, data := "", []byte(value)
		if before, after, found := strings.Cut(value, "="); found {
			name, data = before, []byte(after)
		} else if at := strings.Index(value, "@"); at >= 0 {
			var err error
			name = value[:at]
			data, err = t.content(value[at:])
			failure = cmp.Or(failure, err)
		}
		pieces = append(pieces, strings.TrimPrefix(name+"="+url.QueryEscape(string(data)), "="))
	}
	return append(pieces, t.o["data-raw"]...), failure
}

func (t *transfer) addForm() error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	_ = form.SetBoundary(strings.Repeat("-", 24) + t.p.Machine.Random().Digest()[:22]) // it is valid
	for _, field := range t.o["F"] {
		name, value, _ := strings.Cut(field, "=")
		if !strings.HasPrefix(value, "@") {
			_ = form.WriteField(name, value) // a buffer does not fail
			continue
		}
		value, _, _ = strings.Cut(value, ";")
		data, err := t.content(value)
		if err != nil {
			return err
		}
		part, _ := form.CreateFormFile(name, path.Base(value[1:]))
		_, _ = part.Write(data)
	}
	err := form.Close()
	t.call.Method, t.call.Body = http.MethodPost, body.Bytes()
	t.call.SetHeader("Content-Type", form.FormDataContentType())
	return err
}

// maxURLs bounds what one pattern stands for.
const maxURLs = 100_000

var (
	urlPattern  = regexp.MustCompile(`\{([^{}]*)\}|\[(\d+)-(\d+)(?::(\d+))?\]`)
	errTooLarge = errors.New("the URL stands for more than starkube's limit of 100,000")
)

// expandURL returns the URLs that {a,b} and [1-9] stand for.
func expandURL(pattern string) ([]string, error) {
	match := urlPattern.FindStringSubmatch(pattern)
	if match == nil {
		return []string{pattern}, nil
	}
	choices := strings.Split(match[1], ",")
	if match[2] != "" {
		first, _ := strconv.Atoi(match[2])
		last, _ := strconv.Atoi(match[3])
		step, _ := strconv.Atoi(match[4])
		choices = nil
		for n := first; n <= last && n >= first && len(choices) <= maxURLs; n += max(step, 1) {
			choices = append(choices, fmt.Sprintf("%0*d", len(match[2]), n))
		}
	}
	before, after, _ := strings.Cut(pattern, match[0])
	endings, err := expandURL(after)
	switch {
	case len(choices) == 0:
		return nil, errors.New("bad range in URL")
	case err != nil || len(choices)*len(endings) > maxURLs:
		return nil, cmp.Or(err, errTooLarge)
	}
	var urls []string
	for _, choice := range choices {
		for _, ending := range endings {
			urls = append(urls, before+choice+ending)
		}
	}
	return urls, nil
}
