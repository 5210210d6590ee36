package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/builtins/internal/suggest"
	"github.com/starkube/starkube/internal/lazy"
)

// exit explains the end of a container: by the kubelet's doing, or else by what the program logged.
func (d *diagnosis) exit(c container, ended *corev1.ContainerStateTerminated, prefix string) {
	d.say(c.pod, ": %s",
		joined(prefix, fmt.Sprintf("container %s exited with status %d (%s)", c.Name, ended.ExitCode, ended.Reason), ended.Message))
	hook := latest(d.eventsOf(c, corev1.EventTypeWarning), "FailedPostStartHook")
	wasKilled := slices.Contains([]int32{0, 137, 143}, ended.ExitCode)
	switch kind := d.killedBy(c, ended); {
	case ended.Reason == "OOMKilled" && c.Resources.Limits.Memory().IsZero():
		d.blame(c.pod, c.path+".resources", "request the memory that it needs: it has no limit, so the node or the pod ran out")
	case ended.Reason == "OOMKilled":
		d.blame(c.pod, c.path+".resources.limits.memory", "raise the limit of %s, or make the program use less", c.Resources.Limits.Memory())
	case ended.Reason == "StartError":
		d.startError(c, ended.Message)
	case ended.Reason == "ContainerStatusUnknown", ended.Reason == "Unknown":
	case hook != nil && wasKilled:
		d.failedHook(c)
	case kind != "" && d.probe(c, kind):
	case d.splitScript(c):
	case ended.ExitCode == 0:
		d.blame(c.pod, c.path+".command", "give it a command that keeps running in the foreground, or run it as a Job")
	default:
		d.crash(c, d.logOf(c, c.status.State.Running != nil))
	}
}

// logOf returns the last lines that a container has written.
func (d *diagnosis) logOf(c container, previous bool) []string {
	var log strings.Builder
	options := corev1.PodLogOptions{Container: c.Name, Previous: previous, TailLines: ptr.To[int64](20)}
	if err := d.Client.Logs(d.ctx, c.pod.Namespace, c.pod.Name, options, &log); err != nil && previous {
		return d.logOf(c, false)
	}
	return strings.Split(strings.TrimSpace(log.String()), "\n")
}

var complaint = lazy.Regexp(`(?i)error|fatal|panic|emerg|exception|denied|forbidden|` +
	`can't|cannot|could not|fail|not found|refused|bad address`)

// complaintIn returns the last line that complains, since a program often follows that with advice, or else the last line.
func complaintIn(log []string) string {
	for _, line := range slices.Backward(log) {
		if complaint().MatchString(line) {
			return strings.TrimSpace(line)
		}
	}
	return strings.TrimSpace(log[len(log)-1])
}

func (d *diagnosis) sayLogged(c container, line string) {
	if line != "" {
		d.say(c.pod, " logged: %.300q", line)
	}
}

// crash looks for the cause of a program's failure. Each search needs both a sign in the log and a fact of the cluster
// that accounts for it. If none finds one, the log is all that is said.
func (d *diagnosis) crash(c container, log []string) {
	line, text := complaintIn(log), strings.Join(log, "\n")
	d.sayLogged(c, line)
	for _, search := range []func(){
		func() { d.serviceLink(c, text) },
		func() { d.forbidden(c, text) },
		func() { d.badValue(c, text) },
		func() { d.unexpanded(c, line) },
		func() { d.windowsScript(c) },
		func() { d.unsetVariable(c, line, text) },
		func() { d.fileError(c, line) },
		func() { d.portError(c, line) },
		func() { d.subPaths(c) },
		func() { d.unreachable(c, text) },
		func() { d.configError(c, line) },
		func() { d.commandError(c, line) },
	} {
		advised := d.advised
		if d.finds(search) || d.advised > advised {
			return
		}
	}
}

// serviceLink finds a variable such as REDIS_PORT=tcp://10.96.0.7:6379, which the kubelet sets for a Service, and which
// a program takes for a setting of its own.
func (d *diagnosis) serviceLink(c container, log string) {
	if !ptr.Deref(c.pod.Spec.EnableServiceLinks, true) {
		return
	}
	named := variableName().FindAllString(log, -1)
	for _, service := range list[corev1.Service](d, c.pod.Namespace) {
		if len(service.Spec.Ports) == 0 || service.Spec.ClusterIP == "" || service.Spec.ClusterIP == corev1.ClusterIPNone {
			continue
		}
		name := strings.ToUpper(strings.ReplaceAll(service.Name, "-", "_")) + "_PORT"
		port := service.Spec.Ports[0]
		value := fmt.Sprintf("%s://%s:%d", strings.ToLower(string(port.Protocol)), service.Spec.ClusterIP, port.Port)
		isRead := slices.Contains(named, name) || strings.Contains(log, value)
		if isRead && !slices.Contains(d.variableNames(c), name) {
			d.say(service, " makes the kubelet set %s=%s in the pods that start after it, and the program reads that variable", name, value)
			d.blame(c.pod, "spec.enableServiceLinks", "set it to false, set %s in the container's env, or rename the Service", name)
			return
		}
	}
}

