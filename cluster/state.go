package cluster

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip" // twice as fast as the standard one

	"github.com/starkube/starkube/cluster/internal/core"
	"github.com/starkube/starkube/cluster/internal/core/pack"
	"github.com/starkube/starkube/cluster/internal/restapi"
)

// stateFormat is the version of what Save writes. Every earlier one must go on loading.
const stateFormat = 2

// savedState is JSON in every format, so that any version of starkube can tell which it has before it.
type savedState struct {
	StarkubeState int
	// Packed is format 2: what package pack writes, in gzip, whose checksum catches damage.
	Packed []byte
	// Cluster is format 1. Its Checksum catches damage that leaves valid JSON, which would load as another cluster.
	Cluster  json.RawMessage
	Checksum *uint32
}

// Save writes the whole cluster as one JSON value: objects, clock, timers, files and logs. They are packed, for [Load] to read.
func (c *Cluster) Save(w io.Writer) error {
	packed, err := core.Get(c.core(), packAndZip)
	if err != nil {
		return err
	}
	// This is a savedState as encoding/json would write it, without its several copies. Flush repeats the first error.
	out := bufio.NewWriterSize(w, 64<<10)
	fmt.Fprintf(out, `{"StarkubeState":%d,"Packed":"`, stateFormat)
	text := base64.NewEncoder(base64.StdEncoding, out)
	_, _ = text.Write(packed)
	_ = text.Close()
	_, _ = out.WriteString("\"}\n")
	return out.Flush()
}

// packAndZip compresses what has been packed while it packs the rest.
func packAndZip(p *core.Parts) ([]byte, error) {
	const usualPod = 1200 // bytes, with its containers and events
	var zipped bytes.Buffer
	var zipping sync.WaitGroup
	pieces := make(chan []byte, 64)
	zipping.Go(func() {
		zipper, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed) // only a wrong level is an error
		for piece := range pieces {
			_, _ = zipper.Write(piece) // a buffer takes everything
		}
		_ = zipper.Close()
	})
	encoder := pack.NewEncoder()
	encoder.Reserve(usualPod * len(p.Kubelets.PodStates))
	encoder.Drain = func(piece []byte) { pieces <- piece }
	state, err := core.Save(p, encoder.Encode)
	if err == nil {
		_, err = encoder.Finish(state)
	}
	close(pieces)
	zipping.Wait()
	return zipped.Bytes(), err
}

// Load returns a cluster that goes on as the saved one would have, with two exceptions: a container's command starts
// again unless it was only sleeping or serving, and the functions of an [Image] have to be defined again.
func Load(r io.Reader) (c *Cluster, err error) {
	var saved savedState
	switch err := json.NewDecoder(r).Decode(&saved); {
	case saved.StarkubeState > stateFormat:
		return nil, fmt.Errorf("the saved state has format %d, and this version of starkube reads up to %d",
			saved.StarkubeState, stateFormat)
	case err != nil:
		return nil, fmt.Errorf("the saved state is damaged: %w", err)
	case saved.StarkubeState < 1:
		return nil, errors.New("this is not a state that starkube saved")
	}
	defer func() {
		// A well-formed state can still lack a part that the rest relies on.
		if missing := recover(); missing != nil {
			c, err = nil, fmt.Errorf("the saved state is damaged: %v", missing)
		}
	}()
	load := saved.loadPacked
	if saved.StarkubeState == 1 {
		load = saved.loadJSON
	}
	inner, err := load()
	if err != nil {
		return nil, fmt.Errorf("the saved state is damaged: %w", err)
	}
	return &Cluster{inner.Handle()}, nil
}

func (s *savedState) loadPacked() (*core.Cluster, error) {
	zipped, err := gzip.NewReader(bytes.NewReader(s.Packed))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(zipped)
	if err != nil {
		return nil, err
	}
	var state core.State[pack.Value]
	decoder, err := pack.NewDecoder(data, &state)
	if err != nil {
		return nil, err
	}
	return core.Load(&state, decoder.Decode, decoder.DecodeShared, restapi.ServeContainer)
}

func (s *savedState) loadJSON() (*core.Cluster, error) {
	if !s.isIntact() {
		return nil, errors.New(`it has changed since it was saved; to load it anyway, remove its "Checksum"`)
	}
	var state core.State[json.RawMessage]
	if err := json.Unmarshal(s.Cluster, &state); err != nil {
		return nil, err
	}
	decode := func(data json.RawMessage, target any) error { return json.Unmarshal(data, target) }
	return core.Load(&state, decode, decode, restapi.ServeContainer)
}

// isIntact checks the checksum, if there is one. Reformatting the JSON does not count as damage.
func (s *savedState) isIntact() bool {
	if s.Checksum == nil || *s.Checksum == crc32.ChecksumIEEE(s.Cluster) {
		return true
	}
	var compact bytes.Buffer
	return json.Compact(&compact, s.Cluster) == nil && *s.Checksum == crc32.ChecksumIEEE(compact.Bytes())
}
