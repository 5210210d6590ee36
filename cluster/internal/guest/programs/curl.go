package programs

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/shell"
)

const curlOptions = "s,silent S,show-error o,output= O,remote-name w,write-out= H,header= I,head i,include D,dump-header= X,request= " +
	"d,data,data-binary,data-raw,data-ascii= json= k,insecure L,location f,fail m,max-time= connect-timeout= resolve= v,verbose " +
	"A,user-agent= u,user= b,cookie= url= retry= retry-delay= retry-connrefused retry-all-errors cacert= noproxy= compressed 4 N no-progress-meter http1.1"

// transfer is one URL that curl fetches, through any redirects.
type transfer struct {
	p         *proc.Process
	o         options
	started   time.Time
	call      *proc.Call
	response  *proc.Response
	redirects int
	// heads holds the headers of every response so far.
	heads string
}

var curl = withOptions(curlOptions, func(p *proc.Process, o options, urls []string) (status int) {
	if urls = append(urls, o["url"]...); len(urls) == 0 {
		return 1 + p.Failf("try 'curl --help' for more information")
	}
	for i, url := range urls {
		if name, isFile := strings.CutPrefix(url, "file://"); isFile {
			status = curlFile(p, o, name, i)
			continue
		}
		retries, _ := strconv.Atoi(o.get("retry"))
		for pause := time.Second; ; retries, pause = retries-1, min(2*pause, 10*time.Minute) {
			t := &transfer{p: p, o: o, started: p.Machine.Clock.Now(), response: &proc.Response{}}
			err := t.fetch(url)
			if status, ran := beyond(p, err); ran && i == 0 {
				return status
			}
			delay, _ := parseSeconds(o.get("retry-delay"))
			if retries <= 0 || !t.isTransient(err) || p.Sleep(cmp.Or(delay, pause)) != nil {
				status = t.finish(err, i)
				break
			}
		}
	}
	return status
})

// curlFile fetches a file:// URL, with which a tutorial's download is pointed at a local copy.
func curlFile(p *proc.Process, o options, name string, index int) int {
	body, err := p.ReadFile(name)
	if err != nil {
		if !o.has("s") || o.has("S") {
			p.Failf("(37) Couldn't open file %s", name)
		}
		return 37
	}
	call := &proc.Call{Location: &url.URL{Path: name}}
	t := &transfer{p: p, o: o, started: p.Machine.Clock.Now(), call: call, response: &proc.Response{Body: body}}
	return t.finish(nil, index)
}

func (t *transfer) isTransient(err error) bool {
	return errors.Is(err, proc.ErrTimedOut) || t.response.Status >= 500 || err != nil && (t.o.has("retry-connrefused") || t.o.has("retry-all-errors"))
}

var errSelfSigned = errors.New("SSL certificate problem: self-signed certificate")

func (t *transfer) fetch(url string) error {
	for ; t.redirects <= maxRedirects; t.redirects++ {
		if err := t.prepare(url); err != nil {
			return err
		}
		if t.call.TLS && !t.trusts(nil) {
			return cmp.Or(t.call.Dial(t.p), errSelfSigned) // the request must not take effect
		}
		response, err := t.call.Do(t.p)
		switch {
		case err != nil:
			return err
		case t.call.TLS && !t.trusts(response.Certificate):
			return errSelfSigned
		case response.Status == 0:
			return proc.ErrEmptyReply
		case t.o.has("v"):
			t.narrate(response)
		}
		t.response, t.heads = response, t.heads+response.Head("", "\r\n")
		next, err := t.call.Location.Parse(response.Redirect())
		if !t.o.has("L") || response.Redirect() == "" || err != nil {
			return nil
		}
		url = next.String()
	}
	return errTooManyRedirects
}

// trusts knows no authority but that of --cacert.
func (t *transfer) trusts(certificate *proc.Certificate) bool {
	authorities, err := t.p.ReadFile(t.o.get("cacert"))
	return t.o.has("k") || err == nil && (certificate == nil || certificate.IsSignedBy(authorities) && certificate.Covers(t.call.Location.Hostname()))
}

func (t *transfer) narrate(response *proc.Response) {
	fmt.Fprintf(t.p.Stderr, "*   Trying %v...\n* Connected to %s (%v) port %d\n", t.call.To, t.call.Location.Hostname(), t.call.To.Addr(), t.call.To.Port())
	if response.Certificate != nil {
		fmt.Fprintf(t.p.Stderr, "* Server certificate:\n*  subject: %s\n", response.Certificate.Subject)
	}
	fmt.Fprint(t.p.Stderr, t.call.Head("> ", "\r\n"), response.Head("< ", "\r\n"))
}

var errTooManyRedirects = fmt.Errorf("Maximum (%d) redirects followed", maxRedirects)

