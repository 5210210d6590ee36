package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubectl/pkg/util/podutils"

	"github.com/starkube/starkube/internal/podstate"
)

// recent is how long a restart counts against a container that is running again. It is the longest back-off.
const recent = 5 * time.Minute

// container is one of a pod's containers, with the path of its spec.
type container struct {
	*corev1.Container
	pod    *corev1.Pod
	path   string
	status corev1.ContainerStatus
	// finite says that it is meant to end.
	finite bool
}

func containersOf(pod *corev1.Pod) (all []container) {
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	add := func(field string, specs []corev1.Container, finite bool) {
		for i := range specs {
			c := container{Container: &specs[i], pod: pod, path: fmt.Sprintf("spec.%s[%d]", field, i), finite: finite && specs[i].RestartPolicy == nil}
			if at := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == c.Name }); at >= 0 {
				c.status = statuses[at]
			}
			all = append(all, c)
		}
	}
	add("initContainers", pod.Spec.InitContainers, true)
	add("containers", pod.Spec.Containers, pod.Spec.RestartPolicy != corev1.RestartPolicyAlways)
	return all
}

func (d *diagnosis) pod(pod *corev1.Pod) {
	d.restsOn(pod)
	switch {
	case pod.Status.Phase == corev1.PodSucceeded:
		return
	case pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "":
		d.say(pod, ": %s: %s", pod.Status.Reason, pod.Status.Message)
		d.try("remove that cause and replace the pod: one that has failed never starts again")
		return
	case pod.Spec.NodeName == "":
		d.unscheduled(pod)
		return
	}
	ready := podutils.IsPodReady(pod)
	if !ready && d.finds(func() { d.host(pod) }) {
		return
	}
	if !ready && pod.Status.Phase == corev1.PodPending && (d.finds(func() { d.references(pod) }) || d.multiAttach(pod)) {
		return
	}
	for _, c := range containersOf(pod) {
		if d.finds(func() { d.container(c) }) {
			return
		}
	}
	if ready {
		return
	}
	if d.say(pod, " is %s, and not ready", pod.Status.Phase); pod.Status.Phase == corev1.PodRunning && len(pod.Spec.ReadinessGates) > 0 {
		d.blame(pod, "spec.readinessGates", "have its controller set the condition, or remove the gate")
	} else if d.sayWarning(pod, "") == nil {
		d.try("wait: it is still starting")
	}
}

func (d *diagnosis) host(pod *corev1.Pod) {
	if node := get[corev1.Node](d, "", pod.Spec.NodeName); node == nil {
		needs[corev1.Node](d, pod, "spec.nodeName", pod.Spec.NodeName)
	} else {
		d.through(pod, " is on node/"+node.Name, func() { d.nodeHealth(node) })
	}
}

func (d *diagnosis) container(c container) {
	waiting, ended, last := c.status.State.Waiting, c.status.State.Terminated, c.status.LastTerminationState.Terminated
	switch {
	case ended != nil && (ended.ExitCode != 0 || !c.finite):
		d.exit(c, ended, "")
	case waiting != nil && waiting.Reason == "CrashLoopBackOff" && last != nil:
		d.exit(c, last, "CrashLoopBackOff: ")
	case waiting != nil && waiting.Message != "":
		d.cannotStart(c, waiting)
	case c.status.State.Running == nil:
	case last != nil && d.Client.Now().Sub(last.FinishedAt.Time) < recent && (c.status.RestartCount > 1 || d.lastWarning(c.pod, "Liveness probe") != nil):
		d.exit(c, last, fmt.Sprintf("restart %d: ", c.status.RestartCount))
	case c.finite && strings.HasPrefix(c.path, "spec.init"):
		d.say(c.pod, " is waiting for its init container %s to end", c.Name)
		d.lastWords(c, false)
		d.blame(c.pod, c.path+".command", "provide what it is waiting for")
	case !c.status.Ready && !d.probe(c, "Startup", c.StartupProbe):
		d.probe(c, "Readiness", c.ReadinessProbe)
	}
}

