package kubelet

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/internal/podstate"
)

// refreshDelay passes before a changed ConfigMap or Secret shows in a volume: about one period of a real kubelet's.
const refreshDelay = time.Minute

// projection is the content of a volume that the kubelet writes.
type projection struct {
	Files   []projectedFile `pack:"shared"`
	Written time.Time
	// Folders were made for subPaths that named no file. They stay, even in the way of a key that comes later.
	Folders []string `json:",omitempty"`
	// RefreshAt is set while the files are out of date.
	RefreshAt time.Time `json:",omitzero"`
	// Metadata is the pod's labels and annotations when they were last looked at. A change to them refreshes at once.
	Metadata string `json:",omitempty"`
}

type projectedFile struct {
	Path  string
	Mode  int32
	Data  []byte                                `json:",omitempty"`
	Token *corev1.ServiceAccountTokenProjection `json:",omitempty"`
}

// projectionsOf gives every volume that the kubelet writes the shape of a projected one. For any other, mode is nil.
func projectionsOf(spec *corev1.Volume) (_ []corev1.VolumeProjection, mode *int32) {
	switch {
	case spec.Projected != nil:
		return spec.Projected.Sources, spec.Projected.DefaultMode
	case spec.ConfigMap != nil:
		from := &corev1.ConfigMapProjection{
			LocalObjectReference: spec.ConfigMap.LocalObjectReference,
			Items:                spec.ConfigMap.Items,
			Optional:             spec.ConfigMap.Optional,
		}
		return []corev1.VolumeProjection{{ConfigMap: from}}, spec.ConfigMap.DefaultMode
	case spec.Secret != nil:
		from := &corev1.SecretProjection{Items: spec.Secret.Items, Optional: spec.Secret.Optional}
		from.Name = spec.Secret.SecretName
		return []corev1.VolumeProjection{{Secret: from}}, spec.Secret.DefaultMode
	case spec.DownwardAPI != nil:
		return []corev1.VolumeProjection{
			{DownwardAPI: &corev1.DownwardAPIProjection{Items: spec.DownwardAPI.Items}},
		}, spec.DownwardAPI.DefaultMode
	}
	return nil, nil
}

func projectedSource(projection corev1.VolumeProjection) (configSource, []corev1.KeyToPath) {
	switch {
	case projection.Secret != nil:
		return configSource{
			secret:   true,
			name:     projection.Secret.Name,
			optional: projection.Secret.Optional,
		}, projection.Secret.Items
	case projection.ConfigMap != nil:
		return configSource{
			secret:   false,
			name:     projection.ConfigMap.Name,
			optional: projection.ConfigMap.Optional,
		}, projection.ConfigMap.Items
	}
	return configSource{}, nil
}

// filesOf returns the files of a projected volume, which replicas share unless they describe their own pod.
func (s *podSync) filesOf(spec *corev1.Volume, projections []corev1.VolumeProjection, mode int32) ([]projectedFile, error) {
	if projected, known := s.projections.Peek(spec); known {
		return projected, nil
	}
	projected, err := s.project(projections, mode)
	if err == nil && !slices.ContainsFunc(projections, dependsOnPod) {
		s.projections.Put(spec, projected)
	}
	return projected, err
}

// dependsOnPod reports whether a projection's files differ between the replicas of a workload.
func dependsOnPod(projection corev1.VolumeProjection) bool {
	return projection.DownwardAPI != nil &&
		slices.ContainsFunc(projection.DownwardAPI.Items, func(item corev1.DownwardAPIVolumeFile) bool {
			return item.FieldRef == nil || item.FieldRef.FieldPath != "metadata.namespace"
		})
}

func (s *podSync) project(projections []corev1.VolumeProjection, mode int32) (projected []projectedFile, err error) {
	var failures []error
	for _, projection := range projections {
		switch from, items := projectedSource(projection); {
		case from.name != "":
			more, err := s.projectKeys(from, items, mode)
			projected = append(projected, more...)
			failures = append(failures, err)
		case projection.ServiceAccountToken != nil:
			projected = append(projected, projectedFile{
				Path:  projection.ServiceAccountToken.Path,
				Mode:  mode,
				Token: projection.ServiceAccountToken,
			})
		case projection.DownwardAPI != nil:
			for _, item := range projection.DownwardAPI.Items {
				file, err := s.projectDownwardAPI(item, mode)
				if err != nil {
					failures = append(failures, err)
				}
				projected = append(projected, file)
			}
		case projection != corev1.VolumeProjection{}:
			return nil, errUnsimulatedVolume
		}
	}
	return projected, utilerrors.NewAggregate(failures)
}

