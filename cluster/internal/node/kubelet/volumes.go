package kubelet

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/control/storage"
	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/internal/podstate"
)

// mountedVolume says where the content of one of a pod's volumes is. One of the four places is set.
type mountedVolume struct {
	Name       string
	EmptyDir   *files.Volume `json:"Scratch,omitempty"`
	HostPath   string        `json:",omitempty"`
	Disk       types.UID     `json:",omitempty"`
	Projection *projection   `json:",omitempty"`
	ReadOnly   bool          `json:",omitempty"`

	mount files.Mount
}

// mountVolumes reports whether all of the pod's volumes that a container mounts are set up.
func (s *podSync) mountVolumes() bool {
	mounted := true
	for i := range s.pod.Spec.Volumes {
		spec := &s.pod.Spec.Volumes[i]
		if s.state.volume(spec.Name) != nil || !s.isUsed(spec.Name) {
			continue
		}
		volume, err := s.mountVolume(spec)
		if err != nil {
			mounted = false
			if !errors.Is(err, errNotAttached) { // the attach/detach controller reports that
				s.events.Warning(s.pod, "FailedMount", err.Error())
			}
			continue
		}
		volume.Name = spec.Name
		s.state.Volumes = append(s.state.Volumes, volume)
	}
	return mounted
}

func (s *podSync) isUsed(volume string) bool {
	names := func(mount corev1.VolumeMount) bool { return mount.Name == volume }
	for container := range podstate.Containers(&s.pod.Spec) {
		if slices.ContainsFunc(container.VolumeMounts, names) {
			return true
		}
	}
	return slices.ContainsFunc(s.pod.Spec.EphemeralContainers, func(c corev1.EphemeralContainer) bool {
		return slices.ContainsFunc(c.VolumeMounts, names)
	})
}

// openVolumes readies those that have been mounted since it was last called.
func (s *podSync) openVolumes() {
	for _, mounted := range s.state.Volumes {
		if mounted.mount.Volume == nil {
			mounted.mount = s.open(mounted)
		}
	}
}

func (s *podSync) mountVolume(spec *corev1.Volume) (volume *mountedVolume, err error) {
	if claim := podstate.ClaimOf(s.pod, spec); claim != "" {
		return s.mountClaim(spec, claim)
	}
	projections, mode := projectionsOf(spec)
	switch {
	case mode != nil:
		volume = &mountedVolume{Projection: &projection{Written: s.now}, ReadOnly: true}
		volume.Projection.Files, err = s.filesOf(spec, projections, *mode)
	case spec.EmptyDir != nil && !isKnownMedium(spec.EmptyDir.Medium):
		err = fmt.Errorf("unknown storage medium %q", spec.EmptyDir.Medium)
	case spec.EmptyDir != nil:
		volume = &mountedVolume{EmptyDir: files.NewVolume(s.emptyDirRoot(s.now))}
		if spec.EmptyDir.Medium == corev1.StorageMediumMemory {
			volume.EmptyDir.Root().Mode |= fs.ModeSticky
			volume.EmptyDir.Limit = cmp.Or(spec.EmptyDir.SizeLimit, &resource.Quantity{}).Value()
		}
	case spec.HostPath != nil:
		volume, err = s.mountHostPath(spec.HostPath)
	case spec.GitRepo != nil: //nolint:staticcheck // it is still accepted
		err = errors.New("git-repo volume plugin has been disabled; if necessary, " +
			"it may be re-enabled by enabling the feature-gate `GitRepoVolumeDriver`")
	case spec.CSI != nil:
		err = missingDriver(spec.CSI.Driver)
	default:
		err = errUnsimulatedVolume
	}
	return volume, setUpFailure(spec.Name, err)
}

func isKnownMedium(medium corev1.StorageMedium) bool {
	return medium == corev1.StorageMediumDefault || medium == corev1.StorageMediumMemory ||
		strings.HasPrefix(string(medium), string(corev1.StorageMediumHugePages))
}

var (
	errUnsimulatedVolume = errors.New("starkube does not simulate this type of volume")
	errNotAttached       = errors.New("the volume is not attached to the node")
)

func missingDriver(name string) error {
	return fmt.Errorf("kubernetes.io/csi: mounter.SetUpAt failed to get CSI client: "+
		"driver name %s not found in the list of registered CSI drivers", name)
}

