// Package namespace sets up new namespaces and empties deleted ones.
//
// A live namespace is given the ServiceAccount "default" and the ConfigMap "kube-root-ca.crt", again whenever they are
// lost. Kubernetes has a controller for each of those.
//
// A deleted namespace is Terminating for as long as spec.finalizers holds "kubernetes". The controller deletes its
// pods, then all its other objects, and reports what remains in the status. Once nothing does, it removes that
// finalizer and the namespace goes. One object whose own finalizer is never removed therefore keeps the namespace for
// ever. The real controller polls for what remains; this one is woken by each removal, but keeps to the same pace.
package namespace

import (
	"errors"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/access"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

const (
	accountName = "default"
	rootCAName  = "kube-root-ca.crt"

	rootCADescription = "Contains a CA bundle that can be used to verify the kube-apiserver " +
		"when using internal endpoints such as the internal service IP or kubernetes.default.svc. " +
		"No other usage is guaranteed across distributions of Kubernetes clusters."
)

type controller struct {
	env        *control.Env
	namespaces control.View[*corev1.Namespace]
	accounts   control.View[*corev1.ServiceAccount]
	configMaps control.View[*corev1.ConfigMap]
	leftovers  map[namespacedTable]*leftovers
}

// Start runs the controller.
func Start(env *control.Env) {
	c := &controller{
		env:        env,
		namespaces: control.ViewOf[*corev1.Namespace](env, kinds.Namespace),
		accounts:   control.ViewOf[*corev1.ServiceAccount](env, kinds.ServiceAccount),
		configMaps: control.ViewOf[*corev1.ConfigMap](env, kinds.ConfigMap),
		leftovers:  map[namespacedTable]*leftovers{},
	}
	queue := env.Loop.Register("namespace-controller", c.reconcile)
	queue.Watch(c.namespaces.Table)
	env.Store.Observe(func(table *store.Table, old, obj store.Object) {
		c.updateLeftovers(table, old, obj)
		if old == nil {
			return
		}
		isDefaultAccount := table == c.accounts.Table && old.GetName() == accountName
		isRootCA := table == c.configMaps.Table && old.GetName() == rootCAName
		namespace, ok := c.namespaces.Named("", old.GetNamespace())
		if ok && (isDefaultAccount || isRootCA || namespace.DeletionTimestamp != nil) {
			queue.Add(store.KeyOf(namespace))
		}
	})
}

func (c *controller) reconcile(key store.Key) (control.Result, error) {
	namespace, ok := c.namespaces.Get(key)
	switch {
	case !ok:
		return control.Result{}, nil
	case namespace.DeletionTimestamp != nil:
		return c.terminate(namespace)
	}
	return control.Result{}, errors.Join(c.ensureAccount(namespace.Name), c.ensureRootCA(namespace.Name))
}

func (c *controller) ensureAccount(namespace string) (err error) {
	if _, ok := c.accounts.Named(namespace, accountName); !ok {
		_, err = c.accounts.Create(&corev1.ServiceAccount{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: accountName},
		})
	}
	return err
}

func (c *controller) ensureRootCA(namespace string) (err error) {
	data := map[string]string{"ca.crt": access.RootCA}
	existing, ok := c.configMaps.Named(namespace, rootCAName)
	switch {
	case !ok:
		_, err = c.configMaps.Create(&corev1.ConfigMap{
			Data: data,
			ObjectMeta: metav1.ObjectMeta{
				Namespace:   namespace,
				Name:        rootCAName,
				Annotations: map[string]string{"kubernetes.io/description": rootCADescription},
			},
		})
	case !maps.Equal(existing.Data, data):
		_, err = c.configMaps.Edit(existing, func(cm *corev1.ConfigMap) { cm.Data = data })
	}
	return err
}
