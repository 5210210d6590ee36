// Package revision keeps the history of a StatefulSet's or DaemonSet's template in ControllerRevisions.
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
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
)

// Revision is one template that an owner has had.
type Revision = appsv1.ControllerRevision

// History keeps the revisions of owners of type O.
type History[O kinds.Object] struct {
	revisions control.View[*Revision]
	family    *ownership.RefManager[O, *Revision]
	hashLabel string
	// patches saves encoding a template on every pass.
	patches map[types.UID]patch
}

type patch struct {
	generation int64
	data       []byte
}

// NewHistory returns a keeper that puts each revision's hash in hashLabel.
func NewHistory[O kinds.Object](env *control.Env, queue *control.Queue, owners control.View[O], selector func(O) labels.Selector, hashLabel string) *History[O] {
	k := &History[O]{revisions: control.ViewOf[*Revision](env, kinds.ControllerRevision), hashLabel: hashLabel, patches: map[types.UID]patch{}}
	k.family = ownership.NewRefManager(queue, owners, k.revisions, selector)
	owners.Table.Observe(func(old, owner kinds.Object) {
		if owner == nil {
			delete(k.patches, old.GetUID())
		}
	})
	return k
}

// Sync returns the owner's revisions, oldest first, having made sure that the last of them holds the template.
// If it has to avoid a name that is taken, it raises collisions.
func (k *History[O]) Sync(owner O, template *corev1.PodTemplateSpec, collisions *int32) ([]*Revision, error) {
	history, err := k.family.Claim(owner, nil)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(history, func(a, b *Revision) int { return cmp.Compare(a.Revision, b.Revision) })
	number := int64(1)
	if len(history) > 0 {
		number += history[len(history)-1].Revision
	}
	data := k.patchFor(owner, template)
	var newest *Revision
	switch i := slices.IndexFunc(history, func(r *Revision) bool { return bytes.Equal(r.Data.Raw, data) }); {
	case i < 0:
		newest, err = k.create(owner, template, number, collisions)
	case i == len(history)-1:
		return history, nil
	default:
		newest, err = k.revisions.Edit(history[i], func(r *Revision) { r.Revision = number })
		history = slices.Delete(history, i, i+1)
	}
	return append(history, newest), err
}

func (k *History[O]) create(owner O, template *corev1.PodTemplateSpec, number int64, collisions *int32) (*Revision, error) {
	const longestPrefix = 223
	prefix := owner.GetName()[:min(len(owner.GetName()), longestPrefix)] + "-"
	hash := ownership.TemplateHash(template, collisions)
	if _, taken := k.revisions.Named(owner.GetNamespace(), prefix+hash); taken {
		*collisions++
		return k.create(owner, template, number, collisions)
	}
	revision := &Revision{Revision: number, Data: runtime.RawExtension{Raw: k.patchFor(owner, template)}, ObjectMeta: metav1.ObjectMeta{
		Namespace: owner.GetNamespace(), Name: prefix + hash,
		Labels: labels.Merge(template.Labels, labels.Set{k.hashLabel: hash}), Annotations: maps.Clone(owner.GetAnnotations()),
	}}
	ownership.SetController(revision, owner)
	return k.revisions.Create(revision)
}

// patchFor returns the strategic merge patch that restores the template. `kubectl rollout undo` builds the same
// bytes, with their keys sorted, to see whether it has anything to do.
func (k *History[O]) patchFor(owner O, template *corev1.PodTemplateSpec) []byte {
	if known := k.patches[owner.GetUID()]; known.generation == owner.GetGeneration() {
		return known.data
	}
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(template) // neither step can fail for a template
	fields["$patch"] = "replace"
	data, _ := json.Marshal(map[string]any{"spec": map[string]any{"template": fields}})
	k.patches[owner.GetUID()] = patch{owner.GetGeneration(), data}
	return data
}

// Truncate deletes the oldest revisions that are not in use, until no more than limit of those are left.
func (k *History[O]) Truncate(history []*Revision, limit int32, inUse func(*Revision) bool) (errs error) {
	if limit < 0 || len(history) <= int(limit)+1 {
		return nil
	}
	unused := slices.DeleteFunc(slices.Clone(history[:len(history)-1]), inUse)
	for _, revision := range unused[:max(0, len(unused)-int(limit))] {
		errs = errors.Join(errs, k.revisions.Delete(revision))
	}
	return errs
}

// Template reads the template back from a revision.
func Template(revision *Revision) (*corev1.PodTemplateSpec, error) {
	var owner appsv1.StatefulSet // a DaemonSet keeps its template in the same place
	err := json.Unmarshal(revision.Data.Raw, &owner)
	return &owner.Spec.Template, err
}
