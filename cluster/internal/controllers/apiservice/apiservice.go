// Package apiservice keeps an APIService for each version of a group that the cluster itself serves, as the
// aggregator's auto-registration does.
//
// Those of the built-in groups are stored when the cluster is made. Those of custom resources come and go with their
// definitions. All are local, and so always available. An APIService that a user creates is left alone.
package apiservice

import (
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	registrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

const managedLabel = "kube-aggregator.kubernetes.io/automanaged"

// Install stores the APIServices of the built-in groups. It bypasses the API server, which keeps a new cluster fast.
func Install(env *control.Env) {
	table := env.Store.Table(kinds.APIService.Resource())
	versions := []schema.GroupVersion{
		{Group: "authentication.k8s.io", Version: "v1"},
		{Group: "authorization.k8s.io", Version: "v1"},
	}
	for _, kind := range env.API.Catalog.All() {
		if version := kind.GroupVersion(); kind != kinds.APIService && !slices.Contains(versions, version) {
			versions = append(versions, version)
		}
	}
	for _, version := range versions {
		service := newLocalAPIService(env, version, "onstart")
		service.SetGroupVersionKind(kinds.APIService.GroupVersionKind)
		service.UID = env.Dice.Fixed(kinds.APIService.Plural, service.Name).UID()
		service.CreationTimestamp = env.Clock.Stamp()
		table.Put(service)
	}
}

func nameOf(version schema.GroupVersion) string { return version.Version + "." + version.Group }

func newLocalAPIService(env *control.Env, version schema.GroupVersion, managed string) *registrationv1.APIService {
	return &registrationv1.APIService{
		ObjectMeta: metav1.ObjectMeta{Name: nameOf(version), Labels: map[string]string{managedLabel: managed}},
		Spec: registrationv1.APIServiceSpec{
			Group:                version.Group,
			Version:              version.Version,
			GroupPriorityMinimum: 1000,
			VersionPriority:      100,
		},
		Status: registrationv1.APIServiceStatus{Conditions: []registrationv1.APIServiceCondition{{
			Type:               registrationv1.Available,
			Status:             registrationv1.ConditionTrue,
			LastTransitionTime: env.Clock.Stamp(),
			Reason:             "Local",
			Message:            "Local APIServices are always available",
		}}},
	}
}

type controller struct {
	env      *control.Env
	services control.View[*registrationv1.APIService]
}

// Start runs the controller that follows custom resources.
func Start(env *control.Env) {
	c := &controller{env: env, services: control.ViewOf[*registrationv1.APIService](env, kinds.APIService)}
	queue := env.Loop.Register("autoregister", c.reconcile)
	definitions := control.ViewOf[*apiextensionsv1.CustomResourceDefinition](env, kinds.CustomResourceDefinition)
	definitions.Observe(func(old, crd *apiextensionsv1.CustomResourceDefinition) {
		for _, crd := range []*apiextensionsv1.CustomResourceDefinition{old, crd} {
			if crd == nil {
				continue
			}
			for _, version := range crd.Spec.Versions {
				queue.Add(store.Key{Name: nameOf(schema.GroupVersion{Group: crd.Spec.Group, Version: version.Name})})
			}
		}
	})
}

// reconcile creates the APIService of a version that is served, and deletes that of one that no longer is.
func (c *controller) reconcile(key store.Key) (control.Result, error) {
	var version schema.GroupVersion
	version.Version, version.Group, _ = strings.Cut(key.Name, ".")
	served := c.env.API.Catalog.Serves(version)
	service, exists := c.services.Get(key)
	switch {
	case served && !exists:
		if _, err := c.services.Create(newLocalAPIService(c.env, version, "true")); err != nil {
			return control.Result{}, err
		}
		return control.Result{}, c.services.UpdateStatus(newLocalAPIService(c.env, version, "true"))
	case !served && exists && service.Labels[managedLabel] == "true":
		return control.Result{}, c.services.Delete(service)
	}
	return control.Result{}, nil
}
