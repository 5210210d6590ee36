// Package parallel spreads independent work over the processors, without changing the order of its results.
package parallel

import (
	"context"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"
)

// InOrder yields the result of work for each item. It yields no more once ctx has ended, and leaves no work running.
func InOrder[T, R any](ctx context.Context, items []T, work func(context.Context, T) R) iter.Seq[R] {
	return func(yield func(R) bool) {
		results := make([]chan R, len(items))
		for i := range results {
			results[i] = make(chan R, 1)
		}
		var workers sync.WaitGroup
		defer workers.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var taken atomic.Int64
		for range runtime.GOMAXPROCS(0) {
			workers.Go(func() {
				for i := taken.Add(1) - 1; i < int64(len(items)) && ctx.Err() == nil; i = taken.Add(1) - 1 {
					results[i] <- work(ctx, items[i])
				}
			})
		}
		for _, next := range results {
			select {
			case <-ctx.Done():
				return
			case result := <-next:
				if ctx.Err() != nil || !yield(result) {
					return
				}
			}
		}
	}
}
