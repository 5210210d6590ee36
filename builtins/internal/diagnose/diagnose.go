// Package diagnose follows a symptom to its cause, through the state and the events of a cluster.
package diagnose

import (
	"context"
	"fmt"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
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
	// Relied, if set, collects the assumptions about the objects that are looked at.
	Relied *Relied
}

// Object returns the chain from what is wrong with an object to the cause, where that was written, and what to try.
// It is empty if nothing is wrong.
func (q Question) Object(ctx context.Context, obj cluster.Object) []string {
	d := &diagnosis{Question: q, ctx: ctx}
	d.examine(obj)
	return d.report()
}

type diagnosis struct {
	Question
	ctx             context.Context
	chain, remedies []string
	// webhookServices are those that the chain has come through.
	webhookServices []types.UID
}

func (d *diagnosis) report() []string { return append(d.chain, d.remedies...) }

// say adds a link to the chain. The text follows the object's name.
func (d *diagnosis) say(obj cluster.Object, format string, args ...any) {
	if line := kube.ShortName(obj) + fmt.Sprintf(format, args...); !slices.Contains(d.chain, line) {
		d.chain = append(d.chain, line)
	}
}

func (d *diagnosis) try(format string, args ...any) { d.remedy("try: " + fmt.Sprintf(format, args...)) }

// blame names the field that holds the cause, in the object that the user wrote rather than in what was made from it.
func (d *diagnosis) blame(obj cluster.Object, path, advice string, args ...any) {
	obj, path = d.author(obj, path)
	place := fmt.Sprintf("%s, %s", kube.ShortName(obj), path)
	if line := d.Locate(obj, path); line != "" {
		place = fmt.Sprintf("%s (%s)", line, place)
	}
	d.remedy("at: " + place + "\ntry: " + fmt.Sprintf(advice, args...))
}

func (d *diagnosis) remedy(text string) {
	if !slices.Contains(d.remedies, text) {
		d.remedies = append(d.remedies, text)
	}
}

// finds reports whether a search added to the chain.
func (d *diagnosis) finds(search func()) bool {
	before := len(d.chain)
	search()
	return len(d.chain) > before
}

// through says a link only if the search finds something beyond it.
func (d *diagnosis) through(obj cluster.Object, link string, search func()) {
	before := len(d.chain)
	if d.say(obj, "%s", link); !d.finds(search) {
		d.chain = d.chain[:before]
	}
}

func (d *diagnosis) examine(obj cluster.Object) {
	d.restsOn(obj)
	if obj.GetDeletionTimestamp() != nil {
		d.deletion(obj)
		return
	}
	switch obj := obj.(type) {
	case *corev1.Pod:
		d.pod(obj)
	case *corev1.Service:
		d.service(obj, obj.Spec.Ports)
	case *networkingv1.Ingress:
		d.ingress(obj)
	case *corev1.PersistentVolumeClaim:
		d.claim(obj)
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
		d.replicas(obj, obj.Status.ReadyReplicas, *obj.Spec.Replicas)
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

// custom goes by the convention that a resource reports whether it is Ready or Available.
func (d *diagnosis) custom(obj *unstructured.Unstructured) {
	conditions, _, _ := unstructured.NestedSlice(obj.Object, "status", "conditions")
	for _, entry := range conditions {
		if c, _ := entry.(map[string]any); c["status"] == "False" && (c["type"] == "Ready" || c["type"] == "Available") {
			reason, _ := c["reason"].(string)
			message, _ := c["message"].(string)
			d.say(obj, " is not %s", strings.TrimRight(fmt.Sprintf("%s: %s: %s", c["type"], reason, message), ": "))
		}
	}
}
