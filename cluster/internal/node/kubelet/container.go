package kubelet

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/guest/containers"
	"github.com/starkube/starkube/internal/podstate"
)

// healthyRun is how long a container must run for its back-off to start over.
const healthyRun = 10 * time.Minute

// slot is the history of one of a pod's containers.
type slot struct {
	// For is the container's name.
	For               string
	Current, Previous *containers.Container `json:",omitempty"`
	Restarts          int32                 `json:",omitempty"`
	// Crashes counts the restarts that make up the back-off.
	Crashes int `json:",omitempty"`
	// Tried says that it has been this container's turn to start.
	Tried bool `json:",omitempty"`
	// Outdated asks for a new container at once, whatever the restart policy.
	Outdated bool `json:",omitempty"`
	// Waiting is why the next container has not started, if there is more to say than that it is being created.
	Waiting *corev1.ContainerStateWaiting `json:",omitempty"`
	Pull    pull                          `json:",omitzero"`
	life
}

// life is what belongs to the current container alone.
type life struct {
	// Reported says that the pod's status shows it.
	Reported       bool `json:",omitempty"`
	Started, Ready bool `json:",omitempty"`
	PostStart      hook `json:",omitzero"`
	Probes         [3]probe
	Stop           *stop `json:",omitempty"`
	// Unhealthy says that a probe has had it stopped.
	Unhealthy bool `json:",omitempty"`
}

type role int

const (
	mainRole role = iota
	initRole
	sidecarRole
	ephemeralRole
)

// container is a container's specification together with its slot.
type container struct {
	*corev1.Container
	*slot
	role   role
	policy corev1.RestartPolicy
}

func (s *sync) container(spec *corev1.Container, role role) container {
	policy := corev1.RestartPolicy(ptr.Deref(spec.RestartPolicy, corev1.ContainerRestartPolicy(s.pod.Spec.RestartPolicy)))
	switch {
	case role == ephemeralRole:
		policy = corev1.RestartPolicyNever
	case role == initRole && policy == corev1.RestartPolicyAlways:
		policy = corev1.RestartPolicyOnFailure
	}
	return container{spec, s.run.slot(spec.Name), role, policy}
}

func (s *sync) initContainer(i int) container {
	spec := &s.pod.Spec.InitContainers[i]
	if podstate.IsSidecar(spec) {
		return s.container(spec, sidecarRole)
	}
	return s.container(spec, initRole)
}

func (s *sync) record(c container, eventType, reason, message string) {
	s.events.Record(s.pod, s.wordingOf(c).fieldPath, eventType, reason, message)
}

func (s *sync) podName() string {
	return fmt.Sprintf("%s_%s(%s)", s.pod.Name, s.pod.Namespace, s.pod.UID)
}

func (c container) hasExited() bool { return c.Reported && !c.Current.IsRunning() }

// isDone reports whether the container has ended and will not be restarted.
func (c container) isDone() bool {
	if !c.hasExited() || c.Outdated {
		return false
	}
	// A clean exit on being stopped for its health is no success, unless a back-off gives the kubelet time to forget why.
	if c.Unhealthy && c.Crashes == 0 {
		return c.policy == corev1.RestartPolicyNever
	}
	return c.policy == corev1.RestartPolicyNever || c.policy == corev1.RestartPolicyOnFailure && c.Current.Exit.Code == 0
}

func (c container) letsOthersStart() bool {
	if c.role == sidecarRole {
		return c.Started && c.Current.IsRunning()
	}
	return c.isDone() && c.Current.Exit.Code == 0
}

// isInPostStart holds while the container's hook keeps the kubelet from starting the next one.
func (c container) isInPostStart() bool {
	isPulling := c.Tried && c.Current == nil && c.Waiting == nil
	return c.Lifecycle != nil && c.Lifecycle.PostStart != nil && (isPulling || c.Current.IsRunning() && !c.PostStart.Done)
}

// heldBy returns a container whose postStart hook is due or running. A kubelet waits for that before it reports the
// pod's status, and even before it stops the pod.
func (s *sync) heldBy() (held container, found bool) {
	for spec := range podstate.Containers(&s.pod.Spec) {
		if spec.Lifecycle == nil {
			continue
		}
		if c := s.container(spec, mainRole); c.isInPostStart() && s.run.Ending.IsZero() {
			return c, true
		}
	}
	return held, false
}

// isYoung holds until a container has shown that it keeps failing. From then on the cluster counts as settled.
func (c container) isYoung() bool { return c.Crashes <= 1 && c.Pull.Failures == 0 }

