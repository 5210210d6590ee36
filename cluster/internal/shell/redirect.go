package shell

import (
	"os"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/starkube/starkube/cluster/internal/files"
	"github.com/starkube/starkube/cluster/internal/proc"
)

// redirected runs a statement's command with its redirections in force.
func (sh *shell) redirected(stmt *syntax.Stmt, isLast bool) {
	if len(stmt.Redirs) == 0 {
		sh.command(stmt.Cmd, isLast)
		sh.keepStreams = sh.replaced
		return
	}
	saved := sh.p.Streams
	saved.Retain()
	defer func() {
		if _, exited := sh.p.Exited(); !exited && !sh.keepStreams {
			saved, sh.p.Streams = sh.p.Streams, saved
		}
		saved.Release()
		sh.keepStreams = sh.replaced
	}()
	for _, redirection := range stmt.Redirs {
		if !sh.redirect(redirection) {
			return
		}
	}
	sh.command(stmt.Cmd, isLast)
}

func (sh *shell) redirect(r *syntax.Redirect) (ok bool) {
	fd := 1
	switch r.Op {
	case syntax.RdrIn, syntax.RdrInOut, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		fd = 0
	}
	if r.N != nil {
		if fd, ok = descriptor(r.N.Value); !ok {
			sh.fatal(2, "%s: only file descriptors 0 to 9 are simulated", r.N.Value)
			return false
		}
	}
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return sh.connect(proc.Input(sh.document(r)), fd)
	case syntax.WordHdoc:
		return sh.connect(proc.Input(sh.literal(r.Word)+"\n"), fd)
	}
	name, flag, targets := sh.literal(r.Word), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, []int{fd}
	switch other, isNumber := descriptor(name); r.Op {
	case syntax.DplIn, syntax.DplOut:
		if name == "-" {
			return sh.connect(nil, fd)
		} else if isNumber {
			return sh.connect(sh.p.Streams[other], fd)
		}
		targets = []int{1, 2}
	case syntax.RdrIn:
		flag = os.O_RDONLY
	case syntax.RdrInOut:
		flag = os.O_RDWR | os.O_CREATE
	case syntax.AppOut:
		flag = os.O_WRONLY | os.O_CREATE | os.O_APPEND
	case syntax.AppAll:
		flag, targets = os.O_WRONLY|os.O_CREATE|os.O_APPEND, []int{1, 2}
	case syntax.RdrAll:
		targets = []int{1, 2}
	}
	return !sh.stopped() && sh.open(name, flag, targets)
}

func descriptor(word string) (int, bool) {
	fd, err := strconv.Atoi(word)
	return fd, err == nil && fd >= 0 && fd < len(proc.Streams{})
}

func (sh *shell) open(name string, flag int, targets []int) bool {
	stream, err := sh.p.OpenStream(name, flag)
	if address, isSocket := strings.CutPrefix(name, "/dev/tcp/"); isSocket && sh.dialect == bash {
		host, port, _ := strings.Cut(address, "/")
		if _, err = sh.p.Connect(host, port, 0); err == nil {
			stream, err = sh.p.OpenStream("/dev/null", flag) // only the connecting is simulated
		}
	}
	if err == nil {
		defer stream.Release()
		return sh.connect(stream, targets...)
	}
	verb, reason := "open", files.Reason(err)
	if flag&os.O_CREATE != 0 {
		verb = "create"
	}
	if reason == string(files.ErrNotExist) {
		reason = map[string]string{"open": sh.wording("no such file", "No such file", reason), "create": sh.wording("nonexistent directory", "Directory nonexistent", reason)}[verb]
	}
	sh.complain(map[dialect]int{ash: 1, dash: 2, bash: 1}[sh.dialect], sh.wording("can't "+verb+" ", "cannot "+verb+" ", "")+"%s: %s", name, reason)
	return false
}

func (sh *shell) connect(stream *proc.Stream, targets ...int) bool {
	if sh.stopped() {
		return false
	}
	for _, fd := range targets {
		stream.Retain()
		sh.p.Streams[fd].Release()
		sh.p.Streams[fd] = stream
	}
	return true
}

func (sh *shell) document(r *syntax.Redirect) (body string) {
	if r.Hdoc == nil {
		return ""
	}
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		body = r.Hdoc.Lit()
	} else {
		var err error
		body, err = expand.Document(sh.config(), r.Hdoc)
		sh.check(err)
	}
	if r.Op != syntax.DashHdoc {
		return body
	}
	var stripped strings.Builder
	for line := range strings.Lines(body) {
		stripped.WriteString(strings.TrimLeft(line, "\t"))
	}
	return stripped.String()
}
