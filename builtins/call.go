package builtins

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"go.starlark.net/starlark"

	"github.com/starkube/starkube/builtins/internal/files"
	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/value"
)

const (
	maxNesting = 200
	// stepsPerCall makes a limit on steps end a loop of builtins about as soon as one that only computes.
	stepsPerCall = 100
)

// Call is one call of a builtin.
type Call struct {
	set     *Set
	builtin *Builtin
	thread  *starlark.Thread
	args    starlark.Tuple
	kwargs  []starlark.Tuple

	// Parameters that mean the same in every verb.
	namespace               string
	selector, fieldSelector selector
	allNamespaces, record   bool
}

// Context ends when the script is interrupted.
func (c *Call) Context() context.Context { return c.thread.Local(contextKey).(context.Context) }

// Unpack stores the arguments in variables, one for each of the builtin's Params in order, as
// [starlark.UnpackArgs] does. None is the same as leaving out a parameter whose default is None.
func (c *Call) Unpack(variables ...any) error {
	var pairs []any
	for i, p := range c.builtin.params() {
		if p.keywordOnly && i < len(c.args) {
			return fmt.Errorf("got %d arguments without a name, want at most %d\nthe call is %s", len(c.args), i, c.builtin.signature())
		}
		if i < len(variables) {
			pairs = append(pairs, p.spelling(), variables[i])
		} else {
			pairs = append(pairs, p.spelling(), c.shared(p.name))
		}
	}
	err := starlark.UnpackArgs(c.builtin.Name, c.args, c.kwargs, pairs...)
	if err != nil && !strings.Contains(err.Error(), "for parameter") {
		return fmt.Errorf("%w\nthe call is %s", err, c.builtin.signature())
	}
	return err
}

// shared returns the variable of a parameter for which a verb gave none.
func (c *Call) shared(name string) any {
	switch name {
	case "namespace":
		return &c.namespace
	case "all_namespaces":
		return &c.allNamespaces
	case "selector":
		return &c.selector
	case "field_selector":
		return &c.fieldSelector
	case "record":
		return &c.record
	}
	panic(fmt.Sprintf("%s: Unpack got no variable for the parameter %s", c.builtin.Name, name))
}

// Dir returns the absolute path of the calling script's folder.
func (c *Call) Dir() (string, error) { return c.set.files.Abs(filepath.Dir(c.script())) }

// Resolve returns the host's path of a file that the script names, or an error if the script may not read it.
func (c *Call) Resolve(name string) (string, error) {
	return c.set.files.HostPath(files.Beside(c.script(), name))
}

// script is the innermost calling file that is not part of the standard library.
func (c *Call) script() string {
	for depth := range c.thread.CallStackDepth() {
		if at := c.thread.CallFrame(depth).Pos; at.Line > 0 && !strings.HasPrefix(at.Filename(), "@") {
			return at.Filename()
		}
	}
	return ""
}

func (c *Call) client() kube.Client { return c.set.client }

// run gives every error the builtin's name, except that of a callback, which has its own position.
func (c *Call) run() (starlark.Value, error) {
	result, err := c.runWithinBounds()
	if err == nil {
		err = c.afterChange()
	}
	if inner, ok := err.(*starlark.EvalError); ok { //nolint:errorlint // a builtin may have explained one
		return nil, inner
	}
	if err != nil {
		prefix := c.builtin.Name + ": "
		return nil, failure{prefix + strings.TrimPrefix(explained(err).Error(), prefix), err}
	}
	if result == nil {
		return starlark.None, nil
	}
	return result, nil
}

func (c *Call) runWithinBounds() (starlark.Value, error) {
	c.thread.Steps += stepsPerCall
	c.set.nesting++
	defer func() { c.set.nesting-- }()
	if c.set.nesting > maxNesting {
		return nil, fmt.Errorf("builtins are nested more than %d deep, through the functions that they call", maxNesting)
	}
	if err := checkEach(c.args, c.kwargs, value.CheckSize); err != nil {
		return nil, err
	}
	return c.builtin.Run(c)
}

// afterChange does what cannot be done inside the cluster: it prints, and calls back into Starlark.
func (c *Call) afterChange() error {
	if c.thread.Local(handlerKey) != nil {
		return nil
	}
	if err := c.set.handlerFailure; err != nil {
		c.set.handlerFailure = nil
		return sideFailure{err}
	}
	c.set.Flush(c.set.env.Stdout, c.set.env.Stderr)
	if err := c.runControllers(); err != nil {
		return err
	}
	return c.checkInvariants()
}
