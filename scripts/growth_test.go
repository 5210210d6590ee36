//go:build unix

package scripts_test

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// shape is a function of testdata/growth.star, and the size that it names.
type shape struct {
	name, source string
	size         int
}

func readShapes(tb testing.TB) (shapes []shape) {
	source, err := os.ReadFile("testdata/growth.star")
	if err != nil {
		tb.Fatal(err)
	}
	for _, match := range regexp.MustCompile(`(?m)^def (\w+)\(n = (\d+)\)`).FindAllStringSubmatch(string(source), -1) {
		size, _ := strconv.Atoi(match[2])
		shapes = append(shapes, shape{name: match[1], source: string(source), size: size})
	}
	return shapes
}

func (s shape) run(tb testing.TB, size int) {
	play(tb, "growth", fmt.Sprintf("%s\n%s(%d)\n", s.source, s.name, size), 1, io.Discard)
}

// TestShapesOfWork checks the shapes' assertions, at a small size.
func TestShapesOfWork(t *testing.T) {
	for _, s := range readShapes(t) {
		t.Run(s.name, func(t *testing.T) { s.run(t, s.size/4) })
	}
}

// BenchmarkGrowth reports how many times more CPU each shape takes at ten times its size.
func BenchmarkGrowth(b *testing.B) {
	for _, s := range readShapes(b) {
		b.Run(s.name, func(b *testing.B) {
			cost := func(size int) float64 {
				runtime.GC()
				before := cpuTime(b)
				s.run(b, size)
				return (cpuTime(b) - before).Seconds()
			}
			var small, large float64
			for b.Loop() {
				large += cost(10 * s.size) // first, so that what a process does only once does not flatter the ratio
				small += cost(s.size)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(large/float64(b.N), "cpu-s/large")
			b.ReportMetric(large/small, "large/small")
		})
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