func setUpFailure(volume string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("MountVolume.SetUp failed for volume %q : %w", volume, err)
}

func fsGroupOf(pod *corev1.Pod) *int64 {
	if pod.Spec.SecurityContext == nil {
		return nil
	}
	return pod.Spec.SecurityContext.FSGroup
}

func (s *podSync) emptyDirRoot(made time.Time) func() *files.Node {
	group := fsGroupOf(s.pod)
	return func() *files.Node {
		folder := files.Dir(0o777)
		folder.ModTime = made
		applyFSGroup(folder, group, 0o660)
		return folder
	}
}

// applyFSGroup makes a tree the fsGroup's, if the pod has one.
func applyFSGroup(node *files.Node, group *int64, access fs.FileMode) {
	if group == nil {
		return
	}
	node.GID = *group
	node.Mode |= access
	if node.Mode.IsDir() {
		node.Mode |= fs.ModeSetgid | 0o110
	}
	for _, child := range node.Children {
		applyFSGroup(child, group, access)
	}
}

// mountClaim mounts the volume that a claim is bound to.
func (s *podSync) mountClaim(spec *corev1.Volume, name string) (mounted *mountedVolume, err error) {
	claim, ok := s.storage.Claims.Named(s.pod.Namespace, name)
	var volume *corev1.PersistentVolume
	if ok && claim.Status.Phase == corev1.ClaimBound {
		volume, _ = s.storage.Volumes.Named("", claim.Spec.VolumeName)
	}
	switch {
	case volume == nil:
		return nil, fmt.Errorf("Unable to attach or mount volumes: unmounted volumes=[%s], unattached volumes=[], "+
			"failed to process volumes=[%s]: error processing PVC %s/%s: PVC is not bound", spec.Name, spec.Name,
			s.pod.Namespace, name)
	case !s.storage.CanMount(volume, s.pod.Spec.NodeName):
		return nil, errNotAttached
	case volume.Spec.HostPath != nil:
		if folder := storage.ProvisionedFolder(volume); folder != "" && s.machine.Disk.Root().Find(folder) == nil {
			s.machine.Disk.Root().Put(folder, &files.Node{Mode: fs.ModeDir | 0o777, ModTime: s.now})
		}
		mounted, err = s.mountHostPath(volume.Spec.HostPath)
	case volume.Spec.Local != nil:
		disk := s.machine.Disk.Root()
		at := volume.Spec.Local.Path
		folder, resolvedPath, err := disk.Follow(at)
		if err != nil {
			return nil, fmt.Errorf("MountVolume.NewMounter initialization failed for volume %q : path %q does not exist",
				volume.Name, at)
		}
		applyFSGroup(folder, fsGroupOf(s.pod), 0o660)
		mounted = &mountedVolume{HostPath: resolvedPath}
	default: // remote storage of any type is a disk that every node can reach
		if s.Disks[volume.UID] == nil {
			s.Disks[volume.UID] = files.NewVolume(s.emptyDirRoot(s.now))
		}
		applyFSGroup(s.Disks[volume.UID].Root(), fsGroupOf(s.pod), 0o660)
		mounted = &mountedVolume{Disk: volume.UID}
	}
	if err != nil {
		return nil, setUpFailure(volume.Name, err)
	}
	mounted.ReadOnly = spec.PersistentVolumeClaim != nil && spec.PersistentVolumeClaim.ReadOnly
	return mounted, s.storage.ExpandOnNode(claim, s.pod)
}

// open returns the file system that holds a mounted volume's content.
func (s *podSync) open(v *mountedVolume) files.Mount {
	mount := files.Mount{Volume: v.EmptyDir, ReadOnly: v.ReadOnly}
	switch {
	case v.Projection != nil:
		mount.Volume = files.NewVolume(s.state.projectedTree(v))
	case v.HostPath != "":
		mount.Volume = s.machine.Disk
		mount.SubPath = v.HostPath
	case v.Disk != "":
		mount.Volume = s.Disks[v.Disk]
		if mount.Volume == nil {
			mount.Volume = files.NewVolume(s.emptyDirRoot(s.now)) // the volume was removed under the pod
		}
	}
	return mount
}