// keepRunning takes the container one step further, as its restart policy says.
func (s *sync) keepRunning(c container) {
	c.Tried = true
	if c.Current != nil && !s.awaitReport(c) {
		return
	}
	if c.Current != nil && c.Current.Image != c.Image && !c.isDone() && !c.Outdated {
		c.Outdated = true
		s.beginStop(c, fmt.Sprintf("Container %s definition changed, will be restarted", c.Name), s.gracePeriod(nil))
	}
	if c.Current.IsRunning() && c.Stop == nil {
		s.probe(c)
	}
	if c.Current.IsRunning() && c.Stop != nil {
		s.continueStop(c)
	}
	if c.Current == nil || !c.Current.IsRunning() && !c.isDone() && s.awaitBackoff(c) {
		s.start(c)
	}
}

// awaitReport holds back a new container's status for a moment, and until its postStart hook has returned.
func (s *sync) awaitReport(c container) bool {
	if c.Reported {
		return true
	}
	if c.Lifecycle != nil && c.Lifecycle.PostStart != nil && c.Current.IsRunning() {
		if !s.runHook(c, &c.PostStart, c.Lifecycle.PostStart, "PostStart") {
			s.reached(c.Current.Started.Add(initPatience), c.isYoung())
			return false
		}
		if c.PostStart.Failed {
			s.beginStop(c, "FailedPostStartHook", s.gracePeriod(nil))
			if s.continueStop(c); c.Current.IsRunning() {
				return false
			}
			c.Waiting = &corev1.ContainerStateWaiting{Reason: "PostStartHookError", Message: "PostStartHook failed"}
		}
	}
	c.Reported = s.reached(c.Current.Started.Add(reportDelay), c.isYoung())
	return c.Reported
}

// awaitBackoff reports whether it is time to restart: at once the first time, then after 10, 20, ... 300 seconds.
func (s *sync) awaitBackoff(c container) bool {
	exit := c.Current.Exit
	if c.Outdated || exit.Time.Sub(c.Current.Started) > healthyRun {
		c.Crashes = 0
	}
	if exit.Reason == "StartError" && c.Waiting == nil {
		c.Waiting = &corev1.ContainerStateWaiting{Reason: "RunContainerError", Message: exit.Message}
	}
	if !s.reached(exit.Time.Add(syncDelay), c.isYoung()) {
		return false
	}
	if c.Crashes == 0 {
		return true
	}
	delay := control.Backoff(firstBackoff, maxBackoff, c.Crashes-1)
	if s.reached(exit.Time.Add(delay), false) {
		return true
	}
	if c.Waiting == nil || c.Waiting.Reason != "CrashLoopBackOff" {
		s.record(c, corev1.EventTypeWarning, "BackOff", fmt.Sprintf("Back-off restarting failed container %s in pod %s", c.Name, s.podName()))
		c.Waiting = &corev1.ContainerStateWaiting{
			Reason: "CrashLoopBackOff", Message: fmt.Sprintf("back-off %v restarting failed container=%s pod=%s", delay, c.Name, s.podName()),
		}
	}
	return false
}

func (s *sync) start(c container) {
	model, ok := s.ensureImage(c)
	if !ok {
		return
	}
	config, err := s.configOf(c, model)
	if err != nil {
		s.fail(c, "CreateContainerConfigError", err.Error())
		return
	}
	if c.role == ephemeralRole { // it may use a volume that no other container does
		s.mountVolumes()
		s.openVolumes()
	}
	if reason, err := s.prepareMounts(config); err != nil {
		s.fail(c, reason, err.Error())
		s.retrySetUp() // nothing tells the kubelet when a file changes
		return
	}
	if err := s.checkSeccompProfile(c); err != nil {
		s.fail(c, "CreateContainerError", err.Error())
		return
	}
	if c.Current != nil {
		c.Restarts++
		if !c.Outdated {
			c.Crashes++
		}
	}
	s.record(c, corev1.EventTypeNormal, "Created", s.wordingOf(c).created)
	started := s.run.sandbox.Start(config, model, s.run.chance("container", c.Name, strconv.Itoa(int(c.Restarts))))
	c.Previous, c.Current = c.Current, started
	c.life, c.Pull, c.Waiting, c.Outdated = life{}, pull{}, nil, false
	if started.IsRunning() {
		s.record(c, corev1.EventTypeNormal, "Started", s.wordingOf(c).started)
	} else {
		s.record(c, corev1.EventTypeWarning, "Failed", "Error: "+started.Exit.Message)
	}
	s.awaitReport(c)
}

// fail says why the container cannot be created. It is tried again when the pod or what it reads changes.
func (s *sync) fail(c container, reason, message string) {
	waiting := corev1.ContainerStateWaiting{Reason: reason, Message: message}
	if c.Waiting != nil && *c.Waiting == waiting {
		return
	}
	if c.Waiting = &waiting; strings.HasPrefix(reason, "CreateContainer") {
		reason = message
	}
	s.record(c, corev1.EventTypeWarning, "Failed", "Error: "+reason)
}
