package shell

import (
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

var indentation = regexp.MustCompile(`\n\t+`)

// redirected runs a statement's command with its redirections in force. It does not if one of them fails.
func (sh *shell) redirected(stmt *syntax.Stmt, isLast bool) (ran bool) {
	if len(stmt.Redirs) == 0 {
		sh.command(stmt.Cmd, isLast)
		sh.keepStreams = sh.replaced
		return true
	}
	// A command's words are expanded, and traced, before its streams change.
	run, isSpecial := func() { sh.command(stmt.Cmd, isLast) }, false
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && !sh.isAlias(call) {
		args, stderr := sh.arguments(call), sh.p.Streams[2]
		run = func() { sh.callWith(call.Assigns, args, stderr, isLast) }
		isSpecial = len(args) > 0 && sh.isSpecial(args[0])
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
		if sh.redirect(redirection) {
			continue
		}
		sh.status = sh.p.Forgive(sh.status)
		if isSpecial && sh.status != 0 {
			sh.abort(sh.status)
		}
		return false
	}
	run()
	return true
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
		before := sh.flow
		body := sh.document(r)
		if sh.flow != before { // an error in the document fails only its command
			sh.flow, sh.status = before, sh.redirectionStatus()
			return false
		}
		return sh.connect(proc.Input(body), fd)
	case syntax.WordHdoc:
		return sh.connect(proc.Input(sh.literal(r.Word)+"\n"), fd)
	}
	if substitution, ok := r.Word.Parts[0].(*syntax.ProcSubst); ok {
		end := sh.pipeTo(substitution)
		defer end.Release()
		if r.Op == syntax.RdrAll {
			return sh.connect(end, 1, 2)
		}
		return sh.connect(end, fd)
	}
	name, ok := sh.target(r.Word)
	if !ok {
		return false
	}
	flag, targets := os.O_WRONLY|os.O_CREATE|os.O_TRUNC, []int{fd}
	switch other, isNumber := descriptor(name); r.Op {
	case syntax.DplIn, syntax.DplOut:
		switch {
		case name == "-":
			return sh.connect(nil, fd)
		case isNumber && other > 2 && sh.p.Streams[other] == nil:
			sh.complain(sh.redirectionStatus(), "%d: %s", other, files.ErrBadFile)
			return false
		case isNumber:
			return sh.connect(sh.p.Streams[other], fd)
		case sh.dialect == dash:
			sh.fatal(2, "Syntax error: Bad fd number")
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
	if sh.options["noclobber"] && flag&os.O_TRUNC != 0 && r.Op != syntax.RdrClob {
		if info, err := sh.p.Stat(name); err == nil && info.Mode.IsRegular() {
			const forBash = "%s: cannot overwrite existing file"
			sh.complain(sh.redirectionStatus(), sh.wording("can't create %s: File exists", "cannot create %s: File exists", forBash), name)
			return false
		}
	}
	return !sh.stopped() && sh.open(name, flag, targets...)
}

// target is the name in a redirection. Only bash splits it, and wants one field.
func (sh *shell) target(word *syntax.Word) (name string, ok bool) {
	if sh.dialect != bash {
		return sh.literal(word), !sh.stopped()
	}
	fields := sh.fields(word)
	if len(fields) == 1 {
		return fields[0], true
	}
	if !sh.stopped() {
		sh.complain(1, "%s: ambiguous redirect", printed(word))
	}
	return "", false
}

func (sh *shell) redirectionStatus() int {
	if sh.dialect == dash {
		return 2
	}
	return 1
}

func descriptor(word string) (int, bool) {
	fd, err := strconv.Atoi(word)
	return fd, err == nil && fd >= 0 && fd < len(proc.Streams{})
}

func (sh *shell) open(name string, flag int, targets ...int) bool {
	stream, err := sh.p.OpenStream(name, flag)
	if address, isSocket := strings.CutPrefix(name, "/dev/tcp/"); isSocket && sh.dialect == bash {
		host, port, _ := strings.Cut(address, "/")
		sh.p.MissingFile = ""
		if _, err = sh.p.Connect(host, port, 0); err == nil {
			stream = proc.UnknownSocket(proc.Unknown("the reply on port " + port)) // only the connecting is simulated
		}
	}
	if err == nil {
		defer stream.Release()
		return sh.connect(stream, targets...)
	}
	verb, reason := "open", files.Reason(err)
	missing := sh.wording("no such file", "No such file", reason)
	if flag&os.O_CREATE != 0 {
		verb, missing = "create", sh.wording("nonexistent directory", "Directory nonexistent", reason)
	}
	if errors.Is(err, fs.ErrNotExist) {
		reason = missing
	}
	sh.complain(sh.redirectionStatus(), sh.wording("can't "+verb+" ", "cannot "+verb+" ", "")+"%s: %s", name, reason)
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

func (sh *shell) document(r *syntax.Redirect) string {
	if r.Hdoc == nil {
		return ""
	}
	parts := slices.Clone(r.Hdoc.Parts)
	for i, part := range parts {
		if literal, ok := part.(*syntax.Lit); ok && r.Op == syntax.DashHdoc {
			value := indentation.ReplaceAllString(literal.Value, "\n")
			if i == 0 {
				value = strings.TrimLeft(value, "\t")
			}
			parts[i] = &syntax.Lit{Value: value}
		}
	}
	body := &syntax.Word{Parts: parts}
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return body.Lit()
	}
	return joined(sh.expandWord(body, inDocument))
}
