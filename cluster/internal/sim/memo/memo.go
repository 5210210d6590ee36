// Package memo remembers the results of pure functions. Replicas share their parts, so what is worked out from a part
// for one of them holds for all.
package memo

// capacity is more than the workloads that start at once, and bounds what forgotten parts are kept alive.
const capacity = 8192

// Cache maps arguments to results. The zero value is empty. Results are shared, and must not be changed.
type Cache[K comparable, V any] struct {
	results map[K]V
	// The latest result is kept apart, since replicas ask one after another.
	lastKey    K
	lastResult V
}

// Get returns the result for a key, from compute if it is not known.
func (c *Cache[K, V]) Get(key K, compute func() V) V {
	result, known := c.Peek(key)
	if !known {
		result = compute()
		c.Put(key, result)
	}
	return result
}

// Peek returns the result for a key, if it is known.
func (c *Cache[K, V]) Peek(key K) (result V, known bool) {
	if c.results != nil && key == c.lastKey {
		return c.lastResult, true
	}
	if result, known = c.results[key]; known {
		c.lastKey, c.lastResult = key, result
	}
	return result, known
}

// Put remembers a result.
func (c *Cache[K, V]) Put(key K, result V) {
	if c.results == nil || len(c.results) == capacity {
		c.results = map[K]V{}
	}
	c.results[key] = result
	c.lastKey, c.lastResult = key, result
}

// Forget empties the cache, for when something that the results depend on has changed.
func (c *Cache[K, V]) Forget() { c.results = nil }
