// Package diagnose follows a symptom to its cause, through the state and the events of a cluster.
//
// A diagnosis is a chain of facts, and then remedies. Each kind has searches for the causes that are known, and a search
// gives advice only for a cause that it has found. An object for which none finds anything is still judged by its
// conditions and its warnings, which are told without advice.
package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/warning"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/private"
)

// Question is the setting of a diagnosis. It only reads, lets no time pass, and passes over what it cannot read.
type Question struct {
	Client kube.Client
	// Locate returns the "file:line" at which a field was written, or nothing.
	Locate func(obj cluster.Object, path string) string
	// From is the pod that cannot reach a Service, if one is known.
	From *corev1.Pod
	// Assumptions is what the cluster has taken on trust.
	Assumptions []cluster.Assumption
	// Localhost, if set, says where the ports of the user's machine lead.
	Localhost *private.Localhost
	// Relied, if set, collects the assumptions about the objects that are looked at.
	Relied *Relied
}

// Object returns the chain from what is wrong with an object to the cause, where that was written, and what to try.
// It is empty if nothing is wrong.
func (q Question) Object(ctx context.Context, obj cluster.Object) []string {
	d := q.begin(ctx)
	d.examine(obj)
	return d.report()
}

func (q Question) begin(ctx context.Context) *diagnosis {
	ctx = private.ReadOnly(warning.WithWarningRecorder(ctx, noWarnings{}))
	return &diagnosis{Question: q, ctx: ctx, read: newReadings(kube.NewRelated(ctx, q.Client))}
}

// noWarnings drops the server's warnings about deprecated kinds, which the user has not asked to read.
type noWarnings struct{}

func (noWarnings) AddWarning(_, _ string) {}

type diagnosis struct {
	Question
	finding
	ctx  context.Context
	read *readings
	// asked is the path of the URL in question, and route the one of an Ingress that passes it on unchanged.
	asked string
	route *route
	// found and advised count the links and the remedies that searches have come to, even those that were said before.
	found, advised int
	// followed holds the Services of webhooks and programs that the chain is inside of, and examining the objects.
	followed, examining  []types.UID
	dependenciesFollowed int
}

func (d *diagnosis) report() []string { return append(d.chain, d.remedies...) }

// say adds a link to the chain. The text follows the object's name.
func (d *diagnosis) say(obj cluster.Object, format string, args ...any) {
	d.link(kube.ShortName(obj) + fmt.Sprintf(format, args...))
}

func (d *diagnosis) link(line string) {
	d.found++
	if !slices.Contains(d.chain, line) {
		d.chain = append(d.chain, line)
	}
}

func (d *diagnosis) try(format string, args ...any) { d.remedy("try: " + fmt.Sprintf(format, args...)) }

// blame names the field that holds the cause, in the object that the user wrote rather than in what was made from it.
func (d *diagnosis) blame(obj cluster.Object, path, advice string, args ...any) {
	obj, path = d.author(obj, path)
	d.blameItself(obj, path, advice, args...)
}

func (d *diagnosis) blameItself(obj cluster.Object, path, advice string, args ...any) {
	place := fmt.Sprintf("%s, %s", kube.ShortName(obj), path)
	line := ""
	if d.Locate != nil {
		line = d.Locate(obj, path)
	}
	if line = cmp.Or(line, d.template(obj, path)); line != "" {
		place = fmt.Sprintf("%s (%s)", line, place)
	}
	d.remedy("at: " + place + "\ntry: " + fmt.Sprintf(advice, args...))
}

func (d *diagnosis) remedy(text string) {
	d.advised++
	if !slices.Contains(d.remedies, text) {
		d.remedies = append(d.remedies, text)
	}
}

// finds reports whether a search has found anything to say.
func (d *diagnosis) finds(search func()) bool {
	before := d.found
	search()
	return d.found > before
}

// follow runs a search that leads to a Service's pods. It reports false, and does not, if the chain is inside that Service.
func (d *diagnosis) follow(service cluster.Object, search func()) bool {
	if slices.Contains(d.followed, service.GetUID()) {
		return false
	}
	d.followed = append(d.followed, service.GetUID())
	search()
	d.followed = d.followed[:len(d.followed)-1]
	return true
}

// through says a link only if the search finds something beyond it.
func (d *diagnosis) through(obj cluster.Object, link string, search func()) {
	links, found := len(d.chain), d.found
	d.say(obj, "%s", link)
	if !d.finds(search) {
		d.chain, d.found = d.chain[:links], found
	}
}

// examine looks for the causes that are known for an object's kind. If there is none, it gives the object's own evidence.
func (d *diagnosis) examine(obj cluster.Object) {
	// Programs may depend on each other, and objects own each other. A webhook notices its own circle.
	if slices.Contains(d.examining, obj.GetUID()) && !slices.Contains(followsItsOwn, kube.KindOf(obj).Kind) {
		return
	}
	d.examining = append(d.examining, obj.GetUID())
	defer func() { d.examining = d.examining[:len(d.examining)-1] }()
	d.restsOn(obj)
	switch {
	case obj.GetDeletionTimestamp() != nil:
		d.deletion(obj)
	case hasSucceeded(obj):
	case !d.finds(func() { d.byKind(obj) }):
		d.evidence(obj)
	}
}

func hasSucceeded(obj cluster.Object) bool {
	switch obj := obj.(type) {
	case *corev1.Pod:
		return obj.Status.Phase == corev1.PodSucceeded
	case *batchv1.Job:
		return jobCondition(obj, batchv1.JobComplete, batchv1.JobSuccessCriteriaMet) != nil
	}
	return false
}

func (d *diagnosis) byKind(obj cluster.Object) {
	if kube.KindOf(obj) == definitionKind {
		d.definition(obj)
		return
	}
	switch obj := obj.(type) {
	case *corev1.Pod:
		d.pod(obj)
	case *corev1.Service:
		d.service(obj, obj.Spec.Ports)
		d.loadBalancer(obj)
	case *networkingv1.Ingress:
		d.ingress(obj)
	case *corev1.PersistentVolumeClaim:
		d.claim(obj)
	case *corev1.PersistentVolume:
		d.volume(obj)
	case *rbacv1.RoleBinding:
		d.roleOf(obj, obj.RoleRef)
	case *certificatesv1.CertificateSigningRequest:
		d.signingRequest(obj)
	case *corev1.Node:
		d.node(obj)
	case *policyv1.PodDisruptionBudget:
		d.budget(obj)
	case *corev1.Namespace:
		d.namespace(obj)
	case *appsv1.Deployment:
		d.deployment(obj)
	case *appsv1.ReplicaSet:
		d.replicas(obj, obj.Status.ReadyReplicas, *obj.Spec.Replicas)
	case *corev1.ReplicationController:
		d.replicas(obj, obj.Status.ReadyReplicas, *obj.Spec.Replicas)
	case *appsv1.StatefulSet:
		d.statefulSet(obj)
	case *appsv1.DaemonSet:
		d.daemonSet(obj)
	case *batchv1.Job:
		d.job(obj)
	case *batchv1.CronJob:
		d.cronJob(obj)
	case *autoscalingv2.HorizontalPodAutoscaler:
		d.autoscaler(obj)
	case *registrationv1.MutatingWebhookConfiguration, *registrationv1.ValidatingWebhookConfiguration:
		for _, hook := range webhooksOf(obj) {
			d.webhook(hook)
		}
	case *unstructured.Unstructured:
		if obj.GroupVersionKind().Group == gatewayv1.GroupName {
			d.gatewayAPI(obj)
		} else {
			d.custom(obj)
		}
	}
}
