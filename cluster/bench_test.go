package cluster_test

import (
	"testing"

	"github.com/starkube/starkube/cluster"
)

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		c, err := cluster.New()
		if err != nil {
			b.Fatal(err)
		}
		c.Close()
	}
}
