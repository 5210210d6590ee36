package cluster_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/starkube/starkube/cluster"
)

// FuzzLoad overwrites part of a saved state, somewhere after a landmark. Load must refuse it, or else lose nothing.
func FuzzLoad(f *testing.F) {
	c := busyCluster(f, 1)
	advance(f, c, 70*time.Second)
	state := saved(f, c).Bytes()
	intact := saved(f, must(cluster.Load(bytes.NewReader(state))))
	f.Add(`"Packed":`, uint32(500), uint16(1), "9")
	f.Add(`"Packed":`, uint32(9000), uint16(4), "")
	f.Add(`"Packed"`, uint32(1), uint16(1), "x")
	f.Add(`"Packed"`, uint32(100), uint16(60000), "")
	f.Add(`"StarkubeState":`, uint32(16), uint16(1), "1")
	f.Add(`"StarkubeState":`, uint32(16), uint16(1), "2")
	f.Add(`"Objects"`, uint32(1), uint16(1), "x")
	f.Add(`"Objects":`, uint32(500), uint16(1), "9")
	f.Add(`"Packed":`, uint32(9), uint16(0), "\r\n ")
	f.Fuzz(func(t *testing.T, landmark string, offset uint32, cut uint16, insert string) {
		from := (max(bytes.Index(state, []byte(landmark)), 0) + int(offset)) % len(state)
		damaged := slices.Concat(state[:from], []byte(insert), state[min(from+int(cut), len(state)):])
		loaded, err := cluster.Load(bytes.NewReader(damaged))
		if err != nil {
			return
		}
		defer loaded.Close()
		if !bytes.Equal(saved(t, loaded).Bytes(), intact.Bytes()) {
			t.Errorf("a state with %q at byte %d was accepted, and gave another cluster", damaged[from:min(from+40, len(damaged))], from)
		}
	})
}
