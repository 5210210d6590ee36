package cluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/starkube/starkube/cluster/internal/core"
	"github.com/starkube/starkube/cluster/internal/restapi"
)

// stateFormat is the version of what Save writes. Every earlier one must go on loading.
const stateFormat = 1

type savedState struct {
	StarkubeState int
	// Checksum catches damage that leaves valid JSON, which would otherwise load as another cluster.
	Checksum *uint32
	Cluster  json.RawMessage
}

// isIntact checks the checksum, if there is one. Reformatting the JSON does not count as damage.
func (s *savedState) isIntact() bool {
	if s.Checksum == nil || *s.Checksum == crc32.ChecksumIEEE(s.Cluster) {
		return true
	}
	var compact bytes.Buffer
	return json.Compact(&compact, s.Cluster) == nil && *s.Checksum == crc32.ChecksumIEEE(compact.Bytes())
}

// Save writes the whole cluster as JSON: objects, clock, timers, files and logs.
func (c *Cluster) Save(w io.Writer) error {
	state, err := core.Get(c.core(), (*core.Parts).Save)
	if err != nil {
		return err
	}
	data, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return json.NewEncoder(w).Encode(savedState{
		StarkubeState: stateFormat,
		Checksum:      new(crc32.ChecksumIEEE(data)),
		Cluster:       data,
	})
}

// Load returns a cluster that goes on as the saved one would have, with two exceptions: a container's command starts
// again unless it was only sleeping or serving, and the functions of an [Image] have to be defined again.
func Load(r io.Reader) (c *Cluster, err error) {
	var saved savedState
	switch err := json.NewDecoder(r).Decode(&saved); {
	case err != nil:
		return nil, fmt.Errorf("the saved state is damaged: %w", err)
	case saved.StarkubeState < 1:
		return nil, errors.New("this is not a state that starkube saved")
	case saved.StarkubeState > stateFormat:
		return nil, fmt.Errorf("the saved state has format %d, and this version of starkube reads up to %d",
			saved.StarkubeState, stateFormat)
	case !saved.isIntact():
		return nil, errors.New(`the saved state is damaged: it has changed since it was saved; to load it anyway, remove its "Checksum"`)
	}
	defer func() {
		// Valid JSON can still lack a part that the rest relies on.
		if missing := recover(); missing != nil {
			c, err = nil, fmt.Errorf("the saved state is damaged: %v", missing)
		}
	}()
	var state core.State
	var inner *core.Cluster
	err = json.Unmarshal(saved.Cluster, &state)
	if err == nil {
		inner, err = core.Load(&state, restapi.ServeContainer)
	}
	if err != nil {
		return nil, fmt.Errorf("the saved state is damaged: %w", err)
	}
	return &Cluster{inner.Handle()}, nil
}
