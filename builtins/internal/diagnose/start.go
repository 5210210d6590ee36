package diagnose

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/internal/lazy"
)

var failedVolume = lazy.Regexp(`for volume "([^"]+)"|unmounted volumes=\[([^] ]+)`)

// setUp explains a pending pod whose configuration, volumes or sandbox cannot be set up.
func (d *diagnosis) setUp(pod *corev1.Pod) {
	if d.finds(func() { d.references(pod) }) || pod.Status.PodIP != "" && !pod.Spec.HostNetwork {
		return
	}
	hasBegun := slices.ContainsFunc(containersOf(pod), func(c container) bool { return len(d.eventsOf(c, corev1.EventTypeNormal)) > 0 })
	if hasBegun || d.multiAttach(pod) || d.finds(func() { d.claims(pod) }) {
		return
	}
	if event := d.sayWarning(pod, "FailedCreatePodSandBox"); event != nil {
		d.blameKnown(pod, event.Message, []cause{
			{"FQDN", "spec.setHostnameAsFQDN", "shorten the pod's hostname, subdomain or namespace, or leave the field out"},
			{"format of 'level'", "spec.securityContext.seLinuxOptions.level", "write the level as in s0:c123,c456"},
			{"no runtime for", "spec.runtimeClassName", "name a RuntimeClass whose handler the nodes have, or leave the field out"},
			{"no IP addresses available", "", "run fewer pods on node/" + pod.Spec.NodeName + ", whose range of pod addresses is used up"},
		})
	} else if event := d.sayWarning(pod, "FailedMount"); event != nil {
		d.failedMount(pod, event.Message)
	} else {
		d.sayWarning(pod, "FailedAttachVolume")
	}
}

func (d *diagnosis) failedMount(pod *corev1.Pod, message string) {
	name := submatch(failedVolume(), message)
	onNode := " on node/" + pod.Spec.NodeName
	i := slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == name })
	if i >= 0 && pod.Spec.Volumes[i].PersistentVolumeClaim == nil {
		at := indexed("spec.volumes", i)
		d.blameKnown(pod, message, []cause{
			{"is not a file", at + ".hostPath", "put the file" + onNode + ", and on every node that may get the pod, or mount it from a ConfigMap"},
			{"is not a directory", at + ".hostPath", "create the path" + onNode + ", or use a type that creates it, such as DirectoryOrCreate"},
			{"hostPath type check failed", at + ".hostPath", "name a path of that type" + onNode},
			{"no such file or directory", at + ".hostPath", "create the file's folder" + onNode + ": FileOrCreate makes only the file"},
			{"not a directory", at + ".hostPath", "name a path that does not lead through a file" + onNode},
			{"unknown storage medium", at + ".emptyDir.medium", "use Memory, or leave the medium out"},
			{"git-repo volume plugin", at + ".gitRepo", "clone the repository into an emptyDir, with an init container"},
			{"registered CSI drivers", at + ".csi.driver", "install the driver, or use another type of volume"},
			{"does not simulate", at, "use a claim or an emptyDir here, or run this on a real cluster"},
			{": container ", at, "name one of the pod's containers in the resourceFieldRef"},
		})
	} else if volume := get[corev1.PersistentVolume](d, "", name); volume != nil {
		d.blameKnown(volume, message, []cause{
			{"is not a directory", "spec.hostPath", "create the path" + onNode + ", or use a type that creates it, such as DirectoryOrCreate"},
			{"does not exist", "spec.local.path", "create the folder" + onNode + ": nothing makes that of a local volume"},
			{"registered CSI drivers", "spec.csi.driver", "install the driver, or use another type of volume"},
		})
	}
}

