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
	// Concluded says that a streak has reached its threshold at least once.
	Concluded bool `json:",omitempty"`
	// Parked says that it passes, and will until a file or a listener in the pod changes. It is not run until then.
	Parked bool `json:",omitempty"`

	running bool
}

// probe runs the container's probes when they are due, and acts on their results.
func (s *sync) probe(c container) {
	if !c.Started {
		c.Started = c.StartupProbe == nil || s.verdict(c, startupProbe, c.StartupProbe) > 0
	}
	if !c.Started {
		s.restartIfFailed(c, startupProbe, c.StartupProbe)
		return
	}
	if c.ReadinessProbe == nil {
		c.Ready = true
	} else if verdict := s.verdict(c, readinessProbe, c.ReadinessProbe); verdict != 0 {
		c.Ready = verdict > 0
	}
	if c.LivenessProbe != nil {
		s.verdict(c, livenessProbe, c.LivenessProbe)
		s.restartIfFailed(c, livenessProbe, c.LivenessProbe)
	}
}

func (s *sync) restartIfFailed(c container, kind probeKind, spec *corev1.Probe) {
	if c.Probes[kind].Streak > -spec.FailureThreshold {
		return
	}
	message := fmt.Sprintf("Container %s failed %s probe", c.Name, strings.ToLower(kind.String()))
	switch {
	case c.role == sidecarRole:
		message = fmt.Sprintf("Init container %s failed %s probe", c.Name, strings.ToLower(kind.String()))
	case c.policy != corev1.RestartPolicyNever:
		message += ", will be restarted"
	case len(s.run.Slots) == 1:
		message = "Stopping container " + c.Name // with nothing left to run, the whole pod is stopped
	}
	c.Unhealthy = true
	s.beginStop(c, message, max(s.gracePeriod(spec.TerminationGracePeriodSeconds), leastGrace))
}

// verdict is 1 while a probe's successes reach their threshold, -1 while its failures do, and otherwise 0.
func (s *sync) verdict(c container, kind probeKind, spec *corev1.Probe) (verdict int) {
	state := &c.Probes[kind]
	switch {
	case state.Streak >= spec.SuccessThreshold:
		verdict = 1
	case state.Streak <= -spec.FailureThreshold:
		verdict = -1
	}
	if state.Next.IsZero() {
		state.Period = time.Duration(spec.PeriodSeconds) * time.Second
		state.Next = c.Current.Started.Add(time.Duration(spec.InitialDelaySeconds)*time.Second + reportDelay)
		if kind != readinessProbe && spec.InitialDelaySeconds == 0 {
			state.Next = state.Next.Add(state.Period) // a real prober's first tick comes before the container does
		}
	}
	// An image that is declared to be slow has not failed to start until its time is up.
	isDue := !s.now.Before(c.Current.Started.Add(c.Current.Model.StartupTime + 2*state.Period))
	state.Concluded = state.Concluded || verdict > 0 || verdict < 0 && (isDue || c.Current.Model.StartupTime == 0)
	starting := kind != livenessProbe && !state.Concluded && c.isYoung()
	if state.Parked || kind == startupProbe && verdict != 0 {
		return verdict
	}
	if !state.running && s.reached(state.Next, starting) {
		s.runProbe(c, kind, spec)
	}
	if state.running {
		s.reached(s.now.Add(time.Duration(spec.TimeoutSeconds)*time.Second+tick), starting)
	}
	return verdict
}

func (s *sync) runProbe(c container, kind probeKind, spec *corev1.Probe) {
	state, target, run := &c.Probes[kind], c.Current, s.run
	state.running = true
	changes, glances, logged := run.changes, run.glances(), target.Log.End()
	s.act(c, actionOfProbe(spec), time.Duration(spec.TimeoutSeconds)*time.Second, func(err error) {
		now := s.env.Clock.Now()
		state.running = false
		state.skipTo(now)
		if unknown, ok := errors.AsType[unknownResult](err); ok {
			s.record(c, corev1.EventTypeWarning, "Unhealthy", fmt.Sprintf("%v probe errored and resulted in unknown state: %v", kind, unknown))
			state.Concluded = true
			return
		}
		if err != nil {
			s.record(c, corev1.EventTypeWarning, "Unhealthy", fmt.Sprintf("%v probe failed: %v", kind, err))
			state.Streak = max(min(state.Streak, 0)-1, -spec.FailureThreshold)
			return
		}
		state.Streak = min(max(state.Streak, 0)+1, spec.SuccessThreshold)
		if kind != startupProbe && state.Streak == spec.SuccessThreshold && changes == run.changes && glances == run.glances() {
			state.Parked = true
			target.Log.Repeat(logged, state.Period)
		}
	})
}

// skipTo makes the next run the first of the probe's ticks after now.
func (p *probe) skipTo(now time.Time) {
	if !p.Next.After(now) {
		p.Next = p.Next.Add((now.Sub(p.Next)/p.Period + 1) * p.Period)
	}
}

func (r *podRun) glances() (sum uint64) {
	for _, slot := range r.Slots {
		if slot.Current.IsRunning() {
			sum += slot.Current.Machine.Glances
		}
	}
	return sum
}

// unpark makes the pod's parked probes run again, and reports whether there were any.
func (r *podRun) unpark(now time.Time) (found bool) {
	for _, slot := range r.Slots {
		for i := range slot.Probes {
			if state := &slot.Probes[i]; state.Parked {
				state.Parked, found = false, true
				state.skipTo(now)
				slot.Current.Log.Hush()
			}
		}
	}
	return found
}
