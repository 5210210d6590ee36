package kinds

import (
	"time"

	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

// APIService hands a group of the API to another server. It is only stored: no request is passed on.
var APIService = define(definition[apiregistrationv1.APIService]{
	gvk:          apiregistrationv1.SchemeGroupVersion.WithKind("APIService"),
	plural:       "apiservices",
	categories:   []string{"api-extensions"},
	clusterScope: true,
	status:       statusAt(func(api *apiregistrationv1.APIService) *apiregistrationv1.APIServiceStatus { return &api.Status }),
	name:         check.PathSegmentName,
	defaults:     apiregistrationv1.SetObjectDefaults_APIService,
	validate: func(root check.At, api *apiregistrationv1.APIService) {
		at, spec := root.In("spec"), &api.Spec
		if name := spec.Version + "." + spec.Group; api.Name != name {
			root.In("metadata", "name").Invalidf(api.Name, "must be `spec.version+\".\"+spec.group`: %q", name)
		}
		if spec.GroupPriorityMinimum <= 0 || spec.GroupPriorityMinimum > 20000 {
			at.In("groupPriorityMinimum").Invalid(spec.GroupPriorityMinimum, "must be positive and less than 20000")
		}
		if spec.VersionPriority <= 0 || spec.VersionPriority > 1000 {
			at.In("versionPriority").Invalid(spec.VersionPriority, "must be positive and less than 1000")
		}
	},
	columns: "Name, Service, Available, Age",
	cells: func(api *apiregistrationv1.APIService, now time.Time) []any {
		service, available := "Local", "True"
		if ref := api.Spec.Service; ref != nil {
			service, available = ref.Namespace+"/"+ref.Name, "Unknown"
		}
		for _, condition := range api.Status.Conditions {
			if available = string(condition.Status); condition.Status != apiregistrationv1.ConditionTrue && condition.Reason != "" {
				available += " (" + condition.Reason + ")"
			}
		}
		return []any{api.Name, service, available, age(api, now)}
	},
})