var (
	wantsVariable = lazy.Regexp(`(?i)not specified|not set|unset|must (be )?(specify|set|provide)|need to (specify|set)|` +
		`is required|are required|missing|undefined|not defined|unbound variable|KeyError`)
	variableName = lazy.Regexp(`\b[A-Z][A-Z0-9]*(_[A-Z0-9]+)+\b`)
)

// unsetVariable finds the variables that a program asks for by name, and that its container does not set.
func (d *diagnosis) unsetVariable(c container, line, log string) {
	if !wantsVariable().MatchString(line) {
		return
	}
	_, after, _ := strings.Cut(log, line)
	set := d.variableNames(c)
	var wanted []string
	for _, name := range variableName().FindAllString(line+after, -1) {
		i := slices.IndexFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == name })
		if i >= 0 && c.Env[i].Value == "" && c.Env[i].ValueFrom == nil {
			d.say(c.pod, ": container %s sets %s to nothing", c.Name, name)
			d.blame(c.pod, indexed(c.path+".env", i), "give %s a value", name)
			return
		}
		if !slices.Contains(set, name) && !slices.Contains(wanted, name) {
			wanted = append(wanted, name)
		}
	}
	if len(wanted) == 0 {
		return
	}
	near := ""
	if i := slices.IndexFunc(set, func(name string) bool { return suggest.Hint(name, wanted) != "" }); i >= 0 {
		near = "; it sets " + set[i]
	}
	d.say(c.pod, ": container %s does not set %s%s", c.Name, strings.Join(wanted[:min(len(wanted), 4)], " or "), near)
	d.blame(c.pod, c.path+".env", "set %s, as the log asks", wanted[0])
}

var fileName = lazy.Regexp(`(?:^|[\s"'‘(=])(/[\w.@+-][\w.@+/-]*)`)

// fileError finds the mount or the security setting behind a complaint about a file.
func (d *diagnosis) fileError(c container, line string) {
	// A script's own name comes before that of the file.
	names := fileName().FindAllStringSubmatch(line, -1)
	if len(names) == 0 {
		return
	}
	file := strings.TrimRight(names[len(names)-1][1], ".")
	mount, volume := c.mountOver(file)
	security := cmp.Or(c.SecurityContext, &corev1.SecurityContext{})
	has := func(text string) bool { return strings.Contains(strings.ToLower(line), text) }
	switch {
	case strings.Contains(file, "/secrets/kubernetes.io/serviceaccount") && volume < 0:
		d.say(c.pod, " has no token of its ServiceAccount, since the pod or the account turns automountServiceAccountToken off")
		d.blame(c.pod, "spec.automountServiceAccountToken", "set it to true")
	case has("read-only file system") && volume >= 0:
		d.say(c.pod, ": %s lies in the volume %s, which is mounted read-only", file, c.VolumeMounts[mount].Name)
		advice := "remove readOnly, or write elsewhere"
		if field := projectedField(c.pod.Spec.Volumes[volume]); field != "" {
			advice = "write elsewhere, or copy the files to an emptyDir in an init container: a " + field + " volume is always read-only"
		}
		d.blame(c.pod, indexed(c.path+".volumeMounts", mount), "%s", advice)
	case has("read-only file system") && ptr.Deref(security.ReadOnlyRootFilesystem, false):
		d.say(c.pod, ": container %s has a read-only root file system, and no volume holds %s", c.Name, file)
		d.blame(c.pod, c.path+".securityContext.readOnlyRootFilesystem", "mount an emptyDir on each folder that the program writes to")
	case has("permission denied"), has("operation not permitted"):
		d.permission(c, file, line)
	case has("no such file"), has("not found"), has("is a directory"):
		d.absentFromVolume(c, file)
	}
}

// user returns the runAsUser that holds for a container, with its path.
func (c container) user() (id *int64, path string) {
	if c.SecurityContext != nil && c.SecurityContext.RunAsUser != nil {
		return c.SecurityContext.RunAsUser, c.securityPath("runAsUser", true)
	}
	return cmp.Or(c.pod.Spec.SecurityContext, &corev1.PodSecurityContext{}).RunAsUser, c.securityPath("runAsUser", false)
}

