package job

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/control"
)

const (
	firstBackoff   = 10 * time.Second
	longestBackoff = 10 * time.Minute
	// wholeJob is the index under which failures are kept if the job has no back-off limit per index.
	wholeJob = -1
)

// failures are a job's failures since its last success, by index. The pods that they were read from may be gone.
type failures map[int]streak

type streak struct {
	Counted, Ignored int
	Last             time.Time
}

// retryAt is when the next pod may be created.
func (s streak) retryAt() time.Time {
	if s.Counted+s.Ignored == 0 {
		return time.Time{}
	}
	return s.Last.Add(control.Backoff(firstBackoff, longestBackoff, s.Counted+s.Ignored-1))
}

func (p *pass) streakKey(index int) int {
	if p.job.Spec.BackoffLimitPerIndex == nil {
		return wholeJob
	}
	return index
}

func (p *pass) streak(index int) streak { return p.failures[p.job.UID][p.streakKey(index)] }

func (p *pass) noteFailure(pod *corev1.Pod, ignored bool) streak {
	index, _ := p.indexOf(pod)
	s := p.streak(index)
	if ignored {
		s.Ignored++
	} else {
		s.Counted++
	}
	s.Last = endOf(pod, p.clock.Now())
	if p.failures[p.job.UID] == nil {
		p.failures[p.job.UID] = failures{}
	}
	p.failures[p.job.UID][p.streakKey(index)] = s
	return s
}

func (p *pass) forgiveFailures(pod *corev1.Pod) {
	index, _ := p.indexOf(pod)
	delete(p.failures[p.job.UID], p.streakKey(index))
}

// endOf is when the last of a pod's containers ended, or now if one has not.
func endOf(pod *corev1.Pod, now time.Time) time.Time {
	var ends []time.Time
	for _, container := range pod.Status.ContainerStatuses {
		end := ptr.Deref(container.State.Terminated, corev1.ContainerStateTerminated{}).FinishedAt
		if end.IsZero() {
			return now
		}
		ends = append(ends, end.Time)
	}
	if len(ends) == 0 {
		return now
	}
	return slices.MaxFunc(ends, time.Time.Compare)
}
