// Package revision keeps the history of a StatefulSet's or DaemonSet's template in ControllerRevisions.
//
// Each template that an owner has had is stored once, as a patch that restores it, under a name made from its hash. The
// revision with the highest number is the present template. A rollback creates nothing: the old revision is given the
// next number. Revisions beyond revisionHistoryLimit are deleted once no pod uses them.
//
// The hashes look like a real cluster's but are not the same, since those depend on how Kubernetes prints its Go types.
package revision

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/cluster/internal/sim/memo"
)

// Revision is one template that an owner has had.
type Revision = appsv1.ControllerRevision

// History keeps the revisions of owners of type O.
type History[O kinds.Object] struct {
	revisions control.View[*Revision]
	refs      *ownership.RefManager[O, *Revision]
	hashLabel string
	// patches saves encoding a template on every pass.
	patches memo.Cache[ownership.SpecVersion, []byte]
}

// NewHistory returns a History that puts each revision's hash in hashLabel.
func NewHistory[O kinds.Object](
	env *control.Env, queue *control.Queue, owners control.View[O], selector func(O) labels.Selector, hashLabel string,
) *History[O] {
	h := &History[O]{
		revisions: control.ViewOf[*Revision](env, kinds.ControllerRevision),
		hashLabel: hashLabel,
	}
	h.refs = ownership.NewRefManager(queue, owners, h.revisions, selector)
	return h
}

// Sync returns the owner's revisions, oldest first, having made sure that the last of them holds the template.
// If it has to avoid a name that is taken, it raises collisions.
func (h *History[O]) Sync(owner O, template *corev1.PodTemplateSpec, collisions *int32) ([]*Revision, error) {
	revisions, err := h.refs.Claim(owner, nil)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(revisions, func(a, b *Revision) int { return cmp.Compare(a.Revision, b.Revision) })
	next := int64(1)
	if len(revisions) > 0 {
		next += revisions[len(revisions)-1].Revision
	}
	patch := h.patchFor(owner, template)
	i := slices.IndexFunc(revisions, func(r *Revision) bool { return bytes.Equal(r.Data.Raw, patch) })
	var newest *Revision
	switch {
	case i < 0: // a new template
		newest, err = h.create(owner, template, next, collisions)
	case i == len(revisions)-1: // no change
		return revisions, nil
	default: // a rollback
		newest, err = h.revisions.Edit(revisions[i], func(r *Revision) { r.Revision = next })
		revisions = slices.Delete(revisions, i, i+1)
	}
	return append(revisions, newest), err
}

func (h *History[O]) create(owner O, template *corev1.PodTemplateSpec, number int64, collisions *int32) (*Revision, error) {
	const longestPrefix = 223
	prefix := owner.GetName()[:min(len(owner.GetName()), longestPrefix)] + "-"
	hash := ownership.TemplateHash(template, collisions)
	if _, taken := h.revisions.Named(owner.GetNamespace(), prefix+hash); taken {
		*collisions++
		return h.create(owner, template, number, collisions)
	}
	revision := &Revision{
		Revision: number,
		Data:     runtime.RawExtension{Raw: h.patchFor(owner, template)},
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   owner.GetNamespace(),
			Name:        prefix + hash,
			Labels:      labels.Merge(template.Labels, labels.Set{h.hashLabel: hash}),
			Annotations: maps.Clone(owner.GetAnnotations()),
		},
	}
	ownership.SetController(revision, owner)
	return h.revisions.Create(revision)
}

// patchFor returns the strategic merge patch that restores the template. `kubectl rollout undo` builds the same
// bytes, with their keys sorted, to see whether it has anything to do.
func (h *History[O]) patchFor(owner O, template *corev1.PodTemplateSpec) []byte {
	return h.patches.Get(ownership.SpecVersionOf(owner), func() []byte {
		var fields map[string]any
		encoded, _ := json.Marshal(template) // no step can fail for a template
		_ = utiljson.Unmarshal(encoded, &fields)
		fields["$patch"] = "replace"
		data, _ := json.Marshal(map[string]any{"spec": map[string]any{"template": fields}})
		return data
	})
}

// Truncate deletes the oldest revisions that are not in use, until no more than limit of those are left.
func (h *History[O]) Truncate(revisions []*Revision, limit int32, inUse func(*Revision) bool) (errs error) {
	if limit < 0 || len(revisions) <= int(limit)+1 {
		return nil
	}
	unused := slices.DeleteFunc(slices.Clone(revisions[:len(revisions)-1]), inUse)
	for _, revision := range unused[:max(0, len(unused)-int(limit))] {
		errs = errors.Join(errs, h.revisions.Delete(revision))
	}
	return errs
}

// Template reads the template back from a revision.
func Template(revision *Revision) (*corev1.PodTemplateSpec, error) {
	var owner appsv1.StatefulSet // a DaemonSet keeps its template in the same place
	err := json.Unmarshal(revision.Data.Raw, &owner)
	return &owner.Spec.Template, err
}
