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

func flag(set bool) *bool {
	if set {
		return &yes
	}
	return &no
}

// report writes the pod's status, if it has changed.
func (s *sync) report() error {
	s.draft.ObjectMeta, s.draft.Status = s.pod.ObjectMeta, s.pod.Status
	status := &s.draft.Status
	status.ObservedGeneration, status.NominatedNodeName = s.pod.Generation, ""
	if start := clock.Stamp(s.run.Admitted); !status.StartTime.Equal(&start) {
		status.StartTime = new(start)
	}
	status.HostIP, status.HostIPs = s.machine.hostIPs[0].IP, s.machine.hostIPs
	_, isHeld := s.heldBy()
	if reported, _ := netip.ParseAddr(cmp.Or(status.PodIP, "::")); s.run.Address.IsValid() && reported != s.run.Address && !isHeld {
		status.PodIP = s.run.Address.String()
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	}
	status.InitContainerStatuses, status.ContainerStatuses, status.EphemeralContainerStatuses = nil, nil, nil
	for _, c := range s.allContainers() {
		list, old := &status.InitContainerStatuses, s.pod.Status.InitContainerStatuses
		switch c.role {
		case mainRole:
			list, old = &status.ContainerStatuses, s.pod.Status.ContainerStatuses
		case ephemeralRole:
			list, old = &status.EphemeralContainerStatuses, s.pod.Status.EphemeralContainerStatuses
		}
		last := slices.IndexFunc(old, func(status corev1.ContainerStatus) bool { return status.Name == c.Name })
		switch {
		case last >= 0 && (c.Current != nil && !c.Reported || isHeld && c.role == mainRole && old[last].ContainerID == ""):
			*list = append(*list, old[last])
		case c.role != ephemeralRole:
			*list = append(*list, s.statusOf(c, old, last))
		case last >= 0 || s.run.Ending.IsZero():
			ephemeral := s.statusOf(c, old, last)
			ephemeral.Started = nil
			*list = append(*list, ephemeral)
		}
	}
	slices.SortFunc(status.ContainerStatuses, func(a, b corev1.ContainerStatus) int { return cmp.Compare(a.Name, b.Name) })
	if !podstate.IsFinished(s.pod) {
		status.Phase = s.phase(status)
	}
	if s.run.Overdue {
		status.Reason, status.Message = overdueReason, overdueMessage
	}
	status.Conditions = s.conditions(status)
	s.reporting = s.pod.UID
	stored, err := s.env.API.UpdateStatus(kinds.Pod, &s.draft)
	if s.reporting = ""; err == nil {
		s.run.latest = stored.(*corev1.Pod)
	}
	return err
}

func (s *sync) phase(status *corev1.PodStatus) corev1.PodPhase {
	failed, unborn := s.run.Overdue, false
	for _, c := range status.ContainerStatuses {
		failed = failed || c.State.Terminated == nil || c.State.Terminated.ExitCode != 0
		unborn = unborn || c.State.Waiting != nil && c.LastTerminationState.Terminated == nil
	}
	switch {
	case !s.run.Ended.IsZero() && failed:
		return corev1.PodFailed
	case !s.run.Ended.IsZero():
		return corev1.PodSucceeded
	case unborn:
		return corev1.PodPending
	}
	return corev1.PodRunning
}

// statusOf is given the container's place among the old statuses, or -1.
func (s *sync) statusOf(c container, old []corev1.ContainerStatus, last int) corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: c.Name, Image: c.Image, Started: flag(false), VolumeMounts: s.wordingOf(c).mounts}
	if c.Current == nil || !c.Reported {
		status.State = s.unbornState(c)
		return status
	}
	status.ContainerID, status.RestartCount = c.Current.ID(), c.Restarts
	status.Resources, status.AllocatedResources = &c.Resources, c.Resources.Requests
	if last >= 0 && old[last].ContainerID == status.ContainerID {
		status.Image, status.ImageID = old[last].Image, old[last].ImageID
	} else if ref, err := s.Images.Parse(c.Current.Image); err == nil {
		status.Image, status.ImageID = ref.Full, ref.ID
	}
	status.LastTerminationState.Terminated = terminated(c.Previous)
	switch {
	case c.Current.IsRunning():
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: clock.Stamp(c.Current.Started)}
		status.Started, status.Ready = flag(c.Started), c.Ready && (c.role == mainRole || c.role == sidecarRole)
	case c.Waiting != nil && !c.isDone():
		status.State.Waiting, status.LastTerminationState.Terminated = ptr.To(*c.Waiting), terminated(c.Current)
	default:
		status.State.Terminated = terminated(c.Current)
		status.Ready = c.role == initRole && c.Current.Exit.Code == 0
	}
	return status
}

func (s *sync) unbornState(c container) corev1.ContainerState {
	switch {
	case !s.run.Ended.IsZero() && (s.pod.DeletionTimestamp != nil || s.run.Overdue && c.role == mainRole) && (c.role != mainRole || s.isInitialized()):
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
			ExitCode: 137, Reason: "ContainerStatusUnknown", Message: "The container could not be located when the pod was terminated",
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
		ContainerID: c.ID(), ExitCode: int32(c.Exit.Code), Reason: c.Exit.Reason, Message: c.Exit.Message,
		StartedAt: clock.Stamp(c.Started), FinishedAt: clock.Stamp(c.Exit.Time),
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
