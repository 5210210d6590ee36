package kubelet

import (
	"errors"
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

// backoffResetPeriod is how long a container must run for its back-off to start over.
const backoffResetPeriod = 10 * time.Minute

// containerState is what the kubelet knows of one of a pod's containers, across its restarts.
type containerState struct {
	ContainerName string `json:"For"`
	// Current is the latest instance of the container, running or not, and Previous the one before.
	Current, Previous *containers.Container `json:",omitempty"`
	Restarts          int32                 `json:",omitempty"`
	// Crashes counts the restarts that make up the back-off.
	Crashes int `json:",omitempty"`
	// StartAttempted says that it has been this container's turn to start.
	StartAttempted bool `json:"Tried,omitempty"`
	// MustRestart asks for a new container at once, whatever the restart policy.
	MustRestart bool `json:"Outdated,omitempty"`
	// Waiting is why the next container has not started, if there is more to say than that it is being created.
	Waiting *corev1.ContainerStateWaiting `json:",omitempty"`
	Pull    imagePull                     `json:",omitzero"`
	instanceState
}

// instanceState is the part of a container's state that starts afresh with each restart.
type instanceState struct {
	// Reported says that the pod's status shows it.
	Reported       bool         `json:",omitempty"`
	Started, Ready bool         `json:",omitempty"`
	PostStart      hook         `json:",omitzero"`
	Probes         [3]probe     // by probeKind
	Stop           *termination `json:",omitempty"`
	// Unhealthy says that a probe has had it stopped.
	Unhealthy bool `json:",omitempty"`
}

// role is the kind of a container. A sidecar is an init container whose restartPolicy is Always.
type role int

const (
	mainRole role = iota
	initRole
	sidecarRole
	ephemeralRole
)

// container is a container's spec together with its state, and the restart policy that applies to it.
type container struct {
	*corev1.Container
	*containerState
	role   role
	policy corev1.RestartPolicy
}

func (s *podSync) container(spec *corev1.Container, role role) container {
	policy := corev1.RestartPolicy(ptr.Deref(spec.RestartPolicy, corev1.ContainerRestartPolicy(s.pod.Spec.RestartPolicy)))
	switch {
	case role == ephemeralRole:
		policy = corev1.RestartPolicyNever
	case role == initRole && policy == corev1.RestartPolicyAlways:
		policy = corev1.RestartPolicyOnFailure
	}
	return container{Container: spec, containerState: s.state.container(spec.Name), role: role, policy: policy}
}

func (s *podSync) initContainer(i int) container {
	spec := &s.pod.Spec.InitContainers[i]
	if podstate.IsSidecar(spec) {
		return s.container(spec, sidecarRole)
	}
	return s.container(spec, initRole)
}

func (s *podSync) ephemeralContainer(i int) container {
	spec := (*corev1.Container)(&s.pod.Spec.EphemeralContainers[i].EphemeralContainerCommon)
	return s.container(spec, ephemeralRole)
}

// specField names the list of a pod's spec that holds the containers of a role.
func (r role) specField() string {
	switch r {
	case mainRole:
		return "containers"
	case ephemeralRole:
		return "ephemeralContainers"
	}
	return "initContainers"
}

func (s *podSync) recordEvent(c container, eventType, reason, message string) {
	s.events.Record(s.pod, s.messagesOf(c).fieldPath, eventType, reason, message)
}

// podName names the pod as a kubelet's messages do.
func (s *podSync) podName() string {
	return fmt.Sprintf("%s_%s(%s)", s.pod.Name, s.pod.Namespace, s.pod.UID)
}

func (c container) hasExited() bool { return c.Reported && !c.Current.IsRunning() }

// isDone reports whether the container has ended and will not be restarted.
func (c container) isDone() bool {
	if !c.hasExited() || c.MustRestart {
		return false
	}
	// A container that a probe stopped is restarted under OnFailure even if it exits with 0. That holds only if the
	// restart comes at once: after a back-off, a real kubelet goes by the exit code alone.
	if c.Unhealthy && c.Crashes == 0 {
		return c.policy == corev1.RestartPolicyNever
	}
	return c.policy == corev1.RestartPolicyNever || c.policy == corev1.RestartPolicyOnFailure && c.Current.Exit.Code == 0
}

// isInitComplete reports whether the next container may start: an init container has to have succeeded, and a sidecar
// to have started.
func (c container) isInitComplete() bool {
	if c.role == sidecarRole {
		return c.Started && c.Current.IsRunning()
	}
	return c.isDone() && c.Current.Exit.Code == 0
}

// isInPostStart holds while the container's hook keeps the kubelet from starting the next one.
func (c container) isInPostStart() bool {
	isPulling := c.StartAttempted && c.Current == nil && c.Waiting == nil
	return c.Lifecycle != nil && c.Lifecycle.PostStart != nil && (isPulling || c.Current.IsRunning() && !c.PostStart.Done)
}

// blockingPostStart returns a container whose postStart hook is due or running. A kubelet waits for that before it reports the
// pod's status, and even before it stops the pod.
func (s *podSync) blockingPostStart() (_ container, found bool) {
	for spec := range podstate.Containers(&s.pod.Spec) {
		if spec.Lifecycle == nil {
			continue
		}
		if c := s.container(spec, mainRole); c.isInPostStart() && !s.isTerminating() {
			return c, true
		}
	}
	return container{}, false
}

// isStarting holds until a container has shown that it keeps failing. From then on, waiting for it does not keep the
// cluster from settling.
func (c container) isStarting() bool { return c.Crashes <= 1 && c.Pull.Failures == 0 }

// syncContainer takes a container one step further: it starts it, probes it, goes on stopping it, or restarts it as its
// policy says.
func (s *podSync) syncContainer(c container) {
	c.StartAttempted = true
	if c.Current != nil && !s.awaitFirstStatus(c) {
		return
	}
	// The image is the one part of a running container's definition that can be changed.
	if c.Current != nil && c.Current.Image != c.Image && !c.isDone() && !c.MustRestart {
		c.MustRestart = true
		s.beginStop(c, fmt.Sprintf("Container %s definition changed, will be restarted", c.Name), s.gracePeriod(nil))
	}
	if c.Current.IsRunning() && c.Stop == nil {
		s.syncProbes(c)
	}
	if c.Current.IsRunning() && c.Stop != nil {
		s.continueStop(c)
	}
	hasToRestart := c.Current != nil && !c.Current.IsRunning() && !c.isDone()
	if c.Current == nil || hasToRestart && s.awaitBackoff(c) {
		s.startContainer(c)
	}
}

// awaitFirstStatus reports whether a new container may show in the pod's status. That takes a moment, and its postStart
// hook has to return first.
func (s *podSync) awaitFirstStatus(c container) bool {
	if c.Reported {
		return true
	}
	if c.Lifecycle != nil && c.Lifecycle.PostStart != nil && c.Current.IsRunning() {
		if !s.runHook(c, &c.PostStart, c.Lifecycle.PostStart, "PostStart") {
			s.requeueAt(c.Current.Started.Add(startupWaitLimit), c.isStarting())
			return false
		}
		if c.PostStart.Failed {
			s.beginStop(c, "FailedPostStartHook", s.gracePeriod(nil))
			s.continueStop(c)
			if c.Current.IsRunning() {
				return false
			}
			c.Waiting = &corev1.ContainerStateWaiting{Reason: "PostStartHookError", Message: "PostStartHook failed"}
		}
	}
	c.Reported = s.reached(c.Current.Started.Add(reportDelay), c.isStarting())
	return c.Reported
}

// awaitBackoff reports whether it is time to restart: at once the first time, then after 10, 20, ... 300 seconds.
func (s *podSync) awaitBackoff(c container) bool {
	exit := c.Current.Exit
	if c.MustRestart || exit.Time.Sub(c.Current.Started) > backoffResetPeriod {
		c.Crashes = 0
	}
	if exit.Reason == "StartError" && c.Waiting == nil {
		c.Waiting = &corev1.ContainerStateWaiting{Reason: "RunContainerError", Message: exit.Message}
	}
	if !s.reached(exit.Time.Add(syncDelay), c.isStarting()) {
		return false
	}
	if c.Crashes == 0 {
		return true
	}
	delay := control.Backoff(initialBackoff, maxBackoff, c.Crashes-1)
	if s.reached(exit.Time.Add(delay), idle) {
		return true
	}
	if c.Waiting == nil || c.Waiting.Reason != "CrashLoopBackOff" {
		s.recordEvent(c, corev1.EventTypeWarning, "BackOff",
			fmt.Sprintf("Back-off restarting failed container %s in pod %s", c.Name, s.podName()))
		c.Waiting = &corev1.ContainerStateWaiting{
			Reason:  "CrashLoopBackOff",
			Message: fmt.Sprintf("back-off %v restarting failed container=%s pod=%s", delay, c.Name, s.podName()),
		}
	}
	return false
}

// startContainer pulls the image, creates a new instance of the container and starts it. If a step fails, the container
// waits with the reason.
func (s *podSync) startContainer(c container) {
	model, ok := s.ensureImage(c)
	if !ok {
		return
	}
	config, err := s.configOf(c, model)
	if err != nil {
		s.setWaiting(c, "CreateContainerConfigError", err.Error())
		return
	}
	if c.role == ephemeralRole { // it may use a volume that no other container does
		s.mountVolumes()
		s.openVolumes()
	}
	if reason, err := s.prepareMounts(config); err != nil {
		s.setWaiting(c, reason, err.Error())
		s.retrySetUp() // nothing tells the kubelet when a file changes
		return
	}
	err = s.checkSecurityOptions(c)
	if err == nil && len(config.Args) == 0 {
		err = s.specError(c.Name, errors.New("failed to generate spec: no command specified"))
	}
	if err != nil {
		s.setWaiting(c, "CreateContainerError", err.Error())
		return
	}
	if c.Current != nil {
		c.Restarts++
		if !c.MustRestart {
			c.Crashes++
		}
	}
	s.recordEvent(c, corev1.EventTypeNormal, "Created", s.messagesOf(c).created)
	s.noteAssumedStart(config)
	started := s.state.sandbox.Start(config, model, s.state.chance("container", c.Name, strconv.Itoa(int(c.Restarts))))
	c.Previous = c.Current
	c.Current = started
	c.instanceState = instanceState{}
	c.Pull = imagePull{}
	c.Waiting = nil
	c.MustRestart = false
	if started.IsRunning() {
		s.recordEvent(c, corev1.EventTypeNormal, "Started", s.messagesOf(c).started)
	} else {
		s.recordEvent(c, corev1.EventTypeWarning, "Failed", "Error: "+started.Exit.Message)
	}
	s.awaitFirstStatus(c)
}

// specError is how the runtime refuses to create a container.
func (s *podSync) specError(container string, cause error) error {
	return fmt.Errorf("failed to generate container %q spec: %w", s.state.chance("container", container).Digest(), cause)
}

// setWaiting says why the container cannot be created. It is tried again when the pod or what it reads changes.
func (s *podSync) setWaiting(c container, reason, message string) {
	waiting := corev1.ContainerStateWaiting{Reason: reason, Message: message}
	if c.Waiting != nil && *c.Waiting == waiting {
		return
	}
	c.Waiting = &waiting
	if strings.HasPrefix(reason, "CreateContainer") { // the events of these errors carry the message
		reason = message
	}
	s.recordEvent(c, corev1.EventTypeWarning, "Failed", "Error: "+reason)
}