// cannotStart explains a container that is waiting for a reason.
func (d *diagnosis) cannotStart(c container, waiting *corev1.ContainerStateWaiting) {
	d.say(c.pod, ": %s", joined(waiting.Reason, waiting.Message))
	switch {
	case strings.Contains(waiting.Reason, "Image"):
		d.image(c, waiting)
	case waiting.Reason == "PostStartHookError":
		d.failedHook(c)
	case waiting.Reason == "RunContainerError":
		d.startError(c, waiting.Message)
	case !d.finds(func() { d.references(c.pod) }):
		user := c.securityPath("runAsUser", c.SecurityContext != nil &&
			(c.SecurityContext.RunAsUser != nil || c.SecurityContext.RunAsNonRoot != nil))
		d.blameKnown(c.pod, waiting.Message, []cause{
			{"non-numeric user", user, "set runAsUser to the number of the image's user"},
			{"runAsNonRoot", user, "set runAsUser to a number other than 0"},
			{"breaks non-root policy", user, "set runAsUser to a number other than 0, or remove runAsNonRoot"},
			{"missing value for", c.path + ".volumeMounts", "define the variables that subPathExpr uses, in the container's env"},
			{"SubPath `", c.path + ".volumeMounts", "make the subPath a relative path without .."},
			{"subPath", c.path + ".volumeMounts", "use a subPath that does not lead through a file of the volume"},
			{"seccomp profile", c.securityPath("seccompProfile", c.SecurityContext != nil && c.SecurityContext.SeccompProfile != nil),
				"put the profile on every node, or use the type RuntimeDefault"},
			{"format of 'level'", c.path + ".securityContext.seLinuxOptions.level", "write the level as in s0:c123,c456"},
			{"fileKeyRef is not simulated", c.path + ".env", "use a ConfigMap or a Secret here, or run this on a real cluster"},
			{"no command specified", c.path + ".command", "give it a command: the image has none"},
			{"failed to generate spec", "spec.volumes", "name a hostPath that does not lead through a file"},
		})
	}
}

// securityPath is the path of a field in the container's own securityContext, or else in the pod's.
func (c container) securityPath(field string, isOwn bool) string {
	if isOwn {
		return c.path + ".securityContext." + field
	}
	return "spec.securityContext." + field
}

func (d *diagnosis) image(c container, waiting *corev1.ContainerStateWaiting) {
	message := joined(waiting.Reason, waiting.Message)
	// Before Kubernetes 1.32 a back-off does not repeat the error.
	failure := latest(d.eventsOf(c, corev1.EventTypeWarning), "Failed to pull image")
	if failure != nil && !strings.Contains(message, "ErrImagePull") {
		d.sayEvent(c.pod, failure)
		message += failure.Message
	}
	denied := slices.ContainsFunc([]string{"access denied", "authoriz", "403 Forbidden"}, func(text string) bool {
		return strings.Contains(message, text)
	})
	if denied && d.finds(func() { d.pullSecrets(c.pod) }) {
		return
	}
	at := c.path + ".image"
	load := "if it was built here, load it onto the nodes, as kind load docker-image does"
	if c.ImagePullPolicy == corev1.PullAlways {
		load += ", and set imagePullPolicy: IfNotPresent"
	}
	if denied {
		d.blame(c.pod, at, "correct the name of the image %q; if it is private, give the pod an imagePullSecret; %s", c.Image, load)
	} else {
		d.blameKnown(c.pod, message, []cause{
			{"InvalidImageName", at, "write it as [registry/]name[:tag], with the name in lower case, and nothing left to substitute"},
			{"ErrImageNeverPull", c.path + ".imagePullPolicy", "load the image onto the nodes, as kind load docker-image does, or let it be pulled"},
			{"--strict-images", at, fmt.Sprintf("describe it with image(%q)", c.Image)},
			{"no match for platform", at, "use an image that is built for the node's architecture"},
			{"not found", at, fmt.Sprintf("correct the name or the tag of the image %q", c.Image)},
			{"no such host", at, "correct the name of the registry"},
		})
	}
}

func (d *diagnosis) pullSecrets(pod *corev1.Pod) {
	for i, ref := range pod.Spec.ImagePullSecrets {
		if ref.Name != "" {
			needs[corev1.Secret](d, pod, indexed("spec.imagePullSecrets", i), ref.Name)
		}
	}
}

var failedMountPoint = lazy.Regexp(`to rootfs at "([^"]+)"`)