func (d *diagnosis) permission(c container, file, line string) {
	id, at := c.user()
	_, i := c.mountOver(file)
	var volume corev1.Volume
	if i >= 0 {
		volume = c.pod.Spec.Volumes[i]
	}
	capabilities := cmp.Or(cmp.Or(c.SecurityContext, &corev1.SecurityContext{}).Capabilities, &corev1.Capabilities{})
	hasGroup := cmp.Or(c.pod.Spec.SecurityContext, &corev1.PodSecurityContext{}).FSGroup != nil
	changesOwner := strings.Contains(line, "chown") || strings.Contains(line, "chmod")
	switch field := projectedField(volume); {
	case field != "" && strings.HasPrefix(line, "sh: ") && strings.Contains(d.settings(c), file) && !strings.Contains(line, "can't"):
		d.notExecutable(c, file)
	case field != "":
		d.say(c.pod, ": %s lies in the volume %s, whose files are root's", file, volume.Name)
		d.blame(c.pod, indexed("spec.volumes", i)+"."+field+".defaultMode",
			"give the files a mode that lets the container's user in, or set an fsGroup")
	case ptr.Deref(id, 0) == 0 && len(capabilities.Drop) > 0:
		d.say(c.pod, ": container %s drops the capabilities %v", c.Name, capabilities.Drop)
		d.blame(c.pod, c.path+".securityContext.capabilities",
			"add those that the program needs, such as CHOWN, SETUID and SETGID, or use an image that is made to run without them")
	case i >= 0 && !changesOwner && d.isOnNode(c.pod, volume):
		d.say(c.pod, ": %s lies in the volume %s, a folder of the node, to which fsGroup does not apply", file, volume.Name)
		d.blame(c.pod, indexed("spec.volumes", i), "give the folder to the container's user, with chown in an init container that runs as root")
	case i >= 0 && !changesOwner && !hasGroup:
		d.say(c.pod, ": %s lies in the volume %s, and the pod has no fsGroup", file, volume.Name)
		d.blame(c.pod, "spec.securityContext.fsGroup", "set it, so that the container's user may write to the volume")
	case ptr.Deref(id, 0) != 0 && changesOwner && i >= 0:
		d.say(c.pod, ": container %s runs as the user %d, and only root may change the owner or the mode of %s", c.Name, *id, file)
		d.blame(c.pod, at, "give this container runAsUser: 0, or leave the change out and set an fsGroup")
	case ptr.Deref(id, 0) != 0:
		d.say(c.pod, ": container %s runs as the user %d, who may not change %s", c.Name, *id, file)
		d.blame(c.pod, at, "run it as the user that the image is made for, use an image that needs no root, or mount an emptyDir where it writes")
	}
}

func (d *diagnosis) isOnNode(pod *corev1.Pod, volume corev1.Volume) bool {
	if volume.PersistentVolumeClaim == nil {
		return volume.HostPath != nil
	}
	claim := cmp.Or(get[corev1.PersistentVolumeClaim](d, pod.Namespace, volume.PersistentVolumeClaim.ClaimName),
		&corev1.PersistentVolumeClaim{})
	bound := get[corev1.PersistentVolume](d, "", claim.Spec.VolumeName)
	return bound != nil && bound.Spec.HostPath != nil
}

var portInUse = lazy.Regexp(`address (already )?in use|eaddrinuse`)

func (d *diagnosis) portError(c container, line string) {
	line = strings.ToLower(line)
	switch {
	case !portInUse().MatchString(line):
		if id, at := c.user(); strings.Contains(line, "bind") && strings.Contains(line, "permission denied") && ptr.Deref(id, 0) != 0 {
			d.say(c.pod, ": container %s runs as the user %d, who may not listen on a port below 1024", c.Name, *id)
			d.blame(c.pod, at, "have the program listen on a higher port")
		}
	case c.pod.Spec.HostNetwork:
		d.say(c.pod, " shares the ports of node/%s", c.pod.Spec.NodeName)
		d.blame(c.pod, "spec.hostNetwork", "use a port that is free on the node, or leave the field out")
	default:
		for _, other := range containersOf(c.pod) {
			if other.Name != c.Name && other.status.State.Running != nil {
				d.say(c.pod, ": container %s shares its ports with container %s", c.Name, other.Name)
				d.blame(c.pod, c.path, "have each program of a pod listen on a port of its own; containerPort alone changes nothing")
				return
			}
		}
	}
}

// configError finds the ConfigMap or Secret that holds a file which a program complains of.
func (d *diagnosis) configError(c container, line string) {
	for _, name := range fileName().FindAllStringSubmatch(line, -1) {
		if file := d.fileAt(c, name[1]); file.source != nil && complaint().MatchString(line) {
			d.say(file.source, " holds %s, under the key %s", name[1], file.key)
			d.blame(file.source, file.path(), "correct what the log complains of in that file")
			return
		}
	}
}

var missingProgram = lazy.Regexp(`(?m)(?:sh|bash)(?:: line \d+|: \d+)?: (?:exec: )?([^\s:]+): (?:command )?not found`)

func (d *diagnosis) commandError(c container, line string) {
	if program := submatch(missingProgram(), line); program != "" {
		d.say(c.pod, ": the image %s has no program %s", c.Image, program)
		d.blame(c.pod, c.path+".command", "correct the name, or use an image that has it")
	} else if strings.Contains(line, "exec format error") {
		d.blame(c.pod, c.path+".image", "use an image that is built for the node's architecture; a script needs a #! line")
	}
}
