package kubelet

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/guest/containers"
	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/internal/podstate"
)

// mountsOf resolves the subPathExpr of a container's mounts, and adds its termination log.
func mountsOf(c container, scope *proc.Command) (mounts []containers.Mount, err error) {
	for _, mount := range c.VolumeMounts {
		if missing := missingValues(mount.SubPathExpr, scope); len(missing) > 0 {
			return nil, errors.New("missing value for " + strings.Join(missing, ", "))
		}
		subPath := cmp.Or(mount.SubPath, expand(mount.SubPathExpr, scope))
		if path.IsAbs(subPath) {
			return nil, fmt.Errorf("error SubPath `%s` must not be an absolute path", subPath)
		}
		if slices.Contains(strings.Split(subPath, "/"), "..") {
			return nil, fmt.Errorf("unable to provision SubPath `%s`: must not contain '..'", subPath)
		}
		mounts = append(mounts, containers.Mount{
			Volume:   mount.Name,
			Path:     path.Join("/", mount.MountPath),
			SubPath:  subPath,
			ReadOnly: mount.ReadOnly,
		})
	}
	if c.TerminationMessagePath != "" {
		at := path.Join("/", c.TerminationMessagePath)
		mounts = append(mounts, containers.Mount{Volume: containers.TerminationLog, Path: at})
	}
	return mounts, nil
}

var reference = regexp.MustCompile(`\$\$|\$\(([^)]*)\)`)

// missingValues lists the variables in an expression that are unset or empty.
func missingValues(expression string, scope *proc.Command) (names []string) {
	if expression == "" {
		return nil
	}
	for _, match := range reference.FindAllStringSubmatch(expression, -1) {
		if value, _ := scope.LookupEnv(match[1]); value == "" && match[0] != "$$" {
			names = append(names, match[1])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// prepareMounts makes the subPaths that are missing, as a kubelet does, and then the host paths, as a runtime does.
// With an error comes the reason that the container waits for.
func (s *podSync) prepareMounts(config *containers.Config) (reason string, err error) {
	for _, mount := range config.Mounts {
		switch volume := s.state.volume(mount.Volume); {
		case mount.Volume == containers.TerminationLog:
		case volume == nil: // only an ephemeral container can name one that could not be mounted
			return "CreateContainerConfigError", fmt.Errorf("cannot find volume %q to mount into container %q",
				mount.Volume, config.Name)
		case mount.SubPath != "":
			if _, err := volume.subPath(mount, config.Name); err != nil {
				return "CreateContainerConfigError", err
			}
		}
	}
	for _, mount := range config.Mounts {
		volume := s.state.volume(mount.Volume)
		if volume == nil || volume.HostPath == "" {
			continue
		}
		switch _, _, err := s.machine.Disk.Root().Follow(volume.HostPath); {
		case errors.Is(err, files.ErrNotDir):
			cause := fmt.Errorf("failed to generate spec: failed to stat %q: stat %[1]s: not a directory", volume.HostPath)
			return "CreateContainerError", s.specError(config.Name, cause)
		case err != nil:
			s.machine.Disk.Root().Ensure(volume.HostPath).ModTime = s.now
		}
	}
	return "", nil
}

// subPath returns the file or folder that a mount names. If there is none it makes a folder, even in a ConfigMap's volume.
func (v *mountedVolume) subPath(mount containers.Mount, container string) (*files.Node, error) {
	top := v.mount.Volume.Root().Find(v.mount.SubPath)
	if top == nil {
		return nil, fmt.Errorf("stat %s: no such file or directory", v.HostPath)
	}
	for {
		node, missing, err := top.Follow(mount.SubPath)
		switch {
		case err == nil:
			return node, nil
		case errors.Is(err, files.ErrNotDir):
			return nil, fmt.Errorf("failed to prepare subPath for volumeMount %q of container %q", mount.Volume, container)
		case !errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("failed to create subPath directory for volumeMount %q of container %q",
				mount.Volume, container)
		}
		if v.Projection != nil && !strings.HasPrefix(missing, "/..") {
			v.Projection.Folders = append(v.Projection.Folders, missing)
		}
		made := top.Ensure(missing)
		made.Mode = top.Mode
		if top.Mode&fs.ModeSetgid != 0 {
			made.GID = top.GID
		}
	}
}

// nestedMountPoints lists the folders that a kubelet makes in a volume of its own, for what is mounted inside it.
func nestedMountPoints(pod *corev1.Pod, volume string) (folders []string) {
	for container := range podstate.Containers(&pod.Spec) {
		for _, outer := range container.VolumeMounts {
			if outer.Name != volume {
				continue
			}
			for _, inner := range container.VolumeMounts {
				folder, isInside := strings.CutPrefix(path.Clean(inner.MountPath), path.Clean(outer.MountPath)+"/")
				if isInside {
					folders = append(folders, folder)
				}
			}
		}
	}
	return folders
}
