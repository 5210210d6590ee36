package kubelet

import (
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

type probeKind int

const (
	startupProbe probeKind = iota
	livenessProbe
	readinessProbe
)

func (k probeKind) String() string { return [...]string{"Startup", "Liveness", "Readiness"}[k] }

// probe is the state of one probe of one container.
type probe struct {
	Next   time.Time     `json:",omitzero"`
	Period time.Duration `json:",omitempty"`
	// Streak counts the latest results that were alike: successes above zero, failures below.
	Streak int32 `json:",omitempty"`
	// HasResult says that a streak has reached its threshold at least once.
	HasResult bool `json:"Concluded,omitempty"`
	// Paused says that it passes, and will until a file or a listener in the pod changes. It is not run until then.
	Paused bool `json:"Parked,omitempty"`

	running bool
}

// syncProbes runs the container's probes when they are due, and acts on their results.
func (s *podSync) syncProbes(c container) {
	if !c.Started {
		c.Started = c.StartupProbe == nil || s.syncProbe(c, startupProbe, c.StartupProbe) == probeSuccess
	}
	if !c.Started {
		s.restartIfFailed(c, startupProbe, c.StartupProbe)
		return
	}
	if c.ReadinessProbe == nil {
		c.Ready = true
	} else if result := s.syncProbe(c, readinessProbe, c.ReadinessProbe); result != probeUnknown {
		c.Ready = result == probeSuccess
	}
	if c.LivenessProbe != nil {
		s.syncProbe(c, livenessProbe, c.LivenessProbe)
		s.restartIfFailed(c, livenessProbe, c.LivenessProbe)
	}
}

// restartIfFailed stops a container whose startup or liveness probe has reached its failureThreshold.
func (s *podSync) restartIfFailed(c container, kind probeKind, spec *corev1.Probe) {
	if c.Probes[kind].Streak > -spec.FailureThreshold {
		return
	}
	message := fmt.Sprintf("Container %s failed %s probe", c.Name, strings.ToLower(kind.String()))
	switch {
	case c.role == sidecarRole:
		message = fmt.Sprintf("Init container %s failed %s probe", c.Name, strings.ToLower(kind.String()))
	case c.policy != corev1.RestartPolicyNever:
		message += ", will be restarted"
	case len(s.state.Containers) == 1:
		message = "Stopping container " + c.Name // with nothing left to run, the whole pod is stopped
	}
	c.Unhealthy = true
	s.beginStop(c, message, max(s.gracePeriod(spec.TerminationGracePeriodSeconds), minGracePeriod))
}

// probeResult is what a probe's latest runs add up to. It is unknown while they have reached neither threshold.
type probeResult int

const (
	probeUnknown probeResult = iota
	probeSuccess
	probeFailure
)

func (p *probe) result(spec *corev1.Probe) probeResult {
	switch {
	case p.Streak >= spec.SuccessThreshold:
		return probeSuccess
	case p.Streak <= -spec.FailureThreshold:
		return probeFailure
	}
	return probeUnknown
}

// syncProbe starts a run of the probe if one is due, and returns the result of those that have finished.
func (s *podSync) syncProbe(c container, kind probeKind, spec *corev1.Probe) probeResult {
	p := &c.Probes[kind]
	result := p.result(spec)
	if p.Next.IsZero() {
		p.scheduleFirst(kind, spec, c.Current.Started)
	}
	// An image that is declared to be slow has not failed to start until its time is up.
	startupTime := c.Current.Model.StartupTime
	mayStillStart := startupTime != 0 && s.now.Before(c.Current.Started.Add(startupTime+2*p.Period))
	if result == probeSuccess || result == probeFailure && !mayStillStart {
		p.HasResult = true
	}
	if p.Paused || kind == startupProbe && result != probeUnknown {
		return result
	}
	// The cluster has not settled until a new container is known to be ready or not.
	inProgress := kind != livenessProbe && !p.HasResult && c.isStarting()
	if !p.running && s.reached(p.Next, inProgress) {
		s.runProbe(c, kind, spec)
	}
	if p.running {
		s.requeueAt(s.now.Add(time.Duration(spec.TimeoutSeconds)*time.Second+tick), inProgress)
	}
	return result
}

func (p *probe) scheduleFirst(kind probeKind, spec *corev1.Probe, started time.Time) {
	p.Period = time.Duration(spec.PeriodSeconds) * time.Second
	p.Next = started.Add(time.Duration(spec.InitialDelaySeconds)*time.Second + reportDelay)
	if kind != readinessProbe && spec.InitialDelaySeconds == 0 {
		p.Next = p.Next.Add(p.Period) // a real prober's first tick comes before the container does
	}
}

// runProbe starts one run of a probe, whose outcome is counted when it returns.
func (s *podSync) runProbe(c container, kind probeKind, spec *corev1.Probe) {
	p := &c.Probes[kind]
	target := c.Current
	state := s.state
	p.running = true
	changesBefore := state.changes
	readsBefore := state.externalReads()
	logged := target.Log.End()
	s.runHandler(c, probeHandler(spec), time.Duration(spec.TimeoutSeconds)*time.Second, func(s *podSync, err error) {
		now := s.env.Clock.Now()
		p.running = false
		p.skipTo(now)
		if unknown, ok := errors.AsType[unknownResult](err); ok {
			s.recordEvent(c, corev1.EventTypeWarning, "Unhealthy",
				fmt.Sprintf("%v probe errored and resulted in unknown state: %v", kind, unknown))
			p.HasResult = true
			return
		}
		if err != nil {
			s.recordEvent(c, corev1.EventTypeWarning, "Unhealthy", fmt.Sprintf("%v probe failed: %v", kind, err))
			p.Streak = max(min(p.Streak, 0)-1, -spec.FailureThreshold)
			return
		}
		p.Streak = min(max(p.Streak, 0)+1, spec.SuccessThreshold)
		// A probe that changed nothing and read nothing outside the pod would pass again. Its log lines go on without it.
		isRepeatable := changesBefore == state.changes && readsBefore == state.externalReads()
		if kind != startupProbe && p.Streak == spec.SuccessThreshold && isRepeatable {
			p.Paused = true
			target.Log.Repeat(logged, p.Period)
		}
	})
}

// skipTo makes the next run the first of the probe's ticks after now.
func (p *probe) skipTo(now time.Time) {
	if !p.Next.After(now) {
		p.Next = p.Next.Add((now.Sub(p.Next)/p.Period + 1) * p.Period)
	}
}

// externalReads counts the times that the pod's processes have looked at something outside it, whose changes the
// kubelet cannot see.
func (ps *podState) externalReads() (sum uint64) {
	for _, cs := range ps.Containers {
		if cs.Current.IsRunning() {
			sum += cs.Current.Machine.Glances
		}
	}
	return sum
}

// resumeProbes makes the pod's paused probes run again, and reports whether there were any.
func (ps *podState) resumeProbes(now time.Time) (found bool) {
	for _, cs := range ps.Containers {
		for i := range cs.Probes {
			if p := &cs.Probes[i]; p.Paused {
				p.Paused = false
				found = true
				p.skipTo(now)
				cs.Current.Log.Hush()
			}
		}
	}
	return found
}
