package kubelet

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/sim/dice"
	"github.com/starkube/starkube/internal/podstate"
)

// initPatience is how long an init container counts as a pod's starting, rather than as a running process.
const initPatience = time.Minute

// sync is one look at a pod.
type sync struct {
	*Kubelets
	pod     *corev1.Pod
	run     *podRun
	machine *machine
	events  events.Source
	now     time.Time
	again   control.Result
	// resizeObstacle is the condition of a resize that has to wait.
	resizeObstacle *corev1.PodCondition
}

func (k *Kubelets) newSync(pod *corev1.Pod, run *podRun) *sync {
	run.kubelets, run.latest = k, pod
	return &sync{
		Kubelets: k, pod: pod, run: run, machine: k.Machines[pod.Spec.NodeName],
		events: k.env.Events.From("kubelet").On(pod.Spec.NodeName), now: k.env.Clock.Now(),
	}
}

// reached reports whether a time has come. If not, the pod is looked at again then.
func (s *sync) reached(t time.Time, inProgress bool) bool {
	if s.now.Before(t) {
		s.again = s.again.Merge(control.Result{RequeueAt: t, InProgress: inProgress})
		return false
	}
	return true
}

func (r *podRun) chance(label ...string) dice.Value {
	var parts [4]string
	return r.kubelets.env.Dice.Fixed(append(append(parts[:0], label...), string(r.UID))...)
}

// jitter is a delay of between least and most ticks, which depends on the seed.
func (s *sync) jitter(least, most int, label ...string) time.Duration {
	return time.Duration(least+s.run.chance(label...).Below(most-least+1)) * tick
}

func (s *sync) advance() error {
	s.resize()
	hooked, isHeld := s.heldBy()
	isDeleted := s.pod.DeletionTimestamp != nil && (!isHeld || hooked.Current == nil)
	if s.run.Ending.IsZero() && !isDeleted && !s.isOverdue() && s.setUp() {
		s.refreshVolumes()
		s.runContainers()
	}
	if s.run.Ending.IsZero() && (isDeleted || s.run.Overdue || s.outcome() != "" || podstate.IsFinished(s.pod)) {
		s.run.Ending = s.now
	}
	if !s.run.Ending.IsZero() {
		s.stopPod()
	}
	if err := s.report(); err != nil || s.run.Ended.IsZero() || s.pod.DeletionTimestamp == nil || !s.reached(s.run.Ended.Add(cleanUpTime), true) {
		return err
	}
	return s.release(s.pod)
}

func (s *sync) isOverdue() bool {
	if seconds := s.pod.Spec.ActiveDeadlineSeconds; seconds != nil && s.reached(s.run.Admitted.Add(time.Duration(*seconds)*time.Second), false) {
		s.run.Overdue = true
		s.events.Normal(s.pod, overdueReason, overdueMessage)
	}
	return s.run.Overdue
}

// runContainers starts the init containers in turn, then the others. A sidecar only has to have started.
func (s *sync) runContainers() {
	for i := range s.pod.Spec.EphemeralContainers {
		ephemeral := &s.pod.Spec.EphemeralContainers[i]
		s.keepRunning(s.container((*corev1.Container)(&ephemeral.EphemeralContainerCommon), ephemeralRole))
	}
	initialized := s.isInitialized()
	for i := range s.pod.Spec.InitContainers {
		c := s.initContainer(i)
		if c.role == initRole && initialized {
			continue
		}
		if s.keepRunning(c); !initialized && !c.letsOthersStart() {
			if c.role == initRole && c.Current.IsRunning() && c.Crashes == 0 {
				if patience := c.Current.Started.Add(initPatience); c.Current.IdleUntil().Before(patience) {
					s.reached(patience, true)
				}
			}
			return
		}
	}
	held := false
	for i := range s.pod.Spec.Containers {
		if c := s.container(&s.pod.Spec.Containers[i], mainRole); !held || c.Current != nil {
			s.keepRunning(c)
			held = held || c.isInPostStart()
		}
	}
}

// isInitialized reports whether the kubelet has gone on to the main containers.
func (s *sync) isInitialized() bool {
	return len(s.pod.Spec.InitContainers) == 0 || s.run.slot(s.pod.Spec.Containers[0].Name).Tried
}

// outcome is the phase that the pod is bound for now that nothing will be restarted, or "" while something will.
func (s *sync) outcome() corev1.PodPhase {
	for i := range s.pod.Spec.InitContainers {
		if c := s.initContainer(i); c.role == initRole && c.isDone() && c.Current.Exit.Code != 0 {
			return corev1.PodFailed
		}
	}
	outcome := corev1.PodSucceeded
	for i := range s.pod.Spec.Containers {
		switch c := s.container(&s.pod.Spec.Containers[i], mainRole); {
		case !c.isDone():
			return ""
		case c.Current.Exit.Code != 0:
			outcome = corev1.PodFailed
		}
	}
	return outcome
}
