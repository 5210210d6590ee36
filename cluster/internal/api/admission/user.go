package admission

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

// controllerNames holds the service accounts that are not named "KIND-controller".
var controllerNames = map[string]string{
	"Endpoints":               "endpoint-controller",
	"DaemonSet":               "daemon-set-controller",
	"ReplicationController":   "replication-controller",
	"HorizontalPodAutoscaler": "horizontal-pod-autoscaler",
	"PodDisruptionBudget":     "disruption-controller",
	"PersistentVolume":        "persistent-volume-binder",
	"PersistentVolumeClaim":   "persistent-volume-binder",
}

// user is who writes. A controller's write is attributed to the component that would make it on a real cluster, as far
// as the object tells.
func (r *Request) user() user.Info {
	if r.User != nil {
		return r.User
	}
	pod, isPod := r.Object.(*corev1.Pod)
	owner := metav1.GetControllerOfNoCopy(r.Object)
	isLastDeletion := isPod && r.Operation == admission.Delete && r.Old.GetDeletionTimestamp() != nil
	switch {
	case isPod && pod.Spec.NodeName == "" && (r.Subresource == "binding" || r.Subresource == "status"):
		return &user.DefaultInfo{Name: user.KubeScheduler, Groups: []string{user.AllAuthenticated}}
	case isPod && pod.Spec.NodeName != "" && (r.Subresource == "status" || isLastDeletion):
		return nodeUser(pod.Spec.NodeName)
	case r.Kind == kinds.Node:
		return nodeUser(r.Object.GetName())
	case r.Subresource == "scale":
		return controllerUser(kinds.HorizontalPodAutoscaler.Kind)
	case r.Subresource == "status", r.Kind.Kind == "Endpoints", r.Kind.Kind == "EndpointSlice":
		return controllerUser(r.Kind.Kind)
	case owner != nil:
		return controllerUser(owner.Kind)
	}
	return &user.DefaultInfo{Name: user.KubeControllerManager, Groups: []string{user.AllAuthenticated}}
}

func nodeUser(node string) user.Info {
	return &user.DefaultInfo{Name: "system:node:" + node, Groups: []string{user.NodesGroup, user.AllAuthenticated}}
}

func controllerUser(kind string) user.Info {
	name, isIrregular := controllerNames[kind]
	if !isIrregular {
		name = strings.ToLower(kind) + "-controller"
	}
	groups := append(serviceaccount.MakeGroupNames(metav1.NamespaceSystem), user.AllAuthenticated)
	return &user.DefaultInfo{Name: serviceaccount.MakeUsername(metav1.NamespaceSystem, name), Groups: groups}
}
