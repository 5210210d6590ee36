package usershell

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/files"
)

// hostFiles is the host's file system, as far as read and write allow.
type hostFiles struct {
	read, write resolver
}

// A resolver returns the host's path for a name, or why it may not be used.
type resolver func(name string) (string, error)

func (resolve resolver) with(name string, use func(path string) error) error {
	path, err := resolve(name)
	if err != nil {
		return err
	}
	return use(path)
}

func (h hostFiles) Open(name string, flag int, perm fs.FileMode) (file io.ReadWriteCloser, err error) {
	resolve := h.write
	if flag == os.O_RDONLY {
		resolve = h.read
	}
	err = resolve.with(name, func(path string) (err error) {
		file, err = os.OpenFile(path, flag, perm)
		return err
	})
	return file, err
}

func (h hostFiles) Stat(name string) (files.Info, error)  { return h.stat(name, os.Stat) }
func (h hostFiles) Lstat(name string) (files.Info, error) { return h.stat(name, os.Lstat) }

func (h hostFiles) stat(name string, stat func(string) (fs.FileInfo, error)) (info files.Info, err error) {
	err = h.read.with(name, func(path string) error {
		found, err := stat(path)
		if err == nil {
			info = files.Info{Mode: found.Mode(), Size: found.Size(), ModTime: found.ModTime().UTC()}
			info.Target, _ = os.Readlink(path)
		}
		return err
	})
	return info, err
}

func (h hostFiles) ReadDir(name string) (names []string, err error) {
	err = h.read.with(name, func(path string) error {
		entries, err := os.ReadDir(path)
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return err
	})
	return names, err
}

func (h hostFiles) Mkdir(name string, perm fs.FileMode) error {
	if _, err := h.Stat(name); err == nil {
		return &fs.PathError{Op: "mkdir", Path: name, Err: syscall.EEXIST} // mkdir -p passes folders that it may not write
	}
	return h.write.with(name, func(path string) error { return os.Mkdir(path, perm) })
}

// Symlink is left to the host's own ln, since a link made here could lead out of the permitted folders.
func (h hostFiles) Symlink(_, _ string) error {
	return errors.New("links are made only with --allow-host, or at the prompt after !")
}

func (h hostFiles) Remove(name string) error { return h.write.with(name, os.Remove) }

func (h hostFiles) Rename(from, to string) error {
	return h.write.with(from, func(from string) error {
		return h.write.with(to, func(to string) error { return os.Rename(from, to) })
	})
}

func (h hostFiles) Chmod(name string, mode fs.FileMode) error {
	return h.write.with(name, func(path string) error { return os.Chmod(path, mode) })
}

func (h hostFiles) Chown(string, int64, int64) error { return files.ErrNotOwner }

func (h hostFiles) Touch(name string) error {
	return h.write.with(name, func(path string) error { return os.Chtimes(path, time.Time{}, time.Now()) })
}