func (d *diagnosis) cannotStart(c container, waiting *corev1.ContainerStateWaiting) {
	if d.say(c.pod, ": %s: %s", waiting.Reason, waiting.Message); strings.Contains(waiting.Reason, "Image") {
		d.blame(c.pod, c.path+".image", "correct the name or the tag of the image %q, or its pull policy or secret", c.Image)
	} else if strings.Contains(waiting.Message, "runAsNonRoot") {
		d.blame(c.pod, c.path+".securityContext", "set runAsUser to a number other than 0")
	} else if !d.finds(func() { d.references(c.pod) }) {
		d.blame(c.pod, c.path, "correct what the message names")
	}
}

func (d *diagnosis) exit(c container, ended *corev1.ContainerStateTerminated, prefix string) {
	d.say(c.pod, ": %s", strings.TrimRight(fmt.Sprintf("%scontainer %s exited with status %d (%s): %s", prefix, c.Name, ended.ExitCode, ended.Reason, ended.Message), ": \n"))
	switch {
	case ended.Reason == "OOMKilled":
		d.blame(c.pod, c.path+".resources.limits.memory", "raise the limit of %s, or make the program use less", c.Resources.Limits.Memory())
	case ended.Reason == "StartError":
		d.blame(c.pod, c.path+".command", "name a program that the image has, with each argument as an item of its own")
	case d.probe(c, "Liveness", c.LivenessProbe) || ended.ExitCode != 1 && d.probe(c, "Startup", c.StartupProbe):
	case ended.ExitCode == 0:
		d.blame(c.pod, c.path+".command", "give it a command that keeps running, or run it as a Job")
	default:
		d.lastWords(c, c.status.State.Running != nil)
		d.blame(c.pod, c.path, "correct its command or its configuration; kubectl logs shows all that it wrote")
		d.writer(c, "FILE")
	}
}

func (d *diagnosis) lastWords(c container, previous bool) {
	var log strings.Builder
	_ = d.Client.Logs(d.ctx, c.pod.Namespace, c.pod.Name, corev1.PodLogOptions{Container: c.Name, Previous: previous}, &log)
	lines := strings.Split(strings.TrimSpace(log.String()), "\n")
	// A program often follows its complaint with lines of advice.
	complaint := func(line string) bool { return strings.Contains(strings.ToLower(line), "error") }
	at := len(lines) - 1
	for i := at; i >= max(len(lines)-20, 0); i-- {
		if complaint(lines[i]) {
			at = i
			break
		}
	}
	if lines[at] != "" {
		d.say(c.pod, " logged: %.200q", strings.TrimSpace(lines[at]))
	}
}

// probe reports whether a probe has been failing.
func (d *diagnosis) probe(c container, kind string, probe *corev1.Probe) bool {
	if probe == nil || kind == "Startup" && c.status.Started != nil && *c.status.Started || d.sayWarning(c.pod, kind+" probe") == nil {
		return false
	}
	path := c.path + "." + strings.ToLower(kind) + "Probe"
	port := int32(0)
	if probe.HTTPGet != nil {
		path, port = path+".httpGet", podstate.Port(c.pod, probe.HTTPGet.Port, corev1.ProtocolTCP)
	} else if probe.TCPSocket != nil {
		path, port = path+".tcpSocket", podstate.Port(c.pod, probe.TCPSocket.Port, corev1.ProtocolTCP)
	}
	switch listening, _ := d.listening(c.pod); {
	case port != 0 && len(listening) > 0 && d.finds(func() { d.deaf(c.pod, port) }):
		d.blame(c.pod, path+".port", "probe a port that the container listens on")
	case probe.HTTPGet != nil && d.lastWarning(c.pod, kind+" probe failed: HTTP") != nil:
		d.blame(c.pod, path+".path", "probe a path that answers with a status below 400, which %s does not", probe.HTTPGet.Path)
		d.writer(c, probedFile(probe.HTTPGet))
	case kind == "Readiness":
		d.blame(c.pod, path, "correct the probe, or provide what it checks for")
	default:
		d.blame(c.pod, path, "correct the probe; if the program is only slow to start, allow for that with a startupProbe")
	}
	return true
}
