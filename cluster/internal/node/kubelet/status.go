package kubelet

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/guest/containers"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/internal/podstate"
)

// Stored objects never change, so all can point to these.
var (
	yes, no  = true, false
	creating = &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
)

func boolPtr(set bool) *bool {
	if set {
		return &yes
	}
	return &no
}

// updateStatus writes the pod's status, if it has changed.
func (s *podSync) updateStatus() error {
	if s.isInFirstStart() {
		return nil
	}
	s.draft.ObjectMeta = s.pod.ObjectMeta
	s.draft.Status = s.pod.Status
	status := &s.draft.Status
	status.ObservedGeneration = s.pod.Generation
	status.NominatedNodeName = ""
	if start := clock.Stamp(s.state.Admitted); !status.StartTime.Equal(&start) {
		status.StartTime = new(start)
	}
	status.HostIP = s.machine.hostIPs[0].IP
	status.HostIPs = s.machine.hostIPs
	_, isBlocked := s.blockingPostStart()
	if !isBlocked {
		s.setPodIP(status)
	}
	s.setContainerStatuses(status, isBlocked)
	if !podstate.IsFinished(s.pod) {
		status.Phase = s.phase(status)
	}
	if s.state.DeadlineExceeded {
		status.Reason = deadlineExceededReason
		status.Message = deadlineExceededMessage
	}
	status.Conditions = s.conditions(status)

	s.reporting = s.pod.UID
	stored, err := s.env.API.UpdateStatus(kinds.Pod, &s.draft)
	s.reporting = ""
	if err == nil {
		s.state.latest = stored.(*corev1.Pod)
	}
	return err
}

// isInFirstStart holds from a pod's first status until one of its containers has started or failed to. A real kubelet
// sets up the sandbox, pulls and starts in one go, so the pod has no IP to show until then.
func (s *podSync) isInFirstStart() bool {
	status := &s.pod.Status
	hasFirstStatus := status.Phase == corev1.PodPending && len(status.ContainerStatuses) > 0 && status.ObservedGeneration == s.pod.Generation
	hasNews := func(c *containerState) bool { return c.Reported || c.Waiting != nil }
	return hasFirstStatus && status.PodIP == "" && !s.isTerminating() && !slices.ContainsFunc(s.state.Containers, hasNews)
}

func (s *podSync) setPodIP(status *corev1.PodStatus) {
	reported, _ := netip.ParseAddr(cmp.Or(status.PodIP, "::")) // parsing "" would allocate an error
	if s.state.Address.IsValid() && reported != s.state.Address {
		status.PodIP = s.state.Address.String()
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	}
}

// setContainerStatuses fills in the three lists. isBlocked says that a postStart hook is holding up the pod's status.
func (s *podSync) setContainerStatuses(status *corev1.PodStatus, isBlocked bool) {
	status.InitContainerStatuses = nil
	status.ContainerStatuses = nil
	status.EphemeralContainerStatuses = nil
	for _, c := range s.allContainers() {
		old := findStatus(*c.role.statuses(&s.pod.Status), c.Name)
		list := c.role.statuses(status)
		switch {
		case old != nil && c.Current != nil && !c.Reported:
			*list = append(*list, *old) // the new instance is too young to show
		case old != nil && isBlocked && c.role == mainRole && old.ContainerID == "":
			*list = append(*list, *old)
		case c.role != ephemeralRole:
			*list = append(*list, s.containerStatus(c, old))
		case old != nil || !s.isTerminating():
			ephemeral := s.containerStatus(c, old)
			ephemeral.Started = nil
			*list = append(*list, ephemeral)
		}
	}
	slices.SortFunc(status.ContainerStatuses, func(a, b corev1.ContainerStatus) int { return cmp.Compare(a.Name, b.Name) })
}

// statuses returns the list of a pod's status that holds the containers of a role.
func (r role) statuses(status *corev1.PodStatus) *[]corev1.ContainerStatus {
	switch r {
	case mainRole:
		return &status.ContainerStatuses
	case ephemeralRole:
		return &status.EphemeralContainerStatuses
	}
	return &status.InitContainerStatuses
}

func findStatus(statuses []corev1.ContainerStatus, name string) *corev1.ContainerStatus {
	for i := range statuses {
		if statuses[i].Name == name {
			return &statuses[i]
		}
	}
	return nil
}

