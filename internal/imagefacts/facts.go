// Package imagefacts reads what is in a container image, from its archive or its Dockerfile, without running anything.
package imagefacts

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Facts is what is known of an image. Saved states and lock files hold it as JSON.
type Facts struct {
	// IsBuilt says that the shell's docker has built the image, so that it is in no registry.
	IsBuilt bool `json:"-"`
	// Missing says that the registry has no such image.
	Missing bool `json:",omitempty"`
	// From names the image under a Dockerfile's own instructions. It is empty if Files is all that there is.
	From string `json:",omitempty"`

	User       string `json:",omitempty"`
	WorkingDir string `json:",omitempty"`
	// Entrypoint and Command are nil where From decides.
	Entrypoint []string `json:",omitzero"`
	Command    []string `json:",omitzero"`
	Env        []string `json:",omitempty"`
	Ports      []int32  `json:",omitempty"`

	// Files is keyed by absolute paths.
	Files map[string]File `json:",omitempty"`
	// Unknown lists the paths at or below which there is more than Files says. A RUN instruction adds "/".
	Unknown []string `json:",omitempty"`
}

// File is a file, a folder or a link.
type File struct {
	Mode     fs.FileMode
	UID, GID int64 `json:",omitempty"`
	// Text is a link's target, or the content of a small text file.
	Text string `json:",omitempty"`
}

// SetConfig takes the facts from an image's configuration, as registries and archives hold it.
func (f *Facts) SetConfig(text []byte) error {
	var file struct {
		Config struct {
			User, WorkingDir     string
			Entrypoint, Cmd, Env []string
			ExposedPorts         map[string]any
		}
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return fmt.Errorf("the image's configuration is damaged: %w", err)
	}
	config := file.Config
	f.User, f.WorkingDir = config.User, config.WorkingDir
	f.Entrypoint, f.Command, f.Env = config.Entrypoint, config.Cmd, config.Env
	for _, port := range slices.Sorted(maps.Keys(config.ExposedPorts)) {
		f.expose(port)
	}
	return nil
}

// expose adds a port such as 80 or 80/tcp. Only TCP is simulated.
func (f *Facts) expose(port string) {
	if number, err := strconv.ParseUint(strings.TrimSuffix(strings.ToLower(port), "/tcp"), 10, 16); err == nil && number > 0 {
		f.Ports = append(f.Ports, int32(number))
	}
}

// lockFormat is the version of a lock file. Every earlier one must go on being read.
const lockFormat = 1

type lockFile struct {
	StarkubeImages int
	Images         map[string]*Facts
}

// ParseLock returns the images in a lock file, by name.
func ParseLock(text []byte) (map[string]*Facts, error) {
	var lock lockFile
	switch err := json.Unmarshal(text, &lock); {
	case err != nil:
		return nil, fmt.Errorf("this is not a lock file of images: %w", err)
	case lock.StarkubeImages != lockFormat:
		return nil, fmt.Errorf("the lock file has format %d, and this version of starkube reads %d", lock.StarkubeImages, lockFormat)
	}
	maps.DeleteFunc(lock.Images, func(_ string, facts *Facts) bool { return facts == nil })
	return lock.Images, nil
}

// FormatLock gives each image a line of its own, so that a change of one shows as that in a diff.
func FormatLock(images map[string]*Facts) []byte {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(images)) {
		key, _ := json.Marshal(name) // plain data does not fail
		facts, _ := json.Marshal(images[name])
		lines = append(lines, fmt.Sprintf("%s: %s", key, facts))
	}
	return fmt.Appendf(nil, "{\"StarkubeImages\": %d, \"Images\": {\n%s\n}}\n", lockFormat, strings.Join(lines, ",\n"))
}
