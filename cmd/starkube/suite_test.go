package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/starkube/starkube/interp/testrun"
)

// BenchmarkWorkers runs a suite of 100 rollouts with starkube test, and in this process.
func BenchmarkWorkers(b *testing.B) {
	source := `load("@stdlib//manifests.star", "deployment")`
	for i := range 100 {
		source += fmt.Sprintf(`
def test_%d():
    apply(deployment("web", "nginx:1.26", replicas = 3))
    rollout_status("deploy/web")
    set_image("deploy/web", {"web": "nginx:1.27"})
    rollout_status("deploy/web")
`, i)
	}
	file := filepath.Join(b.TempDir(), "suite_test.star")
	writeFile(b, file, source)
	var apart, together time.Duration
	for b.Loop() {
		start := time.Now()
		if out, err := starkube(b, "test", file).Output(); !strings.Contains(string(out), "100 passed") {
			b.Fatalf("%v\n%s", err, out)
		}
		apart += time.Since(start)

		start = time.Now()
		tests, err := testrun.Find(file)
		if err != nil {
			b.Fatal(err)
		}
		for result := range testrun.Run(b.Context(), tests, testrun.Config{FirstSeed: 1}) {
			if result.Err != nil {
				b.Fatal(result.Err)
			}
		}
		together += time.Since(start)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(apart.Seconds()/float64(b.N), "s/suite")
	b.ReportMetric(float64(apart)/float64(together), "workers/in-process")
}
