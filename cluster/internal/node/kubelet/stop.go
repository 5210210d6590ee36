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
	// cleanUpTime passes between the end of a deleted pod's containers and its removal.
	cleanUpTime = 5 * tick
	// leastGrace is what a container gets after a preStop hook that used up its grace period.
	leastGrace = 2 * time.Second

	overdueReason  = "DeadlineExceeded"
	overdueMessage = "Pod was active on the node longer than the specified deadline"
)

// stop is the graceful end of a container: its preStop hook, then SIGTERM, then SIGKILL.
type stop struct {
	Since, KillAt time.Time
	PreStop       hook `json:",omitzero"`
	Signalled     bool `json:",omitempty"`
}

func (s *sync) gracePeriod(override *int64) time.Duration {
	seconds := ptr.Deref(cmp.Or(s.pod.DeletionGracePeriodSeconds, override, s.pod.Spec.TerminationGracePeriodSeconds), corev1.DefaultTerminationGracePeriodSeconds)
	return time.Duration(min(max(seconds, 1), 1<<32)) * time.Second
}

func (s *sync) beginStop(c container, why string, grace time.Duration) {
	if c.Stop == nil && c.Current.IsRunning() {
		s.record(c, corev1.EventTypeNormal, "Killing", why)
		c.Stop = &stop{Since: s.now, KillAt: s.now.Add(grace)}
		c.Current.Log.Hush()
	}
}

func (s *sync) continueStop(c container) {
	hookDone := c.Lifecycle == nil || c.Lifecycle.PreStop == nil || s.runHook(c, &c.Stop.PreStop, c.Lifecycle.PreStop, "PreStop")
	if !hookDone && !c.Stop.Signalled && s.reached(c.Stop.KillAt, true) {
		hookDone, c.Stop.KillAt = true, s.now.Add(leastGrace)
	}
	if hookDone && !c.Stop.Signalled && s.reached(c.Stop.Since.Add(signalDelay), true) {
		c.Stop.Signalled = true
		c.Current.Signal(proc.SIGTERM)
	}
	if c.Current.IsRunning() && s.reached(c.Stop.KillAt, c.isYoung() || !s.run.Ending.IsZero()) {
		c.Current.End(137, "", "")
	}
}

// stopPod ends the main containers, then the sidecars in reverse, all within one grace period.
func (s *sync) stopPod() {
	if !s.run.Ended.IsZero() {
		return
	}
	deadline := s.run.Ending.Add(s.gracePeriod(nil))
	running := false
	for _, c := range slices.Backward(s.allContainers()) {
		if c.Waiting = nil; c.Current != nil {
			c.Reported = true
		}
		if !c.Current.IsRunning() {
			continue
		}
		if c.role != sidecarRole || !running || s.reached(deadline, true) {
			s.beginStop(c, "Stopping container "+c.Name, deadline.Sub(s.now))
			if deadline.Add(leastGrace).Before(c.Stop.KillAt) {
				c.Stop.KillAt = deadline // a second deletion has shortened the grace period
			}
			s.continueStop(c)
		}
		running = running || c.Current.IsRunning()
	}
	if !running {
		s.run.Ended = s.now
		s.run.halt(137, "")
	}
}

// allContainers lists the init containers, the main ones and the ephemeral ones.
func (s *sync) allContainers() (all []container) {
	for i := range s.pod.Spec.InitContainers {
		all = append(all, s.initContainer(i))
	}
	for i := range s.pod.Spec.Containers {
		all = append(all, s.container(&s.pod.Spec.Containers[i], mainRole))
	}
	for i := range s.pod.Spec.EphemeralContainers {
		all = append(all, s.container((*corev1.Container)(&s.pod.Spec.EphemeralContainers[i].EphemeralContainerCommon), ephemeralRole))
	}
	return all
}
