package diagnose

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

// finding is the diagnosis of one object.
type finding struct{ chain, remedies []string }

// separately runs a search whose findings do not depend on what has been said.
func (d *diagnosis) separately(search func(*diagnosis)) finding {
	own := &diagnosis{Question: d.Question, ctx: d.ctx, read: d.read, followed: slices.Clip(d.followed), examining: slices.Clip(d.examining)}
	search(own)
	return own.finding
}

// merged puts each finding's remedies after its chain, and says nothing twice.
func merged(findings []finding) (lines []string) {
	said := map[string]bool{}
	for _, f := range findings {
		for _, line := range slices.Concat(f.chain, f.remedies) {
			if !said[line] {
				said[line] = true
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// Objects is [Question.Object] for several.
func (q Question) Objects(ctx context.Context, objects []cluster.Object) []string {
	return merged(q.begin(ctx).each(objects))
}

func (d *diagnosis) each(objects []cluster.Object) (findings []finding) {
	for _, obj := range objects {
		findings = append(findings, d.separately(func(d *diagnosis) { d.examine(obj) }))
	}
	return findings
}

// Untold is [Question.Object] for a namespace, or for all, without the findings whose cause a text has told already.
func (q Question) Untold(ctx context.Context, namespace, told string) []string {
	d := q.begin(ctx)
	homes := []*corev1.Namespace{get[corev1.Namespace](d, "", namespace)}
	if namespace == metav1.NamespaceAll {
		homes = list[corev1.Namespace](d, "")
	} else if homes[0] == nil { // on a real cluster one may read a namespace's objects, and not the namespace
		homes[0] = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
	}
	var findings []finding
	for _, home := range homes {
		untold := slices.DeleteFunc(d.findingsIn(home), func(f finding) bool {
			return len(f.chain) == 0 || strings.Contains(told, f.chain[len(f.chain)-1])
		})
		if len(untold) > 0 && namespace == metav1.NamespaceAll && home.Name != metav1.NamespaceDefault {
			findings = append(findings, finding{chain: []string{"in the namespace " + home.Name + ":"}})
		}
		if home.Name == metav1.NamespaceDefault {
			findings = append(untold, findings...)
		} else {
			findings = append(findings, untold...)
		}
	}
	return merged(findings)
}

func (d *diagnosis) namespace(namespace *corev1.Namespace) {
	for _, line := range merged(d.findingsIn(namespace)) {
		d.link(line)
	}
}

// followsItsOwn holds the kinds whose diagnosis looks at those of their objects that matter, such as a Job's pods.
var followsItsOwn = []string{"Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "CronJob", "Job"}

// findingsIn examines the objects of every kind in a namespace, and the webhooks over it.
func (d *diagnosis) findingsIn(namespace *corev1.Namespace) []finding {
	objects := d.objectsIn(namespace.Name)
	isWorkload := map[types.UID]bool{}
	for _, obj := range objects {
		_, isCustom := obj.(*unstructured.Unstructured)
		isWorkload[obj.GetUID()] = !isCustom && slices.Contains(followsItsOwn, kube.KindOf(obj).Kind)
	}
	objects = slices.DeleteFunc(objects, func(obj cluster.Object) bool {
		owner := metav1.GetControllerOf(obj)
		isPart := slices.Contains([]string{"Pod", "ReplicaSet", "Job"}, kube.KindOf(obj).Kind)
		return isPart && owner != nil && isWorkload[owner.UID]
	})
	webhooks := d.separately(func(d *diagnosis) { d.webhooksOver(namespace) })
	return append([]finding{webhooks}, d.each(objects)...)
}

// firstKinds are examined before the others, since their faults cause those of the others.
var firstKinds = slices.Concat(followsItsOwn, []string{"Pod", "PersistentVolumeClaim", "Service", "Ingress"})

// namespacedKinds lists the kinds that a namespace can hold, but for events and metrics.
func (d *diagnosis) namespacedKinds() []schema.GroupVersionKind {
	if d.read.kinds != nil {
		return d.read.kinds
	}
	resources, _ := d.Client.Kinds(d.ctx)
	seen := map[schema.GroupKind]bool{}
	for _, resource := range resources {
		kind := kube.Kind(resource).GVK()
		isRecord := kind.Kind == "Event" || strings.HasSuffix(kind.Group, "metrics.k8s.io")
		if resource.Namespaced && slices.Contains(resource.Verbs, "list") && !isRecord && !seen[kind.GroupKind()] {
			seen[kind.GroupKind()] = true
			d.read.kinds = append(d.read.kinds, kind)
		}
	}
	return d.read.kinds
}

func (d *diagnosis) objectsIn(namespace string) (objects []cluster.Object) {
	for _, kind := range d.namespacedKinds() {
		objects = append(objects, d.objects(kind, namespace, "")...)
	}
	return inOrderOfExamination(objects)
}

func inOrderOfExamination(objects []cluster.Object) []cluster.Object {
	rank := func(obj cluster.Object) int {
		if i := slices.Index(firstKinds, kube.KindOf(obj).Kind); i >= 0 {
			return i
		}
		return len(firstKinds)
	}
	slices.SortStableFunc(objects, func(a, b cluster.Object) int { return rank(a) - rank(b) })
	return objects
}

// custom gives a custom resource's own evidence, and goes on to what its controller has made for it.
func (d *diagnosis) custom(obj *unstructured.Unstructured) {
	d.evidence(obj)
	d.unattended(obj)
	if obj.GetNamespace() == "" {
		return
	}
	for _, part := range inOrderOfExamination(d.read.related.Owned(obj.GetUID(), obj.GetNamespace(), d.namespacedKinds()...)) {
		if metav1.IsControlledBy(part, obj) {
			d.through(obj, " owns "+kube.ShortName(part), func() { d.examine(part) })
		}
	}
}

// unattended finds a custom resource whose controller should have reported on it by now.
func (d *diagnosis) unattended(obj *unstructured.Unstructured) {
	status := kube.Status(obj)
	if observed, ok := status["observedGeneration"].(int64); ok && observed < obj.GetGeneration() {
		d.say(obj, " is at generation %d, and its status is that of generation %d", obj.GetGeneration(), observed)
	}
	if len(status) > 0 || d.age(obj.GetCreationTimestamp().Time) < time.Minute {
		return
	}
	kind := obj.GroupVersionKind()
	for _, definition := range d.objects(definitionKind, "", "") {
		content, _ := kube.Content(definition)
		if textAt(content, "spec", "group") != kind.Group || textAt(content, "spec", "names", "kind") != kind.Kind {
			continue
		}
		versions, _, _ := unstructured.NestedFieldNoCopy(content, "spec", "versions")
		if hasStatusColumn(versions) {
			d.say(obj, " has no status, so no controller has reported on it")
		}
	}
}

var definitionKind = schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}

// hasStatusColumn tells a kind that is meant to have a status from one that is only configuration.
func hasStatusColumn(versions any) bool {
	items, _ := versions.([]any)
	return slices.ContainsFunc(items, func(version any) bool {
		fields, _ := version.(map[string]any)
		columns, _ := fields["additionalPrinterColumns"].([]any)
		return slices.ContainsFunc(columns, func(column any) bool {
			fields, _ := column.(map[string]any)
			return strings.HasPrefix(textAt(fields, "jsonPath"), ".status.")
		})
	})
}
