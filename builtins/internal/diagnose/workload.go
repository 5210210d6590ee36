package diagnose

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

// maxTroubled is how many troubled pods are looked into, since those of one workload usually fail alike.
const maxTroubled = 10

func (d *diagnosis) deployment(deployment *appsv1.Deployment) {
	if deployment.Spec.Paused {
		d.say(deployment, " is paused")
		d.blame(deployment, "spec.paused", "kubectl rollout resume %s", named(deployment))
	}
	for _, set := range controlled[appsv1.ReplicaSet](d, deployment) {
		if *set.Spec.Replicas > 0 {
			d.examine(set)
		}
	}
}

// named is an object as a kubectl command line names it.
func named(obj cluster.Object) string {
	if namespace := obj.GetNamespace(); namespace != "" && namespace != corev1.NamespaceDefault {
		return kube.ShortName(obj) + " -n " + namespace
	}
	return kube.ShortName(obj)
}

func (d *diagnosis) replicas(owner cluster.Object, ready, wanted int32) {
	if ready < wanted {
		d.say(owner, " has %d of %d pods ready", ready, wanted)
	}
	pods := controlled[corev1.Pod](d, owner)
	if len(pods) < int(wanted) {
		d.refusal(owner)
	}
	d.pods(pods)
}

// pods leaves out a pod whose remedy is that of an earlier one.
func (d *diagnosis) pods(pods []*corev1.Pod) {
	troubled := 0
	for _, pod := range pods {
		links, remedies := len(d.chain), len(d.remedies)
		if troubled < maxTroubled && d.finds(func() { d.examine(pod) }) {
			if troubled++; troubled > 1 && len(d.remedies) == remedies {
				d.chain = d.chain[:links]
			}
		}
	}
}

// refusal explains why the server does not take a workload's pods.
func (d *diagnosis) refusal(owner cluster.Object) {
	event := d.sayWarning(owner, "")
	if event == nil || d.refusedByWebhook(event.Message) {
		return
	}
	for _, cause := range [][3]string{
		{"starkube holds at most", "spec", "ask for fewer pods"},
		{"exceeded quota", "spec.template.spec.containers[0].resources", "ask for less or for fewer pods, or raise the ResourceQuota"},
		{"failed quota", "spec.template.spec.containers[0].resources", "state the requests and limits that the ResourceQuota counts, or let a LimitRange default them"},
		{"usage per", "spec.template.spec.containers[0].resources", "keep the resources within the namespace's LimitRange"},
		{"violates PodSecurity", "spec.template.spec", "set the securityContext that the message asks for"},
		{"service account", "spec.template.spec.serviceAccountName", "create the ServiceAccount, or name one that exists"},
		{"PriorityClass", "spec.template.spec.priorityClassName", "create the PriorityClass, or name one that exists"},
		{"", "spec.template", "change the template so that the server accepts its pods"},
	} {
		if strings.Contains(event.Message, cause[0]) {
			d.blame(owner, cause[1], "%s", cause[2])
			return
		}
	}
}

func (d *diagnosis) daemonSet(set *appsv1.DaemonSet) {
	if selector := set.Spec.Template.Spec.NodeSelector; set.Status.DesiredNumberScheduled == 0 && len(selector) > 0 {
		d.say(set, " wants nodes with %s, and runs on none; %s", labels.Set(selector), nearest(selector, "nodes", list[corev1.Node](d, "")))
		d.blame(set, "spec.template.spec.nodeSelector", "label a node, correct the selector, or tolerate the taints of the nodes that match")
	} else if set.Status.DesiredNumberScheduled == 0 {
		d.say(set, " has no node to run on")
		d.blame(set, "spec.template.spec", "check its affinity and its tolerations against the nodes")
	}
	d.replicas(set, set.Status.NumberReady, set.Status.DesiredNumberScheduled)
}

func (d *diagnosis) job(job *batchv1.Job) {
	for _, condition := range job.Status.Conditions {
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == batchv1.JobComplete:
			return
		case condition.Type == batchv1.JobSuspended:
			d.say(job, " is suspended")
			d.blame(job, "spec.suspend", "set it to false")
			return
		case condition.Type == batchv1.JobFailed:
			d.say(job, " has failed: %s: %s", condition.Reason, condition.Message)
			if condition.Reason == batchv1.JobReasonDeadlineExceeded {
				d.blame(job, "spec.activeDeadlineSeconds", "allow more time, in a new Job")
			}
		}
	}
	pods := controlled[corev1.Pod](d, job)
	if len(pods) == 0 && job.Status.Failed == 0 {
		d.refusal(job)
	}
	d.pods(pods)
}

func (d *diagnosis) cronJob(cron *batchv1.CronJob) {
	if cron.Spec.Suspend != nil && *cron.Spec.Suspend {
		d.say(cron, " is suspended")
		d.blame(cron, "spec.suspend", "set it to false")
	}
	if jobs := controlled[batchv1.Job](d, cron); len(jobs) > 0 {
		d.examine(slices.MaxFunc(jobs, func(a, b *batchv1.Job) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }))
	}
}

func (d *diagnosis) autoscaler(scaler *autoscalingv2.HorizontalPodAutoscaler) {
	for _, condition := range scaler.Status.Conditions {
		if condition.Status != corev1.ConditionFalse || condition.Type != autoscalingv2.AbleToScale && condition.Type != autoscalingv2.ScalingActive {
			continue
		}
		if d.say(scaler, ": %s: %s", condition.Reason, condition.Message); condition.Type == autoscalingv2.AbleToScale {
			d.blame(scaler, "spec.scaleTargetRef", "name a workload that exists")
		} else {
			d.try("give every container of the target a request for the resource, and check that kubectl top pods works")
		}
	}
}

// podless explains a workload whose pods a selector would match if it had any, and reports whether there is one.
func (d *diagnosis) podless(namespace string, selector labels.Selector) bool {
	check := func(obj cluster.Object, template corev1.PodTemplateSpec, replicas int32) {
		if !selector.Matches(labels.Set(template.Labels)) {
			return
		}
		if d.examine(obj); replicas == 0 {
			d.say(obj, " is scaled to 0")
			d.blame(obj, "spec.replicas", "scale it up")
		}
	}
	return d.finds(func() {
		for _, deployment := range list[appsv1.Deployment](d, namespace) {
			check(deployment, deployment.Spec.Template, *deployment.Spec.Replicas)
		}
		for _, set := range list[appsv1.StatefulSet](d, namespace) {
			check(set, set.Spec.Template, *set.Spec.Replicas)
		}
	})
}
