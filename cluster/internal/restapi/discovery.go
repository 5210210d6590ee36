package restapi

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/profile"
	"github.com/starkube/starkube/cluster/internal/core"
)

const aggregatedDiscovery = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"

// discover serves /api and /apis, and the groups and versions below them.
func discover(apis servedAPIs, w *responder, path []string, accept string) (*http.Response, error) {
	legacy := path[0] == "api"
	groups := slices.DeleteFunc(apis.groups(), func(group discoveryv2.APIGroupDiscovery) bool {
		return legacy != (group.Name == "")
	})
	switch {
	case len(path) == 1 && strings.Contains(accept, aggregatedDiscovery):
		list := discoveryv2.APIGroupDiscoveryList{Items: groups}
		list.APIVersion, list.Kind = "apidiscovery.k8s.io/v2", "APIGroupDiscoveryList"
		response, err := w.reply(http.StatusOK, list)
		if err == nil {
			response.Header.Set("Content-Type", aggregatedDiscovery)
		}
		return response, err
	case len(path) == 1 && legacy:
		return w.reply(http.StatusOK, metav1.APIVersions{
			TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: []string{"v1"},
			ServerAddressByClientCIDRs: []metav1.ServerAddressByClientCIDR{{
				ClientCIDR:    "0.0.0.0/0",
				ServerAddress: "172.18.0.2:6443",
			}},
		})
	case len(path) == 1:
		list := metav1.APIGroupList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroupList"}}
		for _, group := range groups {
			list.Groups = append(list.Groups, apiGroup(group))
		}
		return w.reply(http.StatusOK, list)
	}
	wanted := strings.Join(path[1:], "/")
	for _, group := range groups {
		if group.Name == wanted {
			plain := apiGroup(group)
			plain.APIVersion, plain.Kind = "v1", "APIGroup"
			return w.reply(http.StatusOK, plain)
		}
		for _, v := range group.Versions {
			if gv := (schema.GroupVersion{Group: group.Name, Version: v.Version}); gv.String() == wanted {
				return w.reply(http.StatusOK, apiResourceList(gv, v.Resources))
			}
		}
	}
	return nil, noSuchPath()
}

// servedAPIs is what a cluster serves at one moment.
type servedAPIs struct {
	version profile.Profile
	stored  []*kinds.Kind
}

func servedBy(c *core.Cluster) servedAPIs {
	apis, _ := core.Get(c, func(p *core.Parts) (servedAPIs, error) {
		return servedAPIs{version: p.API.Catalog.Profile(), stored: p.API.Catalog.All()}, nil
	})
	return apis
}

// groups describes all that is served, with each group's preferred version first.
func (apis servedAPIs) groups() (groups []discoveryv2.APIGroupDiscovery) {
	for _, kind := range append(apis.withVirtualKinds(), kinds.NodeMetrics, kinds.PodMetrics) {
		i := slices.IndexFunc(groups, func(group discoveryv2.APIGroupDiscovery) bool { return group.Name == kind.Group })
		if i < 0 {
			i = len(groups)
			groups = append(groups, discoveryv2.APIGroupDiscovery{ObjectMeta: metav1.ObjectMeta{Name: kind.Group}})
		}
		group := &groups[i]
		j := slices.IndexFunc(group.Versions, func(v discoveryv2.APIVersionDiscovery) bool { return v.Version == kind.Version })
		if j < 0 {
			j = len(group.Versions)
			added := discoveryv2.APIVersionDiscovery{Version: kind.Version, Freshness: discoveryv2.DiscoveryFreshnessCurrent}
			group.Versions = append(group.Versions, added)
		}
		group.Versions[j].Resources = append(group.Versions[j].Resources, describeResource(kind))
	}
	for _, group := range groups {
		slices.SortFunc(group.Versions, func(a, b discoveryv2.APIVersionDiscovery) int {
			return version.CompareKubeAwareVersionStrings(b.Version, a.Version)
		})
	}
	return groups
}

func describeResource(kind *kinds.Kind) discoveryv2.APIResourceDiscovery {
	resource := discoveryv2.APIResourceDiscovery{
		Resource: kind.Plural, SingularResource: kind.Singular, ResponseKind: (*metav1.GroupVersionKind)(&kind.GroupVersionKind),
		Scope: discoveryv2.ScopeCluster, Verbs: kind.Verbs, ShortNames: kind.ShortNames, Categories: kind.Categories,
	}
	if kind.Namespaced {
		resource.Scope = discoveryv2.ScopeNamespace
	}
	for _, s := range subresourcesOf(kind) {
		body := kind.GroupVersion().WithKind(s.body.Kind)
		if s.body.Version != "" {
			body = s.body
		}
		resource.Subresources = append(resource.Subresources,
			discoveryv2.APISubresourceDiscovery{
				Subresource:  s.name,
				ResponseKind: (*metav1.GroupVersionKind)(&body),
				Verbs:        s.verbNames(),
			})
	}
	return resource
}

func apiGroup(group discoveryv2.APIGroupDiscovery) metav1.APIGroup {
	plain := metav1.APIGroup{Name: group.Name}
	for _, v := range group.Versions {
		plain.Versions = append(plain.Versions, metav1.GroupVersionForDiscovery{
			GroupVersion: group.Name + "/" + v.Version,
			Version:      v.Version,
		})
	}
	plain.PreferredVersion = plain.Versions[0]
	return plain
}

func apiResourceList(gv schema.GroupVersion, resources []discoveryv2.APIResourceDiscovery) metav1.APIResourceList {
	list := metav1.APIResourceList{
		TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
		GroupVersion: gv.String(),
	}
	for _, r := range resources {
		namespaced := r.Scope == discoveryv2.ScopeNamespace
		list.APIResources = append(list.APIResources, metav1.APIResource{
			Name: r.Resource, SingularName: r.SingularResource, Namespaced: namespaced, Kind: r.ResponseKind.Kind,
			Verbs: r.Verbs, ShortNames: r.ShortNames, Categories: r.Categories,
		})
		for _, s := range r.Subresources {
			plain := metav1.APIResource{
				Name:       r.Resource + "/" + s.Subresource,
				Namespaced: namespaced,
				Kind:       s.ResponseKind.Kind,
				Verbs:      s.Verbs,
			}
			if s.ResponseKind.Group != gv.Group {
				plain.Group, plain.Version = s.ResponseKind.Group, s.ResponseKind.Version
			}
			list.APIResources = append(list.APIResources, plain)
		}
	}
	slices.SortFunc(list.APIResources, func(a, b metav1.APIResource) int { return cmp.Compare(a.Name, b.Name) })
	return list
}
