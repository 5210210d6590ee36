package diagnose

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/suggest"
	"github.com/starkube/starkube/cluster"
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

func list[T any, P object[T]](d *diagnosis, namespace string, fieldSelector ...string) (typed []P) {
	objects, _ := d.Client.List(d.ctx, kindOf[T, P](), namespace, metav1.ListOptions{FieldSelector: strings.Join(fieldSelector, ",")})
	for _, obj := range objects {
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

func controlled[T any, P object[T]](d *diagnosis, owner cluster.Object) []P {
	return slices.DeleteFunc(list[T, P](d, owner.GetNamespace()), func(obj P) bool { return !metav1.IsControlledBy(obj, owner) })
}

// needs returns the object that a field of user names. If there is none, it says so and returns nil.
func needs[T any, P object[T]](d *diagnosis, user cluster.Object, path, name string) P {
	return needsIn[T, P](d, user, path, user.GetNamespace(), name)
}

// needsIn is needs for a field that also gives the namespace.
func needsIn[T any, P object[T]](d *diagnosis, user cluster.Object, path, namespace, name string) P {
	if found := get[T, P](d, namespace, name); found != nil {
		return found
	}
	var names []string
	elsewhere := ""
	for _, other := range list[T, P](d, metav1.NamespaceAll) {
		if other.GetName() == name {
			elsewhere = "; there is one in the namespace " + other.GetNamespace()
		} else if other.GetNamespace() == namespace || other.GetNamespace() == "" {
			names = append(names, other.GetName())
		}
	}
	if elsewhere == "" {
		elsewhere = suggest.Hint(name, names)
	}
	kind := kindOf[T, P]().Kind
	d.say(user, " needs %s/%s, which does not exist%s", strings.ToLower(kind), name, elsewhere)
	d.blame(user, path, "create the %s %q, or name one that exists", kind, name)
	return nil
}

// author follows a field of an object up to the template that it was copied from.
func (d *diagnosis) author(obj cluster.Object, path string) (cluster.Object, string) {
	prefixes := map[string]string{
		"Pod in ReplicaSet": "spec.template.", "Pod in StatefulSet": "spec.template.", "Pod in DaemonSet": "spec.template.",
		"Pod in Job": "spec.template.", "Pod in ReplicationController": "spec.template.",
		"ReplicaSet in Deployment": "", "Job in CronJob": "spec.jobTemplate.",
	}
	for ref := metav1.GetControllerOf(obj); ref != nil && strings.HasPrefix(path, "spec"); ref = metav1.GetControllerOf(obj) {
		prefix, copied := prefixes[kube.KindOf(obj).Kind+" in "+ref.Kind]
		owner, err := d.Client.Get(d.ctx, cluster.Ref{Kind: schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind), Namespace: obj.GetNamespace(), Name: ref.Name})
		if !copied || err != nil {
			break
		}
		obj, path = owner, prefix+path
	}
	return obj, path
}

// lastWarning returns the latest warning about an object whose message has the text in it, or nil.
func (d *diagnosis) lastWarning(obj cluster.Object, text string) (last *corev1.Event) {
	for _, event := range list[corev1.Event](d, obj.GetNamespace(), "type=Warning", "involvedObject.uid="+string(obj.GetUID())) {
		if strings.Contains(event.Message, text) && (last == nil || !event.LastTimestamp.Before(&last.LastTimestamp)) {
			last = event
		}
	}
	return last
}

func (d *diagnosis) sayWarning(obj cluster.Object, text string) *corev1.Event {
	event := d.lastWarning(obj, text)
	if event != nil {
		d.say(obj, ": %s: %s", event.Reason, strings.Join(strings.Fields(event.Message), " "))
	}
	return event
}

func selects(selector *metav1.LabelSelector, obj metav1.Object) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(obj.GetLabels()))
}
