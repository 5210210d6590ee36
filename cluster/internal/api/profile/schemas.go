package profile

import (
	"reflect"
	"slices"
)

// requirements says whether the default version publishes a field as required, where the libraries say otherwise.
var requirements = map[string]bool{
	"ControllerRevision.data":                                false,
	"ControllerRevision.revision":                            true,
	"CronJob.spec":                                           false,
	"DaemonSet.spec":                                         false,
	"DaemonSetCondition.status":                              true,
	"DaemonSetCondition.type":                                true,
	"Deployment.spec":                                        false,
	"DeploymentCondition.status":                             true,
	"DeploymentCondition.type":                               true,
	"DeviceClass.spec":                                       true,
	"EndpointSlice.endpoints":                                true,
	"FlowSchema.spec":                                        false,
	"FlowSchemaCondition.type":                               false,
	"HorizontalPodAutoscaler.spec":                           false,
	"IPAddress.spec":                                         false,
	"LimitedPriorityLevelConfiguration.limitResponse":        false,
	"PodDisruptionBudgetStatus.currentHealthy":               true,
	"PodDisruptionBudgetStatus.desiredHealthy":               true,
	"PodDisruptionBudgetStatus.disruptionsAllowed":           true,
	"PodDisruptionBudgetStatus.expectedPods":                 true,
	"PodFailurePolicyOnPodConditionsPattern.status":          true,
	"PriorityClass.value":                                    true,
	"PriorityLevelConfiguration.spec":                        false,
	"PriorityLevelConfigurationCondition.type":               false,
	"ReplicaSet.spec":                                        false,
	"ReplicaSetCondition.status":                             true,
	"ReplicaSetCondition.type":                               true,
	"ResourceClaim.spec":                                     true,
	"ResourceClaimTemplate.spec":                             true,
	"ResourceClaimTemplateSpec.spec":                         true,
	"RoleRef.apiGroup":                                       true,
	"StatefulSet.spec":                                       false,
	"StatefulSetCondition.status":                            true,
	"StatefulSetCondition.type":                              true,
	"ValidatingAdmissionPolicyBinding.spec":                  false,
	"ValidatingAdmissionPolicyBindingSpec.policyName":        false,
	"ValidatingAdmissionPolicyBindingSpec.validationActions": false,
}

// Requires reports whether a field is published as required, given what the libraries say. Every version is validated as
// the default one, and so publishes the same.
func Requires(owner reflect.Type, name string, inLibraries bool) bool {
	if required, differs := requirements[owner.Name()+"."+name]; differs {
		return required
	}
	return inLibraries
}

// laterValues are the values of enumerations that validation refuses, since they came after the default version.
var laterValues = map[string][]any{
	"DeviceTaintEffect":             {"None"},
	"StatefulSetUpdateStrategyType": {"Recreate"},
	"TolerationOperator":            {"Gt", "Lt"},
}

// Values returns those of an enumeration's values in the libraries that are published.
func Values(enumeration reflect.Type, inLibraries []any) []any {
	return slices.DeleteFunc(slices.Clone(inLibraries), func(value any) bool {
		return slices.Contains(laterValues[enumeration.Name()], value)
	})
}