func (s *podSync) projectKeys(from configSource, items []corev1.KeyToPath, mode int32) (projected []projectedFile, err error) {
	var keys []string
	for _, item := range items {
		keys = append(keys, item.Key)
	}
	data, err := s.readSource(from, keys...)
	if err != nil {
		return nil, err
	}
	if len(items) == 0 {
		for _, key := range slices.Sorted(maps.Keys(data)) {
			items = append(items, corev1.KeyToPath{Key: key, Path: key})
		}
	}
	for _, item := range items {
		switch value, ok := data[item.Key]; {
		case ok:
			projected = append(projected, projectedFile{Path: item.Path, Mode: ptr.Deref(item.Mode, mode), Data: []byte(value)})
		case ptr.Deref(from.optional, false):
			continue
		case from.secret:
			return nil, errors.New("references non-existent secret key: " + item.Key)
		default:
			return nil, errors.New("configmap references non-existent config key: " + item.Key)
		}
	}
	return projected, nil
}

// projectedTree lays files out as a kubelet does: in a folder named after the time, behind the link ..data, so that an
// update switches them all at once.
func (ps *podState) projectedTree(volume *mountedVolume) func() *files.Node {
	return func() *files.Node {
		content := volume.Projection
		generation := fmt.Sprintf("..%s.%d", content.Written.Format("2006_01_02_15_04_05"), ps.chance("projection").Below(1<<31))
		root := files.Dir(0o777)
		root.ModTime = content.Written
		isConfigMap := func(v corev1.Volume) bool { return v.Name == volume.Name && v.ConfigMap != nil }
		if !slices.ContainsFunc(ps.latest.Spec.Volumes, isConfigMap) {
			root.Mode |= fs.ModeSticky // all but a ConfigMap's are in memory
		}
		put := func(at string, node *files.Node) {
			node.ModTime = content.Written
			root.Put(at, node)
		}
		for _, folder := range append(nestedMountPoints(ps.latest, volume.Name), content.Folders...) {
			root.Ensure(folder)
		}
		root.Ensure(generation)
		put("..data", files.Link(generation))
		for _, file := range content.Files {
			node := files.File(fs.FileMode(file.Mode), string(file.Data))
			if file.Token != nil {
				node.Data = []byte(ps.kubelets.Token(ps.latest, file.Token))
				protectToken(node, ps.latest)
			}
			top, _, _ := strings.Cut(file.Path, "/")
			put(generation+"/"+file.Path, node)
			if root.Children[top] == nil {
				put(top, files.Link("..data/"+top))
			}
		}
		applyFSGroup(root, fsGroupOf(ps.latest), 0o440)
		return root
	}
}

// protectToken closes a token to others if the pod has an fsGroup, or if all of its containers run as one user.
func protectToken(token *files.Node, pod *corev1.Pod) {
	podContext := cmp.Or(pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	users := map[int64]bool{}
	for container := range podstate.Containers(&pod.Spec) {
		own := cmp.Or(container.SecurityContext, &corev1.SecurityContext{})
		token.UID = ptr.Deref(cmp.Or(own.RunAsUser, podContext.RunAsUser), -1)
		users[token.UID] = true
	}
	hasOwner := len(users) == 1 && token.UID >= 0
	if !hasOwner {
		token.UID = 0
	}
	if hasOwner || podContext.FSGroup != nil {
		token.Mode = 0o600
	}
}

// refreshVolumes brings projected volumes up to date. A source that has gone leaves its files as they were.
func (s *podSync) refreshVolumes() {
	var metadata string // the same for every volume, and slow to work out
	for i := range s.pod.Spec.Volumes {
		spec := &s.pod.Spec.Volumes[i]
		if strings.HasPrefix(spec.Name, "kube-api-access-") {
			continue
		}
		mounted := s.state.volume(spec.Name)
		if mounted == nil || mounted.Projection == nil {
			continue
		}
		content := mounted.Projection
		if metadata == "" {
			metadata = s.podField("metadata.labels") + s.podField("metadata.annotations")
		}
		touched := content.Metadata != metadata
		content.Metadata = metadata
		projections, mode := projectionsOf(spec)
		wanted, err := s.filesOf(spec, projections, *mode)
		if err != nil && touched {
			s.events.Warning(s.pod, "FailedMount", setUpFailure(spec.Name, err).Error())
		}
		if err != nil || slices.EqualFunc(wanted, content.Files, sameContent) {
			content.RefreshAt = time.Time{}
			continue
		}
		content.RefreshAt = cmp.Or(content.RefreshAt, s.now.Add(refreshDelay))
		if touched || s.reached(content.RefreshAt, idle) {
			*content = projection{Files: wanted, Written: s.now, Folders: content.Folders, Metadata: metadata}
			mounted.mount.Volume.Replace(s.state.projectedTree(mounted))
		}
	}
}

func (s *podSync) projectDownwardAPI(item corev1.DownwardAPIVolumeFile, mode int32) (projectedFile, error) {
	file := projectedFile{Path: item.Path, Mode: ptr.Deref(item.Mode, mode)}
	switch {
	case item.FieldRef != nil:
		file.Data = []byte(s.podField(item.FieldRef.FieldPath))
	default:
		value, err := s.containerResource(item.ResourceFieldRef, nil)
		if err != nil {
			return file, err
		}
		file.Data = []byte(value)
	}
	return file, nil
}

func sameContent(a, b projectedFile) bool { return a.Path == b.Path && slices.Equal(a.Data, b.Data) }
