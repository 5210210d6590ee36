package kubelet

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/sim/dice"
	"github.com/starkube/starkube/internal/podstate"
)

// startupWaitLimit is how long an init container or a postStart hook counts as work in progress. After that it is just
// a running process, and the cluster can settle.
const startupWaitLimit = time.Minute

// podSync is the state of one sync of one pod.
type podSync struct {
	*Kubelets
	pod     *corev1.Pod
	state   *podState
	machine *machine
	events  events.Source
	now     time.Time
	result  control.Result
	// resizePending is the condition of a resize that has to wait.
	resizePending *corev1.PodCondition
}

func (k *Kubelets) newPodSync(pod *corev1.Pod, state *podState) podSync {
	state.kubelets = k
	state.latest = pod
	return podSync{
		Kubelets: k,
		pod:      pod,
		state:    state,
		machine:  k.Machines[pod.Spec.NodeName],
		events:   k.env.Events.From("kubelet").On(pod.Spec.NodeName),
		now:      k.env.Clock.Now(),
	}
}

// reached reports whether a time has come. If not, the pod is synced again then.
func (s *podSync) reached(t time.Time, inProgress bool) bool {
	if s.now.Before(t) {
		s.requeueAt(t, inProgress)
		return false
	}
	return true
}

// requeueAt has the pod synced again at a time, unless that has passed.
func (s *podSync) requeueAt(t time.Time, inProgress bool) {
	if s.now.Before(t) {
		s.result = s.result.Merge(control.Result{RequeueAt: t, InProgress: inProgress})
	}
}

// Whether a wait is for work in progress, which keeps the cluster from counting as settled.
const (
	busy = true
	idle = false
)

// chance returns a value that depends only on the seed, the pod and the labels, so that a run can be repeated.
func (ps *podState) chance(label ...string) dice.Value {
	var parts [4]string
	return ps.kubelets.env.Dice.Fixed(append(append(parts[:0], label...), string(ps.UID))...)
}

// jitter is a delay of between least and most ticks, which depends on the seed.
func (s *podSync) jitter(least, most int, label ...string) time.Duration {
	return time.Duration(least+s.state.chance(label...).Below(most-least+1)) * tick
}

// syncPod takes the pod as far as it can go now, and reports its status.
func (s *podSync) syncPod() error {
	s.resize()
	isDeleted := s.pod.DeletionTimestamp != nil
	if blocker, isBlocked := s.blockingPostStart(); isBlocked && blocker.Current != nil {
		isDeleted = false // the deletion is not acted on until the hook returns
	}
	if !s.isTerminating() && !isDeleted && !s.pastActiveDeadline() && s.ensureSandbox() {
		s.refreshVolumes()
		s.syncContainers()
	}
	if !s.isTerminating() && (isDeleted || s.state.DeadlineExceeded || s.terminalPhase() != "" || podstate.IsFinished(s.pod)) {
		s.state.TerminatingAt = s.now
	}
	if s.isTerminating() {
		s.killPod()
	}
	if err := s.updateStatus(); err != nil {
		return err
	}
	if s.isTerminated() && s.pod.DeletionTimestamp != nil && s.reached(s.state.TerminatedAt.Add(cleanUpDelay), busy) {
		return s.finishDeletion(s.pod)
	}
	return nil
}

// isTerminating reports whether the pod has begun to stop for good. It stays true once the pod is terminated.
func (s *podSync) isTerminating() bool { return !s.state.TerminatingAt.IsZero() }

func (s *podSync) isTerminated() bool { return !s.state.TerminatedAt.IsZero() }

// pastActiveDeadline reports whether the pod has outrun its activeDeadlineSeconds, and sets the timer for that.
func (s *podSync) pastActiveDeadline() bool {
	seconds := s.pod.Spec.ActiveDeadlineSeconds
	if seconds != nil && s.reached(s.state.Admitted.Add(time.Duration(*seconds)*time.Second), idle) {
		s.state.DeadlineExceeded = true
		s.events.Normal(s.pod, deadlineExceededReason, deadlineExceededMessage)
	}
	return s.state.DeadlineExceeded
}

// syncContainers syncs the ephemeral containers, the init containers and, once those allow it, the main ones.
func (s *podSync) syncContainers() {
	for i := range s.pod.Spec.EphemeralContainers {
		s.syncContainer(s.ephemeralContainer(i))
	}
	if !s.syncInitContainers() {
		return
	}
	// Main containers start in order, and a postStart hook holds back those after it.
	blocked := false
	for i := range s.pod.Spec.Containers {
		c := s.container(&s.pod.Spec.Containers[i], mainRole)
		if blocked && c.Current == nil {
			continue
		}
		s.syncContainer(c)
		blocked = blocked || c.isInPostStart()
	}
}

// syncInitContainers runs the init containers one after another, and reports whether they are all complete. After
// that, it only keeps the sidecars running.
func (s *podSync) syncInitContainers() bool {
	initialized := s.isInitialized()
	for i := range s.pod.Spec.InitContainers {
		c := s.initContainer(i)
		if c.role == initRole && initialized {
			continue
		}
		s.syncContainer(c)
		if !initialized && !c.isInitComplete() {
			s.awaitInitContainer(c)
			return false
		}
	}
	return true
}

// awaitInitContainer keeps the cluster from counting as settled while an init container may be about to finish.
func (s *podSync) awaitInitContainer(c container) {
	if c.role != initRole || !c.Current.IsRunning() || c.Crashes != 0 {
		return
	}
	limit := c.Current.Started.Add(startupWaitLimit)
	if c.Current.IdleUntil().Before(limit) {
		s.requeueAt(limit, busy)
	}
}

// isInitialized reports whether the kubelet has gone on to the main containers.
func (s *podSync) isInitialized() bool {
	return len(s.pod.Spec.InitContainers) == 0 || s.state.container(s.pod.Spec.Containers[0].Name).StartAttempted
}

// terminalPhase is the phase that the pod is bound for now that nothing will be restarted, or "" while something will.
func (s *podSync) terminalPhase() corev1.PodPhase {
	for i := range s.pod.Spec.InitContainers {
		if c := s.initContainer(i); c.role == initRole && c.isDone() && c.Current.Exit.Code != 0 {
			return corev1.PodFailed
		}
	}
	phase := corev1.PodSucceeded
	for i := range s.pod.Spec.Containers {
		c := s.container(&s.pod.Spec.Containers[i], mainRole)
		switch {
		case !c.isDone():
			return ""
		case c.Current.Exit.Code != 0:
			phase = corev1.PodFailed
		}
	}
	return phase
}
