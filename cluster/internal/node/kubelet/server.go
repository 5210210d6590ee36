package kubelet

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/guest/containers"
	"github.com/starkube/starkube/cluster/internal/node/network"
	"github.com/starkube/starkube/internal/podstate"
)

// findContainer finds a container as the API server does for a request that it passes to a kubelet. The name may be left
// out if the pod has only one.
func (k *Kubelets) findContainer(key store.Key, name string) (*corev1.Pod, *containerState, string, error) {
	pod, ok := k.pods.Get(key)
	if !ok {
		return nil, nil, "", apierrors.NewNotFound(kinds.Pod.Resource(), key.Name)
	}
	var names []string
	for container := range podstate.Containers(&pod.Spec) {
		names = append(names, container.Name)
	}
	for _, ephemeral := range pod.Spec.EphemeralContainers {
		names = append(names, ephemeral.Name)
	}
	if name == "" && len(pod.Spec.Containers) == 1 {
		name = pod.Spec.Containers[0].Name
	}
	m := k.Machines[pod.Spec.NodeName]
	state := k.stateOf(pod)
	switch {
	case name == "":
		return nil, nil, "", apierrors.NewBadRequest(
			fmt.Sprintf("a container name must be specified for pod %s, choose one of: %s", pod.Name, bracketed(names)))
	case !slices.Contains(names, name):
		return nil, nil, "", apierrors.NewBadRequest(fmt.Sprintf("container %s is not valid for pod %s", name, pod.Name))
	case m != nil && m.Down:
		return nil, nil, "", apierrors.NewInternalError(
			fmt.Errorf("error dialing backend: dial tcp %v:10250: connect: no route to host", m.Address))
	case state != nil:
		return pod, state.container(name), name, nil
	}
	return pod, &containerState{}, name, nil
}

// Logged returns the container whose log a request is for. It is nil for a pod that has no node yet.
func (k *Kubelets) Logged(key store.Key, name string, previous bool) (*containers.Container, error) {
	pod, cs, name, err := k.findContainer(key, name)
	if err != nil || pod.Spec.NodeName == "" {
		return nil, err
	}
	var status corev1.ContainerStatus
	all := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses, pod.Status.EphemeralContainerStatuses)
	for _, each := range all {
		if each.Name == name {
			status = each
		}
	}
	id := status.ContainerID
	state := status.LastTerminationState.Terminated
	problem := fmt.Sprintf("container %q in pod %q is ", name, pod.Name)
	switch {
	case previous && state == nil:
		return nil, apierrors.NewBadRequest(fmt.Sprintf("previous terminated container %q in pod %q not found", name, pod.Name))
	case previous:
		id = state.ContainerID
	case id != "":
		// The status names the container to read.
	case status.State.Waiting == nil:
		return nil, apierrors.NewBadRequest(problem + "not available")
	default:
		reason := status.State.Waiting.Reason
		switch reason {
		case "ErrImagePull":
			reason = "image can't be pulled"
		case "ImagePullBackOff":
			reason = "trying and failing to pull image"
		}
		return nil, apierrors.NewBadRequest(problem + "waiting to start: " + reason)
	}
	for _, c := range []*containers.Container{cs.Current, cs.Previous} {
		if c != nil && c.ID() == id {
			return c, nil
		}
	}
	return nil, apierrors.NewBadRequest("unable to retrieve container logs for " + id)
}

// Running returns a container that can be entered.
func (k *Kubelets) Running(key store.Key, name string) (*containers.Container, error) {
	pod, cs, name, err := k.findContainer(key, name)
	switch {
	case err != nil:
		return nil, err
	case pod.Spec.NodeName == "":
		return nil, apierrors.NewBadRequest(fmt.Sprintf("pod %s does not have a host assigned", pod.Name))
	case !cs.Current.IsRunning():
		return nil, apierrors.NewInternalError(fmt.Errorf("unable to upgrade connection: container not found (%q)", name))
	}
	return cs.Current, nil
}

// Containers returns the running containers of a pod, by name.
func (k *Kubelets) Containers(pod *corev1.Pod) map[string]*containers.Container {
	running := map[string]*containers.Container{}
	if state := k.stateOf(pod); state != nil {
		for _, cs := range state.Containers {
			if cs.Current.IsRunning() {
				running[cs.ContainerName] = cs.Current
			}
		}
	}
	return running
}

// Inside returns a pod's network, and one of its running containers.
func (k *Kubelets) Inside(key store.Key) (*network.Host, *containers.Container, error) {
	pod, ok := k.pods.Get(key)
	if !ok {
		return nil, nil, apierrors.NewNotFound(kinds.Pod.Resource(), key.Name)
	}
	running := k.Containers(pod)
	for container := range podstate.Containers(&pod.Spec) {
		if c := running[container.Name]; c != nil {
			return k.stateOf(pod).host, c, nil
		}
	}
	return nil, nil, errors.New("pod " + pod.Name + " has no running container")
}
