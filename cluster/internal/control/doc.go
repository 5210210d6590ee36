// Package control is what every controller is built from: work queues with timers, and typed views of the store.
//
// A controller has two parts. Its observers, which stand where a real controller has the event handlers of its
// informers, see each write and add the keys of the objects that it concerns to a [Queue]. Its [Reconciler] is then
// called with each key. It reads what is wanted and what exists, writes whatever brings the two closer, and returns a
// [Result] that says when to look again. It is never told what changed, so it acts on state alone.
//
// A real controller reads a cache that lags behind the API server, and runs beside the others with several workers.
// Here a [View] reads the store itself, and one [Loop] calls all reconcilers, one at a time, in the order that their
// keys were queued. That makes a run repeatable, and leaves no need for periodic resyncs or leader election. Others run
// in the middle of a reconciler's pass only while one of its writes waits for a webhook (suspend.go).
package control
