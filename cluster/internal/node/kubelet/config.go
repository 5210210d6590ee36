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
	"github.com/starkube/starkube/internal/podstate"
)

// configOf is configure, done once for replicas unless the container is told something about its own pod.
func (s *sync) configOf(c container, model *images.Model) (*containers.Config, error) {
	if config, known := s.configs.Peek(configKey{c.Container, model}); known {
		return config, nil
	}
	config, err := s.configure(c, model)
	if err == nil && !slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool {
		return v.ValueFrom != nil && (v.ValueFrom.FieldRef != nil || v.ValueFrom.ResourceFieldRef != nil)
	}) {
		s.configs.Put(configKey{c.Container, model}, &config)
	}
	return &config, err
}

// configure resolves a container's specification against its image and the objects that it refers to.
func (s *sync) configure(c container, model *images.Model) (config containers.Config, err error) {
	security := cmp.Or(c.SecurityContext, &corev1.SecurityContext{})
	owner := metav1.GetControllerOfNoCopy(s.pod)
	config = containers.Config{
		Name: c.Name, Image: c.Image, Dir: path.Join("/", cmp.Or(c.WorkingDir, model.WorkingDir)), Ports: s.listeningPorts(c),
		ReadOnlyRoot: ptr.Deref(security.ReadOnlyRootFilesystem, false), MemoryLimit: c.Resources.Limits.Memory().Value(),
		RunsOnce: c.role == initRole || c.role == mainRole && owner != nil && owner.Kind == "Job",
		Stdin:    c.Stdin, StdinOnce: c.StdinOnce, TTY: c.TTY, LogAsMessage: c.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError,
	}
	if ref, err := s.Images.Parse(c.Image); err == nil {
		config.Unknown = model.Assumed && !s.Images.IsDeclared(ref)
	}
	for _, ephemeral := range s.pod.Spec.EphemeralContainers {
		if ephemeral.Name == c.Name {
			config.Target = ephemeral.TargetContainerName
		}
	}
	if config.Target != "" && s.run.slot(config.Target).Current == nil {
		return config, errors.New("unable to find target container " + config.Target)
	}
	own, err := s.environment(c)
	if err != nil {
		return config, err
	}
	home, err := s.identify(c, security, model, &config.User)
	if err != nil {
		return config, err
	}
	s.confine(security, &config.User)
	config.Env = mergeEnvironment([]string{defaultPath}, model.Env, own)
	if c.TTY {
		config.Env = mergeEnvironment([]string{"TERM=xterm"}, config.Env)
	}
	if _, set := lookUp(config.Env, "HOME"); !set {
		config.Env = append(config.Env, "HOME="+home)
	}
	switch {
	case len(c.Command) > 0:
		config.Args = expandAll(slices.Concat(c.Command, c.Args), own)
	case len(c.Args) > 0:
		config.Args = slices.Concat(model.Entrypoint, expandAll(c.Args, own))
	default:
		config.Args = slices.Concat(model.Entrypoint, model.Command)
	}
	if len(c.Command) == 0 && len(c.Args) > 0 && model.Assumed && !strings.HasPrefix(c.Args[0], "-") {
		config.Args = config.Args[len(model.Entrypoint):] // most images have no entrypoint, or one that runs its arguments
	}
	config.Mounts, err = mountsOf(c, own)
	return config, err
}

// identify works out whom the container runs as, and returns that user's home.
func (s *sync) identify(c container, own *corev1.SecurityContext, model *images.Model, user *files.User) (home string, err error) {
	shared := cmp.Or(s.pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	uid := cmp.Or(own.RunAsUser, shared.RunAsUser)
	name, group, _ := strings.Cut(cmp.Or(model.User, "0"), ":")
	if uid != nil {
		name, group = strconv.FormatInt(*uid, 10), ""
	}
	nonRoot := ptr.Deref(cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot), false)
	if nonRoot && uid == nil && model.Assumed && model.User == "" {
		name = "65532" // its authors are taken to have built it to match their manifest
	}
	number, numberErr := strconv.ParseInt(name, 10, 64)
	where := fmt.Sprintf("(pod: %q, container: %s)", s.podName(), c.Name)
	switch {
	case !nonRoot:
	case uid != nil && *uid == 0:
		return "", errors.New("container's runAsUser breaks non-root policy " + where)
	case numberErr != nil:
		return "", fmt.Errorf("container has runAsNonRoot and image has non-numeric user (%s), cannot verify user is non-root %s", name, where)
	case number == 0:
		return "", errors.New("container has runAsNonRoot and image will run as root " + where)
	}
	user.UID, home = number, "/"
	if passwd := model.Root.Find("etc/passwd"); passwd != nil {
		if account, ok := files.FindAccount(passwd.Data, name); ok {
			user.UID, user.GID, home = account.ID, account.GID, account.Home
		}
	}
	if gid, err := strconv.ParseInt(group, 10, 64); err == nil {
		user.GID = gid
	}
	user.GID = ptr.Deref(cmp.Or(own.RunAsGroup, shared.RunAsGroup), user.GID)
	if user.Groups = slices.Clone(shared.SupplementalGroups); shared.FSGroup != nil {
		user.Groups = append(user.Groups, *shared.FSGroup)
	}
	return home, nil
}

// listeningPorts is where an unknown program is taken to listen: on its declared ports, or else on its probed ones.
func (s *sync) listeningPorts(c container) (ports []int32) {
	for _, port := range c.Ports {
		ports = append(ports, port.ContainerPort)
	}
	if len(ports) > 0 {
		return ports
	}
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
