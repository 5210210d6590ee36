package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/private"
)

// EventKind is that of the core group.
var EventKind = corev1.SchemeGroupVersion.WithKind("Event")

// Related finds what belongs to objects, for one piece of work that only reads. A simulated cluster answers from its
// indexes. Any other is asked for each list once. What cannot be listed is passed over, and no result may be changed.
type Related struct {
	ctx    context.Context
	client Client
	groups map[listing]map[string][]cluster.Object
}

type listing struct {
	kind                     schema.GroupVersionKind
	namespace, fieldSelector string
}

// NewRelated returns a finder that has read nothing yet.
func NewRelated(ctx context.Context, client Client) *Related {
	return &Related{ctx: private.ReadOnly(ctx), client: client, groups: map[listing]map[string][]cluster.Object{}}
}

// Owned returns the objects of some kinds that name an owner, kind by kind. The empty namespace means all.
func (r *Related) Owned(owner types.UID, namespace string, kinds ...schema.GroupVersionKind) (owned []cluster.Object) {
	if s, ok := r.client.(simulated); ok {
		return private.Of(s.Cluster).Owned(r.ctx, owner, namespace, kinds)
	}
	for _, kind := range kinds {
		owned = append(owned, r.grouped(listing{kind: kind, namespace: namespace}, ownersOf)[string(owner)]...)
	}
	return owned
}

// Events returns the events of one type about the objects that have a name.
func (r *Related) Events(namespace, name, eventType string) []cluster.Object {
	if _, ok := r.client.(simulated); ok {
		selector := fields.SelectorFromSet(fields.Set{"type": eventType, "involvedObject.name": name})
		events, _ := r.client.List(r.ctx, EventKind, namespace, metav1.ListOptions{FieldSelector: selector.String()})
		return events
	}
	return r.grouped(listing{kind: EventKind, namespace: namespace, fieldSelector: "type=" + eventType}, subjectOf)[name]
}

func (r *Related) grouped(l listing, keysOf func(cluster.Object) []string) map[string][]cluster.Object {
	if r.groups[l] == nil {
		r.groups[l] = map[string][]cluster.Object{}
		objects, _ := r.client.List(r.ctx, l.kind, l.namespace, metav1.ListOptions{FieldSelector: l.fieldSelector})
		for _, obj := range objects {
			for _, key := range keysOf(obj) {
				r.groups[l][key] = append(r.groups[l][key], obj)
			}
		}
	}
	return r.groups[l]
}

func ownersOf(obj cluster.Object) (owners []string) {
	for _, owner := range obj.GetOwnerReferences() {
		owners = append(owners, string(owner.UID))
	}
	return owners
}

func subjectOf(event cluster.Object) []string {
	return []string{event.(*corev1.Event).InvolvedObject.Name}
}
