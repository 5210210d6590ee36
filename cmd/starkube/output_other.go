//go:build !unix

package main

// onBrokenOutput has nothing to do here, where a write to a broken pipe only fails.
func onBrokenOutput(func()) {}
