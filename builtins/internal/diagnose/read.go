package diagnose

import (
	"cmp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/suggest"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/labelselector"
)

// object is a pointer to the built-in type T.
type object[T any] interface {
	*T
	cluster.Object
}

func kindOf[T any, P object[T]]() schema.GroupVersionKind {
	kinds, _, _ := scheme.Scheme.ObjectKinds(P(new(T)))
	return kinds[0]
}

// readings holds what a diagnosis has listed, since many searches ask for the same. Its objects must not be changed.
type readings struct {
	kinds     []schema.GroupVersionKind
	lists     map[listing][]cluster.Object
	histories map[listing][]cluster.Change
	related   *kube.Related
}

type listing struct {
	kind                     schema.GroupVersionKind
	namespace, fieldSelector string
}

func newReadings(related *kube.Related) *readings {
	return &readings{
		histories: map[listing][]cluster.Change{},
		lists:     map[listing][]cluster.Object{},
		related:   related,
	}
}

func (d *diagnosis) objects(kind schema.GroupVersionKind, namespace, fieldSelector string) []cluster.Object {
	key := listing{kind: kind, namespace: namespace, fieldSelector: fieldSelector}
	if _, isRead := d.read.lists[key]; !isRead {
		d.read.lists[key], _ = d.Client.List(d.ctx, kind, namespace, metav1.ListOptions{FieldSelector: fieldSelector})
	}
	return d.read.lists[key]
}

// history returns the latest changes to a kind. A real cluster has none.
func (d *diagnosis) history(kind schema.GroupVersionKind, namespace string) []cluster.Change {
	key := listing{kind: kind, namespace: namespace}
	if _, isRead := d.read.histories[key]; !isRead {
		d.read.histories[key], _ = d.Client.History(d.ctx, kind, namespace)
	}
	return d.read.histories[key]
}

// list returns a new slice each time.
func list[T any, P object[T]](d *diagnosis, namespace string, fieldSelector ...string) (typed []P) {
	for _, obj := range d.objects(kindOf[T, P](), namespace, strings.Join(fieldSelector, ",")) {
		typed = append(typed, obj.(P))
	}
	return typed
}

// get returns nil if there is no such object.
func get[T any, P object[T]](d *diagnosis, namespace, name string) P {
	obj, _ := d.Client.Get(d.ctx, cluster.Ref{Kind: kindOf[T, P](), Namespace: namespace, Name: name})
	typed, _ := obj.(P)
	return typed
}

func controlled[T any, P object[T]](d *diagnosis, owner cluster.Object) (typed []P) {
	for _, obj := range d.read.related.Owned(owner.GetUID(), owner.GetNamespace(), kindOf[T, P]()) {
		if metav1.IsControlledBy(obj, owner) {
			typed = append(typed, obj.(P))
		}
	}
	return typed
}

// needs returns the object that a field of user names. If there is none, it says so and returns nil.
func needs[T any, P object[T]](d *diagnosis, user cluster.Object, path, name string) P {
	return needsIn[T, P](d, user, path, user.GetNamespace(), name)
}

// needsIn is needs for a field that also gives the namespace.
func needsIn[T any, P object[T]](d *diagnosis, user cluster.Object, path, namespace, name string) P {
	obj, err := d.Client.Get(d.ctx, cluster.Ref{Kind: kindOf[T, P](), Namespace: namespace, Name: name})
	if !apierrors.IsNotFound(err) { // what may not be read may well exist
		found, _ := obj.(P)
		return found
	}
	kind := kindOf[T, P]().Kind
	d.sayMissing(user, kindOf[T, P](), namespace, name)
	if kind == "Secret" && d.issuing(namespace, name) {
		return nil
	}
	d.blame(user, path, "create the %s %q, or name one that exists", kind, name)
	return nil
}

// sayMissing says that an object does not exist, and names one that may have been meant.
func (d *diagnosis) sayMissing(user cluster.Object, kind schema.GroupVersionKind, namespace, name string) {
	var names []string
	elsewhere := ""
	for _, other := range d.objects(kind, metav1.NamespaceAll, "") {
		if other.GetName() == name {
			elsewhere = "; there is one in the namespace " + other.GetNamespace()
		} else if other.GetNamespace() == namespace || other.GetNamespace() == "" {
			names = append(names, other.GetName())
		}
	}
	d.say(user, " needs %s/%s, which does not exist%s", strings.ToLower(kind.Kind), name, cmp.Or(elsewhere, suggest.Hint(name, names)))
}

// author follows a field of an object up to the template that it was copied from.
func (d *diagnosis) author(obj cluster.Object, path string) (cluster.Object, string) {
	if claim, isClaim := obj.(*corev1.PersistentVolumeClaim); isClaim && strings.HasPrefix(path, "spec") {
		for _, set := range list[appsv1.StatefulSet](d, claim.Namespace) {
			for i, template := range set.Spec.VolumeClaimTemplates {
				if strings.TrimRight(claim.Name, "0123456789") == template.Name+"-"+set.Name+"-" {
					return set, indexed("spec.volumeClaimTemplates", i) + "." + path
				}
			}
		}
	}
	prefixes := map[string]string{
		"Pod in ReplicaSet": "spec.template.", "Pod in StatefulSet": "spec.template.", "Pod in DaemonSet": "spec.template.",
		"Pod in Job": "spec.template.", "Pod in ReplicationController": "spec.template.",
		"ReplicaSet in Deployment": "", "Job in CronJob": "spec.jobTemplate.",
	}
	for ref := metav1.GetControllerOf(obj); ref != nil && strings.HasPrefix(path, "spec"); ref = metav1.GetControllerOf(obj) {
		prefix, copied := prefixes[kube.KindOf(obj).Kind+" in "+ref.Kind]
		owner, err := d.Client.Get(d.ctx,
			cluster.Ref{Kind: schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind), Namespace: obj.GetNamespace(), Name: ref.Name})
		if !copied || err != nil {
			break
		}
		obj, path = owner, prefix+path
	}
	return obj, path
}

func selects(selector *metav1.LabelSelector, obj metav1.Object) bool {
	return labelselector.Matches(selector, obj.GetLabels())
}
