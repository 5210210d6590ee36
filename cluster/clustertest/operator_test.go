package clustertest_test

import (
	"context"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/starkube/starkube/cluster/clustertest"
)

const definition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: sites.example.com}, spec: {
  group: example.com, scope: Namespaced, names: {kind: Site, plural: sites}, versions: [{name: v1, served: true, storage: true,
  subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

func object(manifest string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(manifest), obj); err != nil {
		panic(err)
	}
	return obj
}

func newSite() *unstructured.Unstructured { return object(`{apiVersion: example.com/v1, kind: Site}`) }

// operator gives each Site a Deployment, and reports how many of its pods are ready.
type operator struct{ client.Client }

func (o operator) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	site := newSite()
	if err := o.Get(ctx, request.NamespacedName, site); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	replicas, _, _ := unstructured.NestedInt64(site.Object, "spec", "replicas")
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: request.Namespace, Name: request.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, o, deployment, func() error {
		if spec, labels := &deployment.Spec, map[string]string{"site": request.Name}; spec.Selector == nil {
			spec.Selector, spec.Template.Labels = &metav1.LabelSelector{MatchLabels: labels}, labels
			spec.Template.Spec.Containers = []corev1.Container{{Name: "web", Image: "nginx"}}
		}
		deployment.Spec.Replicas = ptr.To(int32(replicas))
		return controllerutil.SetControllerReference(site, deployment, o.Scheme())
	})
	if err != nil {
		return reconcile.Result{}, err
	}
	site.Object["status"] = map[string]any{"ready": int64(deployment.Status.ReadyReplicas)}
	return reconcile.Result{}, o.Status().Update(ctx, site)
}

func TestAnOperator(t *testing.T) {
	cluster, restConfig := clustertest.New(t)
	ctx := t.Context()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	eventually := func(what string, holds func() bool) {
		t.Helper()
		if wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return holds(), cluster.Settle(ctx) }) != nil {
			t.Fatal("never came true:", what)
		}
	}
	direct, err := client.New(restConfig, client.Options{})
	check(err)
	check(direct.Create(ctx, object(definition)))

	mgr, err := manager.New(restConfig, manager.Options{Metrics: metrics.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: ptr.To(true)}})
	check(err)
	check(builder.ControllerManagedBy(mgr).For(newSite()).Owns(&appsv1.Deployment{}).Complete(operator{mgr.GetClient()}))
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(ctx) }()
	t.Cleanup(func() { check(<-stopped) })

	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}
	site := object(`{apiVersion: example.com/v1, kind: Site, metadata: {namespace: shop, name: front}, spec: {replicas: 3}}`)
	check(direct.Create(ctx, namespace))
	check(direct.Create(ctx, site))
	eventually("three pods are ready", func() bool {
		check(direct.Get(ctx, client.ObjectKeyFromObject(site), site))
		ready, _, _ := unstructured.NestedInt64(site.Object, "status", "ready")
		return ready == 3
	})

	check(direct.Delete(ctx, site))
	eventually("the pods are collected", func() bool {
		var pods corev1.PodList
		check(direct.List(ctx, &pods, client.InNamespace("shop")))
		return len(pods.Items) == 0
	})

	check(direct.Delete(ctx, namespace))
	eventually("the namespace is gone", func() bool {
		return apierrors.IsNotFound(direct.Get(ctx, client.ObjectKeyFromObject(namespace), namespace))
	})
}
