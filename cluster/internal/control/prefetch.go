package control

import "github.com/starkube/starkube/cluster/internal/api/store"

// prefetchBatch is few enough keys for all that they concern to stay in the processor's cache until their turn.
const prefetchBatch = 16

// prefetch shows a queue the keys at the head of the waiting list, if they are its own. It returns how many it has dealt with.
func (l *Loop) prefetch() int {
	queue := l.waiting[0].queue
	if queue.Prefetch == nil {
		return 1
	}
	count := 1
	for count < min(len(l.waiting), prefetchBatch) && l.waiting[count].queue == queue {
		count++
	}
	if count > 1 {
		keys := make([]store.Key, count)
		for i := range keys {
			keys[i] = l.waiting[i].key
		}
		queue.Prefetch(keys)
	}
	return count
}
