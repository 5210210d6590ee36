package builtins

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/kubectl/pkg/polymorphichelpers"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
)

// fields is part of an object, as JSON.
type fields = map[string]any

// nested returns leaf under a path such as "spec.replicas".
func nested(path string, leaf any) fields {
	first, rest, deeper := strings.Cut(path, ".")
	if deeper {
		return fields{first: nested(rest, leaf)}
	}
	return fields{first: leaf}
}

// A change is a verb that rewrites existing objects, one at a time.
type change struct {
	// verb and arguments stand before and after the target on kubectl's command line.
	verb      string
	arguments []string
	// patch returns what to change in an object, or nil, and kubectl's word for the outcome, such as "labeled".
	patch func(cluster.Object) (p *patch, outcome string, err error)
}

type patch struct {
	kind types.PatchType
	body any
}

func mergePatch(body fields) *patch { return &patch{types.MergePatchType, body} }

// patchBetween returns the patch that does to the live object what turned before into after, or nil if nothing did.
func patchBetween(before, after any, live cluster.Object) (*patch, error) {
	previous, _ := json.Marshal(before)
	wanted, _ := json.Marshal(after)
	difference, err := kube.ThreeWayPatch(previous, wanted, live)
	if err != nil || difference == nil {
		return nil, err
	}
	var body fields
	err = utiljson.Unmarshal(difference, &body)
	return &patch{kube.PatchTypeFor(live), body}, err
}

// writer creates, changes and deletes objects, as kubectl would.
type writer struct {
	ctx     context.Context
	client  kube.Client
	session *session
	common  commonArgs
	finder  finder
}

func (c *Call) writer() writer {
	return writer{
		ctx:     c.Context(),
		client:  c.client(),
		session: c.session,
		common:  c.common,
		finder:  c.finder(),
	}
}

// change applies a change to each object of a target, and returns them as they then are.
func (w writer) change(v starlark.Value, ch change) (starlark.Value, error) {
	t, err := w.finder.target(v, "")
	if err == nil {
		err = w.finder.requireNameOrSelector(t)
	}
	if err != nil {
		return nil, err
	}
	objects, err := w.finder.find(t, false)
	if err != nil {
		return nil, err
	}
	cause := w.commandLine(ch.verb, slices.Concat(t.words, ch.arguments))
	manager := "kubectl-" + strings.Fields(ch.verb)[0]
	return writeEach(objects, t.single, func(obj cluster.Object) (*value.Object, error) {
		p, outcome, err := ch.patch(obj)
		if err == nil && p != nil {
			if w.common.record {
				p = p.withChangeCause(obj, cause)
			}
			obj, err = w.send(obj, p, metav1.PatchOptions{FieldManager: manager})
		}
		if err != nil {
			return nil, err
		}
		return value.Written(obj, kube.FullName(obj)+" "+outcome), nil
	})
}

// maxReported keeps the error of a write to many objects readable.
const maxReported = 10

// writeEach goes on past a refusal, as kubectl does, and then reports the refusals and what was done all the same.
func writeEach[T any](items []T, single bool, write func(T) (*value.Object, error)) (starlark.Value, error) {
	var written []*value.Object
	var refusals []error
	for _, item := range items {
		result, err := write(item)
		if _, inCallback := errors.AsType[*starlark.EvalError](err); inCallback {
			return nil, err
		} else if err != nil {
			refusals = append(refusals, explained(err))
		} else {
			written = append(written, result)
		}
	}
	if len(refusals) > maxReported {
		refusals = append(refusals[:maxReported], fmt.Errorf("and %d more were refused", len(refusals)-maxReported))
	}
	switch {
	case len(refusals) > 0 && len(written) > maxReported:
		return nil, joined(append(refusals, fmt.Errorf("the other %d were done", len(written))))
	case len(refusals) > 0 && len(written) > 0:
		return nil, joined(append(refusals, errors.New("the rest was done:\n"+value.Outcomes(written))))
	case len(refusals) > 0:
		return nil, joined(refusals)
	case single:
		return written[0], nil
	}
	return value.ListOf(written, value.Outcomes), nil
}

func (w writer) send(obj cluster.Object, p *patch, options metav1.PatchOptions) (cluster.Object, error) {
	body, err := json.Marshal(p.body)
	if err != nil {
		return nil, err
	}
	ctx := w.ctx
	if len(options.DryRun) > 0 {
		ctx = warning.WithWarningRecorder(ctx, warningPrinter{io.Discard})
	}
	options.FieldValidation = metav1.FieldValidationStrict
	return w.client.Patch(ctx, kube.RefTo(obj), p.kind, body, options)
}

// withChangeCause puts the cause in the same write as the change, so that the revision before does not inherit it.
func (p *patch) withChangeCause(obj cluster.Object, cause string) *patch {
	const key = polymorphichelpers.ChangeCauseAnnotation
	switch body := p.body.(type) {
	case fields:
		within(within(body, "metadata"), "annotations")[key] = cause
	case []any:
		step := fields{"op": "add", "path": "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1"), "value": cause}
		if len(obj.GetAnnotations()) == 0 {
			step["path"], step["value"] = "/metadata/annotations", fields{key: cause}
		}
		return &patch{p.kind, slices.Insert(body, 0, any(step))}
	}
	return p
}

// within returns the map under a key, which it adds if need be.
func within(outer fields, key string) fields {
	inner, ok := outer[key].(fields)
	if !ok {
		inner = fields{}
		outer[key] = inner
	}
	return inner
}

// commandLine is the kubectl command that does what this call does, as --record would store it.
func (w writer) commandLine(verb string, arguments []string) string {
	if !w.common.record {
		return ""
	}
	var flags []string
	if w.common.selector != "" {
		flags = append(flags, "--selector="+string(w.common.selector))
	}
	if w.common.namespace != "" {
		flags = append(flags, "--namespace="+w.common.namespace)
	}
	end := slices.Index(arguments, "--")
	if end < 0 {
		end = len(arguments)
	}
	plain := regexp.MustCompile(`^[\w@%+=:,./-]+$`)
	words := []string{"kubectl", verb}
	for _, word := range slices.Concat(arguments[:end], flags, []string{"--record=true"}, arguments[end:]) {
		if !plain.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// flag returns a boolean flag for a command line, if it is set.
func flag(name string, set bool) []string {
	if !set {
		return nil
	}
	return []string{"--" + name + "=true"}
}
