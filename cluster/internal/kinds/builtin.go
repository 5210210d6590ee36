package kinds

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// Builtin lists the kinds that every cluster serves, in the order of discovery.
var Builtin = []*Kind{Namespace, Node, Pod, ReplicationController, Service, ServiceAccount, ConfigMap, Secret, Event, PersistentVolume, PersistentVolumeClaim, Deployment, ReplicaSet, StorageClass, PriorityClass}

// The built-in kinds.
var (
	Namespace = define(definition[corev1.Namespace]{
		gvk: corev1.SchemeGroupVersion.WithKind("Namespace"), plural: "namespaces", shortNames: []string{"ns"}, clusterScope: true,
		status: statusAt(func(o *corev1.Namespace) *corev1.NamespaceStatus { return &o.Status }),
	})
	Node = define(definition[corev1.Node]{
		gvk: corev1.SchemeGroupVersion.WithKind("Node"), plural: "nodes", shortNames: []string{"no"}, clusterScope: true,
		status: statusAt(func(o *corev1.Node) *corev1.NodeStatus { return &o.Status }),
	})
	Pod = define(definition[corev1.Pod]{
		gvk: corev1.SchemeGroupVersion.WithKind("Pod"), plural: "pods", shortNames: []string{"po"},
		status: statusAt(func(o *corev1.Pod) *corev1.PodStatus { return &o.Status }),
	})
	ReplicationController = define(definition[corev1.ReplicationController]{
		gvk: corev1.SchemeGroupVersion.WithKind("ReplicationController"), plural: "replicationcontrollers", shortNames: []string{"rc"},
		status: statusAt(func(o *corev1.ReplicationController) *corev1.ReplicationControllerStatus { return &o.Status }),
	})
	Service = define(definition[corev1.Service]{
		gvk: corev1.SchemeGroupVersion.WithKind("Service"), plural: "services", shortNames: []string{"svc"},
		status: statusAt(func(o *corev1.Service) *corev1.ServiceStatus { return &o.Status }),
	})
	ServiceAccount = define(definition[corev1.ServiceAccount]{
		gvk: corev1.SchemeGroupVersion.WithKind("ServiceAccount"), plural: "serviceaccounts", shortNames: []string{"sa"},
	})
	ConfigMap = define(definition[corev1.ConfigMap]{
		gvk: corev1.SchemeGroupVersion.WithKind("ConfigMap"), plural: "configmaps", shortNames: []string{"cm"},
	})
	Secret = define(definition[corev1.Secret]{
		gvk: corev1.SchemeGroupVersion.WithKind("Secret"), plural: "secrets",
	})
	Event = define(definition[corev1.Event]{
		gvk: corev1.SchemeGroupVersion.WithKind("Event"), plural: "events", shortNames: []string{"ev"},
	})
	PersistentVolume = define(definition[corev1.PersistentVolume]{
		gvk: corev1.SchemeGroupVersion.WithKind("PersistentVolume"), plural: "persistentvolumes", shortNames: []string{"pv"}, clusterScope: true,
		status: statusAt(func(o *corev1.PersistentVolume) *corev1.PersistentVolumeStatus { return &o.Status }),
	})
	PersistentVolumeClaim = define(definition[corev1.PersistentVolumeClaim]{
		gvk: corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"), plural: "persistentvolumeclaims", shortNames: []string{"pvc"},
		status: statusAt(func(o *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaimStatus { return &o.Status }),
	})
	Deployment = define(definition[appsv1.Deployment]{
		gvk: appsv1.SchemeGroupVersion.WithKind("Deployment"), plural: "deployments", shortNames: []string{"deploy"},
		status: statusAt(func(o *appsv1.Deployment) *appsv1.DeploymentStatus { return &o.Status }),
	})
	ReplicaSet = define(definition[appsv1.ReplicaSet]{
		gvk: appsv1.SchemeGroupVersion.WithKind("ReplicaSet"), plural: "replicasets", shortNames: []string{"rs"},
		status: statusAt(func(o *appsv1.ReplicaSet) *appsv1.ReplicaSetStatus { return &o.Status }),
	})
	StorageClass = define(definition[storagev1.StorageClass]{
		gvk: storagev1.SchemeGroupVersion.WithKind("StorageClass"), plural: "storageclasses", shortNames: []string{"sc"}, clusterScope: true,
	})
	PriorityClass = define(definition[schedulingv1.PriorityClass]{
		gvk: schedulingv1.SchemeGroupVersion.WithKind("PriorityClass"), plural: "priorityclasses", shortNames: []string{"pc"}, clusterScope: true,
	})
)