// startError explains why the runtime could not start a container's process.
func (d *diagnosis) startError(c container, message string) {
	if point := submatch(failedMountPoint(), message); point != "" {
		i := slices.IndexFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return path.Join("/", m.MountPath) == point })
		if i < 0 || d.finds(func() { d.subPath(c, i) }) {
			return
		}
		at := indexed(c.path+".volumeMounts", i)
		d.blameKnown(c.pod, message, []cause{
			{"inside /proc", at + ".mountPath", "mount it outside /proc"},
			{"read-only file system", at + ".mountPath",
				"mount it outside the read-only volume that holds this path, or join the two in a projected volume"},
			{"not a directory", at, "mount a folder on a folder, and a file on a file: without a subPath that names a file, a volume is a folder"},
		})
		return
	}
	command := c.path + ".command"
	program := submatch(programName(), message)
	switch {
	case program != "" && strings.Contains(program, " "):
		d.blame(c.pod, command, `give each argument as an item of its own, or run the line with ["sh", "-c", ...]`)
	case strings.HasPrefix(program, "-"):
		d.blame(c.pod, command, "put flags in args, after a command: %q is taken for the program", program)
	case program != "" && strings.Contains(message, "permission denied"):
		d.notExecutable(c, program)
	case d.finds(func() { d.windowsScript(c) }):
	case program != "" && d.finds(func() { d.absentFromVolume(c, program) }):
	case program != "":
		d.blame(c.pod, command, "name a program that the image %s has", c.Image)
	default:
		d.blameKnown(c.pod, message, []cause{
			{"OOM-killed", c.path + ".resources.limits.memory",
				"raise the limit of " + c.Resources.Limits.Memory().String() + ", which is too low to start in"},
			{"can't contain null", c.path + ".env", "mount binary data as a file: a variable cannot hold a zero byte"},
			{"Cwd must be an absolute path", c.path + ".workingDir", "start the path with a slash"},
			{"init: mkdir", c.path + ".workingDir", "name a folder that exists, or can be made"},
		})
	}
}

var programName = lazy.Regexp(`exec: "([^"]+)"`)

func (d *diagnosis) notExecutable(c container, program string) {
	if _, i := c.mountOver(program); i >= 0 {
		if field := projectedField(c.pod.Spec.Volumes[i]); field != "" {
			d.say(c.pod, ": %s is in the volume %s, whose files are not executable", program, c.pod.Spec.Volumes[i].Name)
			d.blame(c.pod, indexed("spec.volumes", i)+"."+field+".defaultMode", "set it to 0755, or run the file with sh")
			return
		}
	}
	d.blame(c.pod, c.path+".command", "name a file that the container's user may execute")
}

// hangingHook finds a container that has been started, and still shows as being created.
func (d *diagnosis) hangingHook(c container) {
	started := latest(d.eventsOf(c, corev1.EventTypeNormal), "Started")
	if c.Lifecycle == nil || c.Lifecycle.PostStart == nil || started == nil {
		return
	}
	if latest(d.eventsOf(c, corev1.EventTypeWarning), "FailedPostStartHook") != nil {
		d.failedHook(c)
		return
	}
	d.say(c.pod, ": container %s started at %s, and its postStart hook has not returned: %s",
		c.Name, lastSeen(started).UTC().Format("15:04:05"), describeHook(c.Lifecycle.PostStart))
	d.blame(c.pod, c.path+".lifecycle.postStart", "make the hook return: until it does, the container is not running and no later one starts")
}

func (d *diagnosis) failedHook(c container) {
	if c.Lifecycle == nil || c.Lifecycle.PostStart == nil {
		return
	}
	d.say(c.pod, ": FailedPostStartHook: container %s was killed because its postStart hook failed: %s", c.Name,
		describeHook(c.Lifecycle.PostStart))
	d.blame(c.pod, c.path+".lifecycle.postStart",
		"make the hook succeed; it runs as soon as the container starts, and its output is in no log")
}

func describeHook(hook *corev1.LifecycleHandler) string {
	switch {
	case hook.Exec != nil:
		return fmt.Sprintf("%.200q", strings.Join(hook.Exec.Command, " "))
	case hook.HTTPGet != nil:
		return fmt.Sprintf("GET %s on port %s", hook.HTTPGet.Path, hook.HTTPGet.Port.String())
	case hook.Sleep != nil:
		return fmt.Sprintf("sleep %d", hook.Sleep.Seconds)
	}
	return "tcpSocket, which no kubelet supports"
}
