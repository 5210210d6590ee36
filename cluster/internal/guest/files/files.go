// Package files is the file system of simulated processes: trees in memory, mounted together into a view.
package files

import (
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"
)

// System is a file system as one user sees it. Paths are absolute and separated by slashes.
type System interface {
	// Open takes the flags of os.OpenFile. Here and in Mkdir, the caller has applied its umask to perm.
	Open(path string, flag int, perm fs.FileMode) (io.ReadWriteCloser, error)
	Stat(path string) (Info, error)
	// Lstat is Stat, except that it does not follow a final symbolic link.
	Lstat(path string) (Info, error)
	// ReadDir returns the sorted names in a folder.
	ReadDir(path string) ([]string, error)
	Mkdir(path string, perm fs.FileMode) error
	Symlink(target, path string) error
	// Remove deletes a file or an empty folder.
	Remove(path string) error
	Rename(from, to string) error
	Chmod(path string, mode fs.FileMode) error
	// Chown leaves an ID of -1 as it is.
	Chown(path string, uid, gid int64) error
	// Touch sets the time of the last change to now.
	Touch(path string) error
}

// Info describes a file.
type Info struct {
	Mode     fs.FileMode
	Size     int64
	UID, GID int64
	ModTime  time.Time
	// Target is where a symbolic link points.
	Target string
	// Program names the simulated program that an image's executable stands for.
	Program string
}

// User is whom a process runs as.
type User struct {
	UID, GID int64
	Groups   []int64 `json:",omitempty"`
	// Toggled is how the user's capabilities differ from the usual ones.
	Toggled Capabilities `json:",omitempty"`
	// NoNewPrivileges and Filtered, which is by seccomp, only show in /proc.
	NoNewPrivileges, Filtered bool `json:",omitempty"`
}

// Error is an errno, in the words of the C library.
type Error string

// The errors that a view gives.
const (
	ErrNotExist   Error = "No such file or directory"
	ErrExist      Error = "File exists"
	ErrPermission Error = "Permission denied"
	ErrNotOwner   Error = "Operation not permitted"
	ErrReadOnly   Error = "Read-only file system"
	ErrIsDir      Error = "Is a directory"
	ErrNotDir     Error = "Not a directory"
	ErrNotEmpty   Error = "Directory not empty"
	ErrBusy       Error = "Device or resource busy"
	ErrCrossMount Error = "Invalid cross-device link"
	ErrInvalid    Error = "Invalid argument"
	ErrLoop       Error = "Too many levels of symbolic links"
	ErrNoSpace    Error = "No space left on device"
	ErrBadFile    Error = "Bad file descriptor"
)

func (e Error) Error() string { return string(e) }

// Is lets errors.Is treat the errors of a view and of the host alike.
func (e Error) Is(target error) bool {
	return e == ErrNotExist && target == fs.ErrNotExist || e == ErrExist && target == fs.ErrExist || e == ErrPermission && target == fs.ErrPermission
}

// Reason is the text of err as a C program would print it after the file's name.
func Reason(err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		text := pathErr.Err.Error()
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return err.Error()
}
