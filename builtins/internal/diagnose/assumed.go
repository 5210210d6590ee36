package diagnose

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

// maxAssumptions is how many an answer lists.
const maxAssumptions = 5

// Relied is the assumptions that an answer rests on.
type Relied []cluster.Assumption

// restsOn notes the assumptions about an object that has been looked at, and about the workload that it belongs to.
func (d *diagnosis) restsOn(obj cluster.Object) {
	if len(d.Assumptions) == 0 || d.Relied == nil {
		return
	}
	workload, _ := d.author(obj, "spec")
	for _, a := range d.Assumptions {
		isAbout := a.Object != "" && a.Namespace == obj.GetNamespace() &&
			(a.Object == kube.ShortName(workload) || a.Object == ownerName(workload))
		if isAbout && !slices.Contains(*d.Relied, a) {
			*d.Relied = append(*d.Relied, a)
		}
	}
}

func ownerName(obj cluster.Object) string {
	if owner := metav1.GetControllerOf(obj); owner != nil {
		return strings.ToLower(owner.Kind) + "/" + owner.Name
	}
	return ""
}

// Lines lists the first few.
func (r Relied) Lines() (lines []string) {
	for _, a := range r[:min(len(r), maxAssumptions)] {
		lines = append(lines, "assumed: "+a.String())
	}
	if more := len(r) - maxAssumptions; more > 0 {
		lines = append(lines, fmt.Sprintf("assumed: %d more, which assumptions() lists", more))
	}
	return lines
}

func (d *diagnosis) isAssumed(c container) bool {
	return slices.ContainsFunc(d.Assumptions, func(a cluster.Assumption) bool {
		return a.Namespace == c.pod.Namespace && a.Image == c.Image
	})
}

// maker names an assumed container that may be meant to create a missing ConfigMap or Secret: one that is told its
// name, or else a Job's.
func (d *diagnosis) maker(user *corev1.Pod, kind, name string) {
	var found *container
	for _, pod := range list[corev1.Pod](d, user.Namespace) {
		for _, c := range containersOf(pod) {
			switch {
			case pod.UID == user.UID || !d.isAssumed(c):
			case strings.Contains(d.settings(c), name), found == nil && strings.HasPrefix(ownerName(pod), "job/"):
				found = &c
			}
		}
	}
	if found == nil {
		return
	}
	workload, _ := d.author(found.pod, "spec")
	d.say(workload, " may be meant to create it, but its image %s is assumed, and creates nothing", found.Image)
	d.restsOn(found.pod)
	resource := map[string]string{"Secret": "secret generic", "ConfigMap": "configmap"}[kind]
	d.try(`if it is, let its service account create %ss, and say what it does: image(%q, command=["kubectl", "create", "%s", %q])`,
		kind, found.Image, strings.ReplaceAll(resource, " ", `", "`), name)
}

// writer names an assumed container that shares the volume in which another one misses a file.
func (d *diagnosis) writer(reader container, file string) {
	if i, _ := reader.mountOver(file); i >= 0 {
		mount := reader.VolumeMounts[i]
		reader.Container = &corev1.Container{Name: reader.Name, VolumeMounts: []corev1.VolumeMount{mount}}
		d.writerOf(reader, strings.TrimPrefix(file, mount.MountPath))
	}
}

// writerOf is writer for a file that may be in any of the reader's volumes.
func (d *diagnosis) writerOf(reader container, file string) {
	for _, c := range containersOf(reader.pod) {
		if c.Name == reader.Name || !d.isAssumed(c) {
			continue
		}
		for _, mount := range c.VolumeMounts {
			if mount.ReadOnly || !mounts(reader, mount.Name) || !isWritable(c.pod, mount.Name) {
				continue
			}
			d.say(c.pod, ": container %s may be meant to write to the volume %s, but its image %s is assumed, and writes nothing",
				c.Name, mount.Name, c.Image)
			script := "echo ok >" + path.Join(mount.MountPath, file)
			if !c.finite {
				script += "; sleep infinity"
			}
			d.try(`if it is, say what it writes: image(%q, command=["sh", "-c", %q])`, c.Image, script)
			return
		}
	}
}

func mounts(c container, volume string) bool {
	return slices.ContainsFunc(c.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume })
}

func isWritable(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.Name == name && (v.EmptyDir != nil || v.PersistentVolumeClaim != nil || v.Ephemeral != nil || v.HostPath != nil)
	})
}

// probedFile guesses the file that a probe asks for, within whatever folder is served.
func probedFile(probe *corev1.HTTPGetAction) string {
	if file, _, _ := strings.Cut(probe.Path, "?"); !strings.HasSuffix(file, "/") && file != "" {
		return file
	}
	return path.Join(probe.Path, "index.html")
}