func (t *transfer) prepare(url string) (err error) {
	if t.call, err = proc.NewCall(http.MethodGet, url); err != nil {
		return err
	}
	call, o := t.call, t.o
	call.SetHeader("User-Agent", cmp.Or(o.get("A"), "curl/8.14.1"))
	if call.SetHeader("Accept", "*/*"); o.has("b") {
		call.SetHeader("Cookie", o.get("b"))
	}
	if data := strings.Join(append(o["d"], o["json"]...), "&"); data != "" && (t.redirects == 0 || t.response.Status > http.StatusSeeOther) {
		call.Method, call.Body = http.MethodPost, []byte(data)
		call.SetHeader("Content-Type", map[bool]string{true: "application/json", false: "application/x-www-form-urlencoded"}[o.has("json")])
		if name, fromFile := strings.CutPrefix(data, "@"); fromFile {
			if name == "-" {
				name = "/dev/stdin"
			}
			if call.Body, err = t.p.ReadFile(name); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	if o.has("I") {
		call.Method = http.MethodHead
	}
	call.Method = cmp.Or(o.get("X"), call.Method)
	setCredentials(call, o.get("u"))
	setHeaders(call, o["H"])
	for _, rule := range o["resolve"] {
		if address, matches := strings.CutPrefix(rule, fmt.Sprintf("%s:%d:", call.Location.Hostname(), call.To.Port())); matches {
			parsed, _ := netip.ParseAddr(address)
			call.To = netip.AddrPortFrom(parsed, call.To.Port())
		}
	}
	if limit, ok := parseSeconds(cmp.Or(o.get("m"), o.get("connect-timeout"))); ok && limit > 0 {
		call.Deadline = t.started.Add(limit)
	}
	return nil
}

// finish writes the body, the report and any error, and returns curl's own code for what happened.
func (t *transfer) finish(err error, index int) int {
	code, message := t.diagnose(err)
	if code == 0 {
		code, message = t.deliver(index)
	}
	if code != 0 && (!t.o.has("s") || t.o.has("S")) {
		t.p.Failf("(%d) %s", code, message)
	}
	fmt.Fprint(t.p.Stdout, t.report(code))
	return code
}

func (t *transfer) diagnose(err error) (code int, message string) {
	elapsed := t.p.Machine.Clock.Now().Sub(t.started).Milliseconds()
	switch {
	case err == nil && t.o.has("f") && t.response.Status >= http.StatusBadRequest:
		return 22, fmt.Sprintf("The requested URL returned error: %d", t.response.Status)
	case err == nil:
		return 0, ""
	case t.call == nil:
		return 3, "URL rejected: " + err.Error()
	case isUnresolved(err):
		return 6, "Could not resolve host: " + t.call.Location.Hostname()
	case errors.Is(err, proc.ErrTimedOut) && t.call.Connection != nil:
		return 28, fmt.Sprintf("Operation timed out after %d milliseconds with 0 bytes received", elapsed)
	case errors.Is(err, proc.ErrTimedOut):
		return 28, fmt.Sprintf("Connection timed out after %d milliseconds", elapsed)
	case errors.Is(err, proc.ErrEmptyReply):
		return 52, "Empty reply from server"
	case errors.Is(err, proc.ErrReset):
		return 56, "Recv failure: Connection reset by peer"
	case errors.Is(err, proc.ErrPlainServer):
		return 35, "TLS connect error: error:0A00010B:SSL routines::wrong version number"
	case errors.Is(err, errSelfSigned):
		return 60, err.Error()
	case errors.Is(err, errTooManyRedirects):
		return 47, err.Error()
	case !t.call.To.Addr().IsValid():
		return 26, err.Error()
	}
	return 7, fmt.Sprintf("Failed to connect to %s port %d after %d ms: Couldn't connect to server", t.call.Location.Hostname(), t.call.To.Port(), elapsed)
}

func (t *transfer) deliver(index int) (code int, message string) {
	output, name := string(t.response.Body), "-"
	if t.o.has("I") {
		output = t.heads
	} else if t.o.has("i") {
		output = t.heads + output
	}
	if index < len(t.o["o"]) {
		name = t.o["o"][index]
	} else if t.o.has("O") {
		name = path.Base(t.call.Location.Path)
	}
	for _, write := range [][2]string{{t.o.get("D"), t.heads}, {name, output}} {
		if write[0] == "-" {
			write[0] = "/dev/stdout"
		}
		if write[0] != "" && t.p.WriteFile(write[0], []byte(write[1])) != nil {
			return 23, "Failure writing output to destination"
		}
	}
	return 0, ""
}

var curlVariable = regexp.MustCompile(`%\{\w+\}`)

func (t *transfer) report(code int) string {
	values := map[string]string{
		"http_code": fmt.Sprintf("%03d", t.response.Status), "exitcode": strconv.Itoa(code), "num_redirects": strconv.Itoa(t.redirects),
		"size_download": strconv.Itoa(len(t.response.Body)), "content_type": t.response.Header.Get("Content-Type"), "redirect_url": t.response.Redirect(),
		"time_total": fmt.Sprintf("%.6f", t.p.Machine.Clock.Now().Sub(t.started).Seconds()),
	}
	if values["response_code"] = values["http_code"]; t.call != nil {
		values["url_effective"], values["remote_ip"], values["remote_port"] = t.call.URL(), t.call.To.Addr().String(), strconv.Itoa(int(t.call.To.Port()))
	}
	return curlVariable.ReplaceAllStringFunc(shell.Unescape(t.o.get("w")), func(variable string) string {
		value, known := values[variable[2:len(variable)-1]]
		if !known {
			t.p.Failf("the --write-out variable %s is unknown, or starkube does not simulate it", variable)
		}
		return value
	})
}
