package nginx

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

const (
	logFolder      = "/var/log/nginx"
	combinedFormat = `$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"`
	// mainFormat is always defined, because a saved container can hold a stock nginx.conf that uses it without defining it.
	mainFormat = combinedFormat + ` "$http_x_forwarded_for"`
)

// log writes a line for each message to the error log, which the image links to standard error.
func (m *master) log(level string, messages ...string) {
	pid := strconv.Itoa(m.PID)
	start := m.Machine.Clock.Now().AppendFormat(make([]byte, 0, 64), "2006/01/02 15:04:05")
	start = append(start, " ["+level+"] "+pid+"#"+pid+": "...)
	lines := make([]byte, 0, 128)
	for _, message := range messages {
		lines = append(append(append(lines, start...), message...), '\n')
	}
	file := logFolder + "/error.log"
	if m.site != nil {
		file = cmp.Or(m.site.errorLog, file)
	}
	if !m.appendTo(file, lines) {
		_, _ = m.Stderr.Write(lines)
	}
}

func (m *master) appendTo(file string, line []byte) bool {
	if view, ok := m.Machine.Files.(*files.View); ok && file == logFolder+"/error.log" && view.Untouched(logFolder) != nil || file == "stderr" {
		return false
	}
	if info, _ := m.Machine.Files.Lstat(file); strings.HasPrefix(info.Target, "/dev/std") {
		file = info.Target
	}
	log, err := m.Open(file, os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err == nil {
		_, _ = log.Write(line)
		_ = log.Close()
	}
	return err == nil
}

// openLogs makes the access log exist from the start, for a sidecar that follows it.
func (m *master) openLogs() {
	if view, ok := m.Machine.Files.(*files.View); ok && view.Untouched(logFolder) == nil {
		for _, file := range m.site.accessLogs {
			m.appendTo(file, nil)
		}
	}
}

func (e *exchange) logAccess(response *proc.Response) {
	setting := e.location.setting("access_log", logFolder+"/access.log")
	if setting[0] == "off" {
		return
	}
	format := combinedFormat
	if len(setting) > 1 && setting[1] != "combined" {
		format = e.site.formats[setting[1]]
	}
	e.set("status", strconv.Itoa(response.Status))
	e.set("body_bytes_sent", strconv.Itoa(len(response.Body)))
	e.appendTo(setting[0], []byte(os.Expand(format, func(name string) string { return cmp.Or(e.variable(name), "-") })+"\n"))
}

func (e *exchange) logError(format string, args ...any) {
	e.log("error", fmt.Sprintf("*1 %s, client: %v, server: %s, request: %q, host: %q",
		fmt.Sprintf(format, args...), e.connection.From, e.variable("server_name"), e.variable("request"), e.request.Host))
}
