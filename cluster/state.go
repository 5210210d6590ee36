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

	"github.com/klauspost/compress/gzip" // twice as fast as the standard one

	"github.com/starkube/starkube/cluster/internal/core"
	"github.com/starkube/starkube/cluster/internal/core/pack"
	"github.com/starkube/starkube/cluster/internal/restapi"
)

// stateFormat is the version of what Save writes. Every earlier one must go on loading.
const stateFormat = 3

// savedState is JSON in every format, so that any version of starkube can tell which it has before it.
type savedState struct {
	StarkubeState int
	// Packed is the state as package pack writes it, in gzip, whose checksum catches damage. Since format 3, its objects
	// are apart in Objects, so that two cores can write at once.
	Packed, Objects []byte
	// Cluster is format 1. Its Checksum catches damage that leaves valid JSON, which would load as another cluster.
	Cluster  json.RawMessage
	Checksum *uint32
}

// Save writes the whole cluster as one JSON value: objects, clock, timers, files and logs. They are packed, for [Load] to read.
func (c *Cluster) Save(w io.Writer) error {
	saved, err := core.Get(c.core(), packState)
	if err != nil {
		return err
	}
	// This is a savedState as encoding/json would write it, without its several copies. Flush repeats the first error.
	out := bufio.NewWriterSize(w, 64<<10)
	field := func(name string, data []byte) {
		fmt.Fprintf(out, `,%q:"`, name)
		text := base64.NewEncoder(base64.StdEncoding, out)
		_, _ = text.Write(data)
		_ = text.Close()
		_ = out.WriteByte('"')
	}
	fmt.Fprintf(out, `{"StarkubeState":%d`, stateFormat)
	field("Packed", saved.Packed)
	field("Objects", saved.Objects)
	_, _ = out.WriteString("}\n")
	return out.Flush()
}

func packState(p *core.Parts) (savedState, error) {
	const usualPod = 700 // bytes, in each of the two
	rest := newZippingEncoder(usualPod * len(p.Kubelets.PodStates))
	objects := newZippingEncoder(usualPod * len(p.Kubelets.PodStates))
	state, err := core.Save(p, rest.Encode, objects.Encode)
	if err == nil {
		_, err = rest.Finish(state)
	}
	if err == nil {
		_, err = objects.Finish(nil)
	}
	return savedState{Packed: rest.close(), Objects: objects.close()}, err
}

// zippingEncoder compresses what it has packed as it goes.
type zippingEncoder struct {
	*pack.Encoder
	zipper *gzip.Writer
	zipped bytes.Buffer
}

func newZippingEncoder(size int) *zippingEncoder {
	z := &zippingEncoder{Encoder: pack.NewEncoder()}
	z.zipper, _ = gzip.NewWriterLevel(&z.zipped, gzip.BestSpeed) // only a wrong level is an error
	z.Reserve(size)
	z.zipped.Grow(size / 3)
	z.Drain = func(piece []byte) { _, _ = z.zipper.Write(piece) } // a buffer takes everything
	return z
}

func (z *zippingEncoder) close() []byte {
	_ = z.zipper.Close()
	return z.zipped.Bytes()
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
	var state core.State[pack.Value]
	rest, err := unzip(s.Packed, &state)
	objects := rest
	if err == nil && (s.StarkubeState > 2 || s.Objects != nil) {
		objects, err = unzip(s.Objects, new(*struct{}))
	}
	if err != nil {
		return nil, err
	}
	return core.Load(&state, rest.Decode, objects.DecodeShared, restapi.ServeContainer)
}

func unzip(zipped []byte, root any) (*pack.Decoder, error) {
	reader, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	return pack.NewDecoder(data, root)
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
