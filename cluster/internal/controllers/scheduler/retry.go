package scheduler

import (
	"container/heap"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

// turn is the pod that is next among those with one signature.
type turn struct {
	pod   *corev1.Pod
	alike *alikePods
}

// turns is a heap with the most important pod on top.
type turns []turn

func (t turns) Len() int           { return len(t) }
func (t turns) Less(i, j int) bool { return comparePriority(t[i].pod, t[j].pod) < 0 }
func (t turns) Swap(i, j int)      { t[i], t[j] = t[j], t[i] }
func (t *turns) Push(next any)     { *t = append(*t, next.(turn)) }

func (t *turns) Pop() any {
	last := (*t)[len(*t)-1]
	*t = (*t)[:len(*t)-1]
	return last
}

// retryPass is one look at the unschedulable pods.
type retryPass struct {
	*Scheduler
	next turns
	// passedOver are those known to fit nowhere. They come back when a pod is placed.
	passedOver []turn
}

// retry tries the pods of a group again, the most important first. It passes over those that are known to fit nowhere
// and already say why, so a long queue of like pods costs no more than a short one. Many pods whose reason has changed, as it
// does with each new node, get the new one after the real scheduler's shortest back-off.
func (s *Scheduler) retry(group string) {
	const backoff = time.Second
	mayPutOff := group != outdated
	if !mayPutOff {
		group = allUnschedulable
	}
	r := retryPass{Scheduler: s, next: make(turns, 0, len(s.groups[group]))}
	for _, alike := range s.groups[group] {
		first, _ := alike.pods.First()
		r.next = append(r.next, turn{pod: first, alike: alike})
	}
	r.passOverThoseWithoutRoom()
	for len(r.next) > 0 {
		if s.stillLacksRoom(r.next[0].alike) { // the room has been taken, most likely for the others too
			r.passOverThoseWithoutRoom()
			continue
		}
		pod := heap.Pop(&r.next).(turn).pod
		key := store.KeyOf(pod)
		alike := s.byKey[key]
		if alike == nil { // it has gone while a webhook was answering
			s.retries.Add(store.Key{Name: group})
			continue
		}
		s.env.Loop.Passes++
		if result, err := s.reconcile(key); err != nil || result != (control.Result{}) {
			s.queue.Add(key) // for a timer of its own
		}
		switch message, fails := s.failures[alike.signature]; {
		case s.failures == nil:
			r.goOn(alike, pod)
			r.bringBack(pod)
		case fails && alike.messages[message] == alike.pods.Len():
			r.passOver(alike, pod)
		case fails && alike.pods.Len() > fewPods && mayPutOff:
			s.queue.AddBy(store.Key{Name: outdated}, s.env.Clock.Now().Add(backoff))
			r.passOver(alike, pod)
		default:
			r.goOn(alike, pod)
		}
	}
}

func (r *retryPass) goOn(alike *alikePods, after *corev1.Pod) {
	if following, ok := alike.pods.After(after); ok {
		heap.Push(&r.next, turn{pod: following, alike: alike})
	}
}

func (r *retryPass) passOver(alike *alikePods, after *corev1.Pod) {
	if _, hasMore := alike.pods.After(after); hasMore {
		r.passedOver = append(r.passedOver, turn{pod: after, alike: alike})
	}
}

func (r *retryPass) passOverThoseWithoutRoom() {
	r.next = slices.DeleteFunc(r.next, func(t turn) bool {
		lacksRoom := r.stillLacksRoom(t.alike)
		if lacksRoom {
			r.passedOver = append(r.passedOver, t)
		}
		return lacksRoom
	})
	heap.Init(&r.next)
}

// bringBack follows the placing of a pod.
func (r *retryPass) bringBack(placed *corev1.Pod) {
	r.passedOver = slices.DeleteFunc(r.passedOver, func(t turn) bool {
		switch {
		case r.stillLacksRoom(t.alike):
			return false
		case comparePriority(t.pod, placed) > 0: // it keeps its turn even if it has lost its nomination, and so its signature
			heap.Push(&r.next, t)
		default:
			r.goOn(t.alike, placed)
		}
		return true
	})
}
