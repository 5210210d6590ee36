package kubelet

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

const (
	// signalDelay passes between the decision to stop a container and its SIGTERM.
	signalDelay = 2 * tick
	// cleanUpDelay passes between the end of a deleted pod's containers and its removal.
	cleanUpDelay = 5 * tick
	// minGracePeriod is what a container gets after a preStop hook that used up its grace period.
	minGracePeriod = 2 * time.Second

	deadlineExceededReason  = "DeadlineExceeded"
	deadlineExceededMessage = "Pod was active on the node longer than the specified deadline"
)

// termination is the graceful end of a container: its preStop hook, then SIGTERM, then SIGKILL.
type termination struct {
	Since, KillAt time.Time
	PreStop       hook `json:",omitzero"`
	Signalled     bool `json:",omitempty"`
}

// gracePeriod returns that of the pod's deletion if there is one, else the override, which is a probe's, else the pod's
// own.
func (s *podSync) gracePeriod(override *int64) time.Duration {
	chosen := cmp.Or(s.pod.DeletionGracePeriodSeconds, override, s.pod.Spec.TerminationGracePeriodSeconds)
	seconds := ptr.Deref(chosen, corev1.DefaultTerminationGracePeriodSeconds)
	return time.Duration(min(max(seconds, 1), 1<<32)) * time.Second
}

// beginStop marks a running container as being stopped. continueStop does the rest.
func (s *podSync) beginStop(c container, why string, grace time.Duration) {
	if c.Stop == nil && c.Current.IsRunning() {
		s.recordEvent(c, corev1.EventTypeNormal, "Killing", why)
		c.Stop = &termination{Since: s.now, KillAt: s.now.Add(grace)}
		c.Current.Log.Hush()
	}
}

// continueStop takes a container that is being stopped through its preStop hook, SIGTERM and SIGKILL, each when it is due.
func (s *podSync) continueStop(c container) {
	hookDone := true
	if c.Lifecycle != nil && c.Lifecycle.PreStop != nil {
		hookDone = s.runHook(c, &c.Stop.PreStop, c.Lifecycle.PreStop, "PreStop")
	}
	if !hookDone && !c.Stop.Signalled && s.reached(c.Stop.KillAt, busy) {
		// The hook has used up the grace period, and is not waited for any longer.
		hookDone = true
		c.Stop.KillAt = s.now.Add(minGracePeriod)
	}
	if hookDone && !c.Stop.Signalled && s.reached(c.Stop.Since.Add(signalDelay), busy) {
		c.Stop.Signalled = true
		c.Current.Signal(proc.SIGTERM)
	}
	if c.Current.IsRunning() && s.reached(c.Stop.KillAt, c.isStarting() || s.isTerminating()) {
		c.Current.End(exitKilled, "", "")
	}
}

// killPod stops the main containers, then the sidecars in reverse order, all within one grace period.
func (s *podSync) killPod() {
	if s.isTerminated() {
		return
	}
	deadline := s.state.TerminatingAt.Add(s.gracePeriod(nil))
	running := false
	for _, c := range slices.Backward(s.allContainers()) {
		c.Waiting = nil
		if c.Current != nil {
			c.Reported = true
		}
		if !c.Current.IsRunning() {
			continue
		}
		// A sidecar waits for the containers after it, but not beyond the grace period.
		if c.role != sidecarRole || !running || s.reached(deadline, busy) {
			s.beginStop(c, "Stopping container "+c.Name, deadline.Sub(s.now))
			if deadline.Add(minGracePeriod).Before(c.Stop.KillAt) {
				c.Stop.KillAt = deadline // a second deletion has shortened the grace period
			}
			s.continueStop(c)
		}
		running = running || c.Current.IsRunning()
	}
	if !running {
		s.state.TerminatedAt = s.now
		s.state.kill(exitKilled, "")
	}
}

// allContainers lists the init containers, the main ones and the ephemeral ones.
// It is small enough to be inlined, so that a short list stays on the caller's stack.
func (s *podSync) allContainers() []container { return s.appendContainers(make([]container, 0, 2)) }

func (s *podSync) appendContainers(all []container) []container {
	for i := range s.pod.Spec.InitContainers {
		all = append(all, s.initContainer(i))
	}
	for i := range s.pod.Spec.Containers {
		all = append(all, s.container(&s.pod.Spec.Containers[i], mainRole))
	}
	for i := range s.pod.Spec.EphemeralContainers {
		all = append(all, s.ephemeralContainer(i))
	}
	return all
}
