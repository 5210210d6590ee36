package system

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/apiserver"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

const apiServiceName = "kubernetes"

var namespaces = []string{metav1.NamespaceDefault, corev1.NamespaceNodeLease, metav1.NamespacePublic, metav1.NamespaceSystem}

// KeepEssentials puts back, as an API server does, its own Service and the system's namespaces when they are deleted.
func KeepEssentials(env *control.Env) {
	queue := env.Loop.Register("essentials", func(store.Key) (control.Result, error) { return control.Result{}, createEssentials(env) })
	for _, kind := range []*kinds.Kind{kinds.Namespace, kinds.Service, kinds.Endpoints, kinds.EndpointSlice} {
		env.Store.Table(kind.Resource()).Observe(func(old, obj store.Object) {
			if obj == nil && (old.GetName() == apiServiceName || slices.Contains(namespaces, old.GetName())) {
				queue.Add(store.Key{})
			}
		})
	}
}

func createEssentials(env *control.Env) (err error) {
	ensure := func(kind *kinds.Kind, obj kinds.Object) {
		if _, exists := env.Store.Table(kind.Resource()).Get(store.KeyOf(obj)); !exists {
			_, createErr := env.API.Create(kind, obj, apiserver.Options{})
			err = errors.Join(err, createErr)
		}
	}
	for _, name := range namespaces {
		ensure(kinds.Namespace, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	service, endpoints, slice := apiService(env.API.Admission.ServiceRange.Addr().Next().String())
	ensure(kinds.Service, service)
	ensure(kinds.Endpoints, endpoints)
	ensure(kinds.EndpointSlice, slice)
	return err
}

// MoveAPIService has the API server's own Service made again, at the first address of a new range.
func MoveAPIService(env *control.Env) error {
	services := control.ViewOf[*corev1.Service](env, kinds.Service)
	service, _ := services.Named(metav1.NamespaceDefault, apiServiceName)
	return services.Delete(service)
}

func apiService(clusterIP string) (*corev1.Service, *corev1.Endpoints, *discoveryv1.EndpointSlice) {
	const address, port = "172.18.0.2", 6443
	named := func(labels map[string]string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: apiServiceName, Labels: labels}
	}
	return &corev1.Service{
			ObjectMeta: named(map[string]string{"component": "apiserver", "provider": "kubernetes"}),
			Spec:       corev1.ServiceSpec{ClusterIP: clusterIP, Ports: []corev1.ServicePort{{Name: "https", Port: 443, TargetPort: intstr.FromInt32(port)}}},
		}, &corev1.Endpoints{
			ObjectMeta: named(map[string]string{discoveryv1.LabelSkipMirror: "true"}),
			Subsets:    []corev1.EndpointSubset{{Addresses: []corev1.EndpointAddress{{IP: address}}, Ports: []corev1.EndpointPort{{Name: "https", Port: port}}}},
		}, &discoveryv1.EndpointSlice{
			ObjectMeta: named(map[string]string{discoveryv1.LabelServiceName: apiServiceName}), AddressType: discoveryv1.AddressTypeIPv4,
			Endpoints: []discoveryv1.Endpoint{{Addresses: []string{address}, Conditions: discoveryv1.EndpointConditions{Ready: ptr.To(true)}}},
			Ports:     []discoveryv1.EndpointPort{{Name: ptr.To("https"), Port: ptr.To[int32](port)}},
		}
}
