package programs

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/shell"
)

// finish writes the body and any error, and returns curl's own code for what happened.
func (t *transfer) finish(err error, index int) int {
	code, message := t.diagnose(err)
	if code == 0 || code == 22 && t.o.has("fail-with-body") {
		if err := t.deliver(index); err != nil {
			code, message = 23, "Failure writing output to destination"
		}
	}
	if code != 0 && (!t.o.has("s") || t.o.has("S")) {
		t.p.Failf("(%d) %s", code, message)
	}
	return code
}

func (t *transfer) diagnose(err error) (code int, message string) {
	elapsed := t.p.Machine.Clock.Now().Sub(t.started).Milliseconds()
	switch {
	case err == nil && (t.o.has("f") || t.o.has("fail-with-body")) && t.response.Status >= http.StatusBadRequest:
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
		return 47, fmt.Sprintf("Maximum (%d) redirects followed", t.maxRedirects())
	case errors.Is(err, errNoSuchFile):
		return 37, "Couldn't open file " + t.call.Location.Path
	case !t.call.To.Addr().IsValid():
		return 26, err.Error()
	}
	return 7, fmt.Sprintf("Failed to connect to %s port %d after %d ms: Couldn't connect to server", t.call.Location.Hostname(), t.call.To.Port(), elapsed)
}

func (t *transfer) deliver(index int) error {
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
	if t.o.has("create-dirs") && t.p.Path(name) != "" {
		dir := ""
		for part := range strings.SplitSeq(strings.TrimPrefix(path.Dir(t.p.Path(name)), "/"), "/") {
			dir += "/" + part
			_ = t.p.Machine.Files.Mkdir(dir, 0o750) // a failure shows when the file is written
		}
	}
	return errors.Join(t.write(t.o.get("D"), t.heads), t.write(name, output))
}

func (t *transfer) write(name, text string) error {
	switch name {
	case "":
		return nil
	case "-":
		name = "/dev/stdout"
	}
	return t.p.WriteFile(name, []byte(text))
}

var curlVariable = regexp.MustCompile(`%%|%(header)?\{[\w-]+\}`)

// report is what --write-out prints.
func (t *transfer) report(code int) string {
	if !t.o.has("w") {
		return ""
	}
	values := t.variables(code)
	return curlVariable.ReplaceAllStringFunc(shell.Unescape(t.o.get("w")), func(variable string) string {
		kind, name, _ := strings.Cut(strings.TrimSuffix(variable, "}"), "{")
		value, known := values[name]
		switch {
		case kind == "%%":
			return "%"
		case kind == "%header":
			return t.response.Header.Get(name)
		case !known:
			t.p.Failf("the --write-out variable %s is unknown, or starkube does not simulate it", variable)
		}
		return value
	})
}

func (t *transfer) variables(code int) map[string]string {
	since := func(end time.Time) string { return fmt.Sprintf("%.6f", max(end.Sub(t.started), 0).Seconds()) }
	status, now := fmt.Sprintf("%03d", t.response.Status), t.p.Machine.Clock.Now()
	values := map[string]string{
		"http_code": status, "response_code": status, "exitcode": strconv.Itoa(code), "http_version": "0",
		"num_redirects": strconv.Itoa(t.redirects), "redirect_url": "", "content_type": t.response.Header.Get("Content-Type"),
		"size_download": strconv.Itoa(len(t.response.Body)), "size_header": strconv.Itoa(len(t.heads)),
		"time_namelookup": since(t.started), "time_redirect": since(t.started), "time_appconnect": since(t.started),
		"time_connect": since(t.connected), "time_pretransfer": since(t.connected),
		"time_starttransfer": since(now), "time_total": since(now),
		"url_effective": "", "method": "", "remote_ip": "", "remote_port": "0", "size_upload": "0",
	}
	if t.response.Status != 0 {
		values["http_version"] = "1.1"
	}
	if t.call == nil {
		return values
	}
	values["url_effective"], values["method"] = t.call.URL(), t.call.Method
	if next, err := url.Parse(t.response.Redirect()); err == nil && t.response.Redirect() != "" {
		values["redirect_url"] = t.call.Location.ResolveReference(next).String()
	}
	if t.call.Connection != nil {
		values["remote_ip"] = t.call.To.Addr().String()
		values["remote_port"] = strconv.Itoa(int(t.call.To.Port()))
		values["size_upload"] = strconv.Itoa(len(t.call.Body))
	}
	return values
}
