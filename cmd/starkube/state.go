package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/starkube/starkube/cluster"
)

// stateFile keeps a cluster between runs. Without a path it does nothing.
type stateFile struct {
	path string
	// lock is on a file of its own, because saving replaces the state's.
	lock *flock.Flock
}

// open locks the file until save, and returns its cluster, or nil if there is none yet.
func (s *stateFile) open() (*cluster.Cluster, error) {
	if s.path == "" {
		return nil, nil
	}
	if target, err := filepath.EvalSymlinks(s.path); err == nil {
		s.path = target
	}
	s.lock = flock.New(s.path + ".lock")
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%s is in use by another starkube", s.path)
	}
	file, err := os.Open(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	c, err := cluster.Load(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	return c, nil
}

// save replaces the file in one step, so that a crash leaves the earlier state.
func (s *stateFile) save(c *cluster.Cluster) error {
	if s.path == "" {
		return nil
	}
	defer func() { _ = s.lock.Unlock() }()
	draft, err := os.CreateTemp(filepath.Dir(s.path), filepath.Base(s.path)+".*")
	if err == nil {
		defer func() { _ = os.Remove(draft.Name()) }()
		err = errors.Join(c.Save(draft), draft.Sync(), draft.Close())
	}
	if err == nil {
		err = os.Rename(draft.Name(), s.path)
	}
	if err != nil {
		return fmt.Errorf("the cluster was not saved in %s: %w", s.path, err)
	}
	return nil
}
