package kinds

// Builtin lists the kinds that every cluster serves, in the order of discovery.
var Builtin = []*Kind{
	ConfigMap, Event, Namespace, Node, PersistentVolumeClaim, PersistentVolume, Pod, ReplicationController, Secret,
	ServiceAccount, Service, Deployment, ReplicaSet, StorageClass, PriorityClass,
}
