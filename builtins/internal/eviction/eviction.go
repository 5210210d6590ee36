// Package eviction removes a node's pods, for the builtin drain and for kubectl drain.
//
// kubectl's library chooses the pods. It would also remove them, but on a goroutine each and in real time. Here they
// are evicted in order, those that a disruption budget protects are tried again at intervals, and the drain ends when
// all are gone.
package eviction

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/drain"

	"github.com/starkube/starkube/builtins/internal/kube"
)

// RetryInterval is kubectl's pause after a disruption budget has refused an eviction.
const RetryInterval = 5 * time.Second

// Drain removes some pods. Its callbacks let the caller say what happens, in its own words.
type Drain struct {
	Helper *drain.Helper
	Wait   kube.Wait
	// RetryAfter is the time between two attempts on a pod.
	RetryAfter time.Duration
	// Patience, if set, ends the drain after that long without progress.
	Patience time.Duration

	// Evicting, if set, is called before each attempt.
	Evicting func(*corev1.Pod)
	// Refused is called when a disruption budget forbids an eviction for now.
	Refused func(*corev1.Pod, error)
	// Failed is called for a pod that cannot be evicted. If it returns an error, the drain ends with that.
	Failed func(error) error
	// IsGone reports whether an evicted pod need not be waited for any longer.
	IsGone func(*corev1.Pod) (bool, error)
}

// Remaining is the pods that a drain has not removed.
type Remaining struct {
	NotEvicted, Terminating []*corev1.Pod
}

func (r Remaining) count() int { return len(r.NotEvicted) + len(r.Terminating) }

// Run returns the pods that were still there when the wait ended.
func (d Drain) Run(pods []corev1.Pod) (Remaining, error) {
	var left Remaining
	for i := range pods {
		left.NotEvicted = append(left.NotEvicted, &pods[i])
	}
	now := d.Wait.Now
	nextAttempt, lastProgress := now(), now()
	wait := d.Wait
	wait.Pause = func(limit time.Duration) error {
		if len(left.NotEvicted) > 0 {
			limit = min(limit, nextAttempt.Sub(now()))
		}
		return d.Wait.Pause(limit)
	}
	_, err := wait.Until(func() (bool, error) {
		before := left.count()
		if !now().Before(nextAttempt) {
			if err := d.evictAll(&left); err != nil {
				return false, err
			}
			nextAttempt = now().Add(d.RetryAfter)
		}
		if err := d.forgetGone(&left); err != nil {
			return false, err
		}
		if left.count() < before {
			lastProgress = now()
		}
		stalled := d.Patience > 0 && now().Sub(lastProgress) >= d.Patience
		return left.count() == 0 || stalled, nil
	})
	return left, err
}

func (d Drain) evictAll(left *Remaining) error {
	var refused []*corev1.Pod
	for _, pod := range left.NotEvicted {
		switch err := d.evict(pod); {
		case err == nil || apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
			if d.Helper.DryRunStrategy == cmdutil.DryRunNone {
				left.Terminating = append(left.Terminating, pod)
			}
		case apierrors.IsTooManyRequests(err):
			d.Refused(pod, err)
			refused = append(refused, pod)
		default:
			if err := d.Failed(Error(pod, err)); err != nil {
				return err
			}
		}
	}
	left.NotEvicted = refused
	return nil
}

func (d Drain) evict(pod *corev1.Pod) error {
	if d.Evicting != nil {
		d.Evicting(pod)
	}
	switch {
	case d.Helper.DryRunStrategy == cmdutil.DryRunClient:
		return nil
	case d.Helper.DisableEviction:
		return d.Helper.DeletePod(*pod)
	}
	return d.Helper.EvictPod(*pod, policyv1.SchemeGroupVersion)
}

func (d Drain) forgetGone(left *Remaining) (failure error) {
	left.Terminating = slices.DeleteFunc(left.Terminating, func(pod *corev1.Pod) bool {
		gone, err := d.IsGone(pod)
		failure = cmp.Or(failure, err)
		return gone
	})
	return failure
}

// Error is how kubectl says that a pod was not evicted.
func Error(pod *corev1.Pod, cause error) error {
	return fmt.Errorf("error when evicting pods/%q -n %q: %w", pod.Name, pod.Namespace, cause)
}
