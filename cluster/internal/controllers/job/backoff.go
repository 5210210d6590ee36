package job

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/control"
)

const (
	initialBackoff = 10 * time.Second
	maxBackoff     = 10 * time.Minute
	// wholeJob is the index under which failures are kept if the job has no back-off limit per index.
	wholeJob = -1
)

// backoffs are a job's failures since its last success, by index. The pods that they were read from may be gone.
type backoffs map[int]backoffRecord

// backoffRecord counts failures in a row. Those that the podFailurePolicy ignores still delay the next pod. It is saved
// as JSON.
type backoffRecord struct {
	Counted, Ignored int
	Last             time.Time
}

// retryAt is when the next pod may be created.
func (b backoffRecord) retryAt() time.Time {
	if b.Counted+b.Ignored == 0 {
		return time.Time{}
	}
	return b.Last.Add(control.Backoff(initialBackoff, maxBackoff, b.Counted+b.Ignored-1))
}

func (s *jobSync) backoffKey(index int) int {
	if s.job.Spec.BackoffLimitPerIndex == nil {
		return wholeJob
	}
	return index
}

func (s *jobSync) backoffOf(index int) backoffRecord {
	return s.backoffs[s.job.UID][s.backoffKey(index)]
}

func (s *jobSync) recordFailure(pod *corev1.Pod, ignored bool) backoffRecord {
	index, _ := s.indexOf(pod)
	b := s.backoffOf(index)
	if ignored {
		b.Ignored++
	} else {
		b.Counted++
	}
	b.Last = finishTime(pod, s.clock.Now())
	if s.backoffs[s.job.UID] == nil {
		s.backoffs[s.job.UID] = backoffs{}
	}
	s.backoffs[s.job.UID][s.backoffKey(index)] = b
	return b
}

func (s *jobSync) resetBackoff(pod *corev1.Pod) {
	index, _ := s.indexOf(pod)
	delete(s.backoffs[s.job.UID], s.backoffKey(index))
}

// finishTime is when the last of a pod's containers ended, or now if one has not.
func finishTime(pod *corev1.Pod, now time.Time) time.Time {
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
