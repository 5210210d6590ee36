package kubelet

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/guest/containers"
	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/internal/environ"
	"github.com/starkube/starkube/internal/podstate"
)

// configOf returns buildConfig's result, which replicas share unless the container reads the downward API.
func (s *podSync) configOf(c container, model *images.Model) (*containers.Config, error) {
	if config, known := s.configs.Peek(configKey{spec: c.Container, model: model}); known {
		return config, nil
	}
	config, err := s.buildConfig(c, model)
	if err == nil && !slices.ContainsFunc(c.Env, usesDownwardAPI) {
		s.configs.Put(configKey{spec: c.Container, model: model}, &config)
	}
	return &config, err
}

// buildConfig resolves a container's specification against its image and the objects that it refers to.
func (s *podSync) buildConfig(c container, model *images.Model) (config containers.Config, err error) {
	security := cmp.Or(c.SecurityContext, &corev1.SecurityContext{})
	owner := metav1.GetControllerOfNoCopy(s.pod)
	config = containers.Config{
		Name:         c.Name,
		Image:        c.Image,
		Dir:          path.Clean(cmp.Or(c.WorkingDir, path.Join("/", model.WorkingDir))),
		Ports:        s.listeningPorts(c),
		ReadOnlyRoot: ptr.Deref(security.ReadOnlyRootFilesystem, false),
		MemoryLimit:  c.Resources.Limits.Memory().Value(),
		RunsOnce:     c.role == initRole || c.role == mainRole && owner != nil && owner.Kind == "Job",
		Stdin:        c.Stdin,
		StdinOnce:    c.StdinOnce,
		TTY:          c.TTY,
		LogAsMessage: c.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError,
	}
	s.guessAt(c, model, &config)
	for _, ephemeral := range s.pod.Spec.EphemeralContainers {
		if ephemeral.Name == c.Name {
			config.Target = ephemeral.TargetContainerName
		}
	}
	if config.Target != "" && s.state.container(config.Target).Current == nil {
		return config, errors.New("unable to find target container " + config.Target)
	}
	api, links := s.serviceLinks()
	scope := &proc.Command{Env: slices.Concat(api, overriddenBy(links, api)), Deferred: links}
	if err := s.environment(c, scope); err != nil {
		return config, err
	}
	home, err := s.resolveUser(c, security, model, &config.User)
	if err != nil {
		return config, err
	}
	s.applyPrivileges(security, &config.User)
	config.Env = mergeEnvironment([]string{defaultPath}, model.Env, overriddenBy(links, model.Env), scope.Env)
	if c.TTY {
		config.Env = mergeEnvironment([]string{"TERM=xterm"}, config.Env)
	}
	if _, set := environ.Lookup(config.Env, "HOME"); !set {
		config.Env = append(config.Env, "HOME="+home)
	}
	config.Deferred = links
	config.Args = commandLine(c, model, scope)
	config.Mounts, err = mountsOf(c, scope)
	return config, err
}

// resolveUser works out which user and groups the container runs as, enforces runAsNonRoot, and returns the user's
// home.
func (s *podSync) resolveUser(
	c container, own *corev1.SecurityContext, model *images.Model, user *files.User,
) (home string, err error) {
	podContext := cmp.Or(s.pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	uid := cmp.Or(own.RunAsUser, podContext.RunAsUser)
	name, group, _ := strings.Cut(cmp.Or(model.User, "0"), ":")
	if uid != nil {
		name = strconv.FormatInt(*uid, 10)
		group = ""
	}
	nonRoot := ptr.Deref(cmp.Or(own.RunAsNonRoot, podContext.RunAsNonRoot), false)
	if nonRoot && uid == nil && model.Assumed && model.User == "" {
		name = "65532" // its authors are taken to have built it to match their manifest
	}
	number, numberErr := strconv.ParseInt(name, 10, 64)
	where := fmt.Sprintf("(pod: %q, container: %s)", s.podName(), c.Name)
	switch {
	case !nonRoot:
		// Any user will do.
	case uid != nil && *uid == 0:
		return "", errors.New("container's runAsUser breaks non-root policy " + where)
	case numberErr != nil:
		return "", fmt.Errorf(
			"container has runAsNonRoot and image has non-numeric user (%s), cannot verify user is non-root %s", name, where)
	case number == 0:
		return "", errors.New("container has runAsNonRoot and image will run as root " + where)
	}
	user.UID = number
	user.Groups = slices.Clone(podContext.SupplementalGroups)
	home = "/"
	if passwd := model.Root.Find("etc/passwd"); passwd != nil {
		if account, ok := files.FindAccount(passwd.Data, name); ok {
			user.UID = account.ID
			user.GID = account.GID
			home = account.Home
			isStrict := ptr.Deref(podContext.SupplementalGroupsPolicy, "") == corev1.SupplementalGroupsPolicyStrict
			if groups := model.Root.Find("etc/group"); groups != nil && !isStrict {
				user.Groups = append(user.Groups, files.GroupsOf(groups.Data, account.Name)...)
			}
		}
	}
	if gid, err := strconv.ParseInt(group, 10, 64); err == nil {
		user.GID = gid
	}
	user.GID = ptr.Deref(cmp.Or(own.RunAsGroup, podContext.RunAsGroup), user.GID)
	if podContext.FSGroup != nil {
		user.Groups = append(user.Groups, *podContext.FSGroup)
	}
	return home, nil
}

// listeningPorts is where an unknown program is taken to listen: on its declared ports, or else on its probed ones.
func (s *podSync) listeningPorts(c container) (ports []int32) {
	for _, port := range c.Ports {
		ports = append(ports, port.ContainerPort)
	}
	if len(ports) > 0 {
		return ports
	}
	return s.probedPorts(c)
}

func (s *podSync) probedPorts(c container) (ports []int32) {
	for _, probe := range []*corev1.Probe{c.StartupProbe, c.LivenessProbe, c.ReadinessProbe} {
		switch {
		case probe == nil:
		case probe.HTTPGet != nil:
			ports = append(ports, podstate.Port(s.pod, probe.HTTPGet.Port, corev1.ProtocolTCP))
		case probe.TCPSocket != nil:
			ports = append(ports, podstate.Port(s.pod, probe.TCPSocket.Port, corev1.ProtocolTCP))
		case probe.GRPC != nil:
			ports = append(ports, probe.GRPC.Port)
		}
	}
	return ports
}

func usesDownwardAPI(variable corev1.EnvVar) bool {
	return variable.ValueFrom != nil && (variable.ValueFrom.FieldRef != nil || variable.ValueFrom.ResourceFieldRef != nil)
}

// commandLine combines the container's command and args with its image's. command replaces the image's ENTRYPOINT and
// drops its CMD, while args replaces only the CMD.
func commandLine(c container, model *images.Model, scope *proc.Command) []string {
	switch {
	case len(c.Command) > 0:
		return expandAll(slices.Concat(c.Command, c.Args), scope)
	case len(c.Args) == 0:
		return slices.Concat(model.Entrypoint, model.Command)
	case model.Assumed && model.IsEntrypoint(images.StandIn) && !model.HasMain &&
		!strings.HasPrefix(c.Args[0], "-") && !strings.ContainsAny(c.Args[0], " \t\n"):
		// The image is unknown, and most have no entrypoint, or one that runs its arguments. A flag or a line is no program.
		return expandAll(c.Args, scope)
	}
	return slices.Concat(model.Entrypoint, expandAll(c.Args, scope))
}