// phase is Pending until every main container has started once, and Succeeded or Failed only when the pod is
// terminated.
func (s *podSync) phase(status *corev1.PodStatus) corev1.PodPhase {
	failed := s.state.DeadlineExceeded
	neverStarted := false
	for _, c := range status.ContainerStatuses {
		failed = failed || c.State.Terminated == nil || c.State.Terminated.ExitCode != 0
		neverStarted = neverStarted || c.State.Waiting != nil && c.LastTerminationState.Terminated == nil
	}
	switch {
	case s.isTerminated() && failed:
		return corev1.PodFailed
	case s.isTerminated():
		return corev1.PodSucceeded
	case neverStarted:
		return corev1.PodPending
	}
	return corev1.PodRunning
}

// containerStatus returns a container's status. old is the one that the pod has now, or nil.
func (s *podSync) containerStatus(c container, old *corev1.ContainerStatus) corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: c.Name, Image: c.Image, Started: boolPtr(false), VolumeMounts: s.messagesOf(c).mounts}
	if c.Current == nil || !c.Reported {
		status.State = s.stateBeforeStart(c)
		return status
	}
	status.ContainerID = c.Current.ID()
	status.RestartCount = c.Restarts
	status.Resources = &c.Resources
	status.AllocatedResources = c.Resources.Requests
	if old != nil && old.ContainerID == status.ContainerID {
		status.Image = old.Image
		status.ImageID = old.ImageID
	} else if ref, err := s.Images.Parse(c.Current.Image); err == nil {
		status.Image = ref.Full
		status.ImageID = ref.ID
	}
	if context := s.pod.Spec.SecurityContext; context != nil && context.SupplementalGroupsPolicy != nil {
		user := c.Current.User
		groups := slices.Compact(slices.Sorted(slices.Values(append([]int64{user.GID}, user.Groups...))))
		status.User = &corev1.ContainerUser{Linux: &corev1.LinuxContainerUser{UID: user.UID, GID: user.GID, SupplementalGroups: groups}}
	}
	status.LastTerminationState.Terminated = terminated(c.Previous)
	switch {
	case c.Current.IsRunning():
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: clock.Stamp(c.Current.Started)}
		status.Started = boolPtr(c.Started)
		status.Ready = c.Ready && (c.role == mainRole || c.role == sidecarRole)
	case c.Waiting != nil && !c.isDone():
		status.State.Waiting = ptr.To(*c.Waiting)
		status.LastTerminationState.Terminated = terminated(c.Current)
	default:
		status.State.Terminated = terminated(c.Current)
		status.Ready = c.role == initRole && c.Current.Exit.Code == 0
	}
	return status
}

// stateBeforeStart is the state of a container that has never been seen to run.
func (s *podSync) stateBeforeStart(c container) corev1.ContainerState {
	wasCutShort := s.pod.DeletionTimestamp != nil || s.state.DeadlineExceeded && c.role == mainRole
	switch {
	case s.isTerminated() && wasCutShort && (c.role != mainRole || s.isInitialized()):
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
			ExitCode: exitKilled,
			Reason:   "ContainerStatusUnknown",
			Message:  "The container could not be located when the pod was terminated",
		}}
	case c.Waiting != nil:
		return corev1.ContainerState{Waiting: ptr.To(*c.Waiting)}
	case len(s.pod.Spec.InitContainers) > 0:
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "PodInitializing"}}
	}
	return corev1.ContainerState{Waiting: creating}
}

func terminated(c *containers.Container) *corev1.ContainerStateTerminated {
	if c == nil {
		return nil
	}
	state := &corev1.ContainerStateTerminated{
		ContainerID: c.ID(),
		ExitCode:    int32(c.Exit.Code),
		Reason:      c.Exit.Reason,
		Message:     c.Exit.Message,
		StartedAt:   clock.Stamp(c.Started),
		FinishedAt:  clock.Stamp(c.Exit.Time),
	}
	if c.Exit.Reason == "StartError" {
		state.StartedAt = metav1.NewTime(time.Unix(0, 0).UTC())
	}
	return state
}

func mountStatuses(c container) (statuses []corev1.VolumeMountStatus) {
	for _, mount := range c.VolumeMounts {
		status := corev1.VolumeMountStatus{Name: mount.Name, MountPath: mount.MountPath, ReadOnly: mount.ReadOnly}
		if mount.ReadOnly {
			status.RecursiveReadOnly = ptr.To(corev1.RecursiveReadOnlyDisabled)
		}
		statuses = append(statuses, status)
	}
	return statuses
}

func bracketed(names []string) string { return "[" + strings.Join(names, " ") + "]" }
