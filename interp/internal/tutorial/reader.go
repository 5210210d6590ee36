package tutorial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/starkube/starkube/internal/lazy"
	"github.com/starkube/starkube/internal/private"
	"github.com/starkube/starkube/interp"
	"github.com/starkube/starkube/interp/internal/engine"
	"github.com/starkube/starkube/interp/repl"
)

// Reader follows a page once. It is also the writer that its session must print to.
type Reader struct {
	Page *Page
	// Log gets the commands, and what they printed.
	Log io.Writer
	// Update rewrites the outputs that differ, instead of failing.
	Update bool

	session *interp.Session
	engine  *engine.Engine
	dir     string
	// screen collects what a command prints, and is nil between commands.
	screen *strings.Builder
	names  names
	edits  []edit
}

const maxOutput = 1 << 20

func (r *Reader) Write(data []byte) (int, error) {
	if r.screen == nil {
		return r.Log.Write(data)
	}
	if r.screen.Len()+len(data) > maxOutput {
		return 0, fmt.Errorf("the output is larger than the limit of %d MiB", maxOutput>>20)
	}
	return r.screen.Write(data)
}

// Run goes through the page, and stops at the first block that fails.
func (r *Reader) Run(ctx context.Context, session *interp.Session) error {
	r.session, r.engine, r.names = session, private.Of(session), names{}
	root, err := os.MkdirTemp("", "starkube-page-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root) //nolint:errcheck // it is temporary
	r.engine.Builtins().AllowFolderOf(r.Page.file)
	if r.dir, err = r.Page.copyFolder(root, r.engine.Builtins().HostPath); err != nil {
		return fmt.Errorf("%s: %w", r.Page.file, err)
	}
	r.engine.Builtins().WorkIn(root, r.dir)
	for _, b := range r.Page.blocks {
		if err := r.runBlock(ctx, b); err != nil {
			return err
		}
	}
	if len(r.edits) == 0 {
		return nil
	}
	return r.Page.save(r.edits)
}

// Updated counts the outputs that Run has rewritten.
func (r *Reader) Updated() int { return len(r.edits) }

func (r *Reader) errorAt(l line, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s:%d: %w", r.Page.file, l.number, err)
}

func (r *Reader) runBlock(ctx context.Context, b *block) error {
	if b.fresh {
		if err := r.engine.Builtins().RenewCluster(); err != nil {
			return r.errorAt(b.fence, err)
		}
	}
	switch shell := r.engine.Builtins().Shell(); {
	case b.kind == fileBlock && !filepath.IsLocal(b.file):
		return r.errorAt(b.fence, fmt.Errorf("the file %s is outside the page's folder", b.file))
	case b.kind == fileBlock:
		return r.errorAt(b.fence, writeFile(filepath.Join(r.dir, b.file), []byte(b.text()), 0o700))
	case b.kind == starlarkBlock:
		return r.runStarlark(ctx, b)
	case shell == nil:
		return r.errorAt(b.fence, errors.New("the block has commands, and the session has no shell"))
	default:
		for _, c := range b.commands(shell.Unfinished) {
			if err := r.check(ctx, cmp.Or(b.output, b), c); err != nil {
				return r.errorAt(c.at, err)
			}
		}
		return nil
	}
}

// runStarlark pads the block, so that an error gives the page's line.
func (r *Reader) runStarlark(ctx context.Context, b *block) error {
	folder, name := filepath.Split(r.Page.file)
	err := r.session.Exec(ctx, name, strings.Repeat("\n", b.fence.number)+b.text())
	if err != nil && strings.HasPrefix(err.Error(), name+":") {
		return fmt.Errorf("%s%w", folder, err)
	}
	return r.errorAt(b.fence, err)
}

// outcome is what one run of a command gave.
type outcome struct {
	output string
	lines  []maskedLine
	status int
}

// check runs a command as a reader would, and compares its output. b is the block that shows that.
func (r *Reader) check(ctx context.Context, b *block, c *command) error {
	var shown, compared []maskedLine
	for _, l := range c.shown {
		if shown = append(shown, maskLine(l.text)); c.isCompared(l) {
			compared = append(compared, shown[len(shown)-1])
		}
	}
	result, agrees, err := r.await(ctx, c, compared)
	fmt.Fprintf(r.Log, "%s\n%s", c.at.text, result.output)
	r.engine.Builtins().Flush(r.Log, r.Log)
	const cannotRun, notFound = 126, 127
	mayRecord := r.Update && c.recordable && result.status != cannotRun && result.status != notFound
	switch {
	case err != nil:
		return err
	case agrees && (!mayRecord || len(compared) > 0 || len(result.lines) == 0):
		return nil
	case !mayRecord && !showsOutput(compared):
		return fmt.Errorf("the command failed, with exit status %d\n%s\n%s", result.status, c.at.text, strings.TrimSpace(result.output))
	}
	d := compare(shown, result.lines, func(i int) bool { return !c.isCompared(c.shown[i]) }, r.names)
	if !mayRecord {
		return fmt.Errorf("the output differs from the page (- shown, + printed)\n%s\n%s", c.at.text, strings.Join(d.diff, "\n"))
	}
	change, err := r.Page.rewrite(b, c, d.rewritten)
	r.edits = append(r.edits, change)
	return err
}

func showsOutput(shown []maskedLine) bool {
	return slices.ContainsFunc(shown, func(l maskedLine) bool { return !l.isNoise() && !l.skips() })
}

// agrees lets a command fail if the page shows its output, which may be an error.
func (r *Reader) agrees(shown []maskedLine, result outcome) bool {
	if !showsOutput(shown) {
		return result.status == 0
	}
	return matchOutput(shown, result.lines, r.names)
}

// await runs a command at its pace. If it never agrees with the page, the outcome is the nearest on a settled cluster.
func (r *Reader) await(ctx context.Context, c *command, shown []maskedLine) (_ outcome, agrees bool, _ error) {
	builtins, pace := r.engine.Builtins(), c.pace()
	if pace == afterSettling || pace == repeated && !showsOutput(shown) {
		if err := builtins.Settle(ctx); err != nil {
			return outcome{}, false, err
		}
	}
	patience := simulatedPatience
	if r.engine.Env().Remote != nil {
		patience = realPatience
	}
	var nearest *outcome
	for waited := time.Duration(0); ; waited += nextLook(waited) {
		result, err := r.execute(ctx, c)
		if agrees := err == nil && r.agrees(shown, result); agrees || err != nil || pace != repeated {
			return result, agrees, err
		}
		if builtins.Settled() && (nearest == nil || distance(shown, result.lines) < distance(shown, nearest.lines)) {
			nearest = &result
		}
		if waited >= patience {
			return *cmp.Or(nearest, &result), false, nil
		}
		if err := r.session.Cluster().Advance(ctx, nextLook(waited)); err != nil {
			return result, false, err
		}
	}
}

// ownNote matches what starkube adds to a command's output, and a real cluster would not.
var ownNote = lazy.Regexp(`(?m)^Note: no model of .*\n`)

func (r *Reader) execute(ctx context.Context, c *command) (result outcome, err error) {
	r.screen = &strings.Builder{}
	source := r.names.translate(c.withoutTerminal())
	if c.atREPL {
		if err = repl.Run(ctx, r.session, repl.Config{Stdin: strings.NewReader(source)}); errors.Is(err, repl.ErrFailed) {
			result.status, err = 1, nil
		}
	} else {
		err = r.engine.Guarded(ctx, func(ctx context.Context) {
			result.status = r.engine.Builtins().Shell().Run(ctx, source, strings.NewReader(c.input()), false)
		})
	}
	result.output, r.screen = r.screen.String(), nil
	if result.output != "" && !strings.HasSuffix(result.output, "\n") {
		result.output += "\n"
	}
	compared := c.answers(result.output)
	if remote := r.engine.Env().Remote; remote != nil && remote.Namespace != "" {
		compared = strings.ReplaceAll(compared, remote.Namespace, "default") // where a reader would be
	}
	if c.atREPL {
		compared = strings.ReplaceAll(ownNote().ReplaceAllString(compared, ""), "<stdin>:1: ", "error: ") // as at a terminal
	}
	result.lines = maskOutput(compared)
	return result, cmp.Or(err, ctx.Err())
}
