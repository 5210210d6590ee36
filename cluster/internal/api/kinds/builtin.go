package kinds

// Builtin lists the kinds that every cluster serves, a group to a line, in the order of discovery.
var Builtin = []*Kind{
	ComponentStatus, ConfigMap, Endpoints, Event, LimitRange, Namespace, Node, PersistentVolumeClaim, PersistentVolume, Pod, PodTemplate,
	ReplicationController, ResourceQuota, Secret, ServiceAccount, Service,
	APIService,
	ControllerRevision, DaemonSet, Deployment, ReplicaSet, StatefulSet,
	EventV1,
	HorizontalPodAutoscaler, HorizontalPodAutoscalerV1,
	CronJob, Job,
	CertificateSigningRequest,
	IngressClass, Ingress, IPAddress, NetworkPolicy, ServiceCIDR,
	PodDisruptionBudget,
	ClusterRoleBinding, ClusterRole, RoleBinding, Role,
	CSIDriver, CSINode, CSIStorageCapacity, StorageClass, VolumeAttachment, VolumeAttributesClass,
	MutatingWebhookConfiguration, ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding, ValidatingWebhookConfiguration,
	CustomResourceDefinition,
	PriorityClass,
	Lease,
	RuntimeClass,
	EndpointSlice,
	DeviceClass, ResourceClaim, ResourceClaimTemplate, ResourceSlice,
	FlowSchema, PriorityLevelConfiguration,
}
