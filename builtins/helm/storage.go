package helm

import (
	"context"
	"slices"
	"strconv"
	"time"

	anyrelease "helm.sh/helm/v4/pkg/release"
	release "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// storage keeps releases in Secrets, as Helm does, with the cluster's times in place of the wall clock's.
func (r *run) storage(secrets typedcorev1.SecretInterface) *storage.Storage {
	inner := driver.NewSecrets(datedSecrets{secrets, r})
	inner.SetLogger(r.log.Handler())
	store := storage.Init(datedReleases{inner, r})
	store.SetLogger(r.log.Handler())
	return store
}

// redate replaces the times that the library has read from the wall clock, which alone carry a monotonic reading.
// It is called before a release is stored or shown, and before the cluster's clock moves.
func (r *run) redate(more ...anyrelease.Releaser) {
	for _, added := range more {
		if rel, _ := added.(*release.Release); rel != nil && !slices.Contains(r.stored, rel) {
			r.stored = append(r.stored, rel)
			sortNotes(rel)
		}
	}
	for _, rel := range r.stored {
		times := []*time.Time{&rel.Info.FirstDeployed, &rel.Info.LastDeployed, &rel.Info.Deleted}
		for _, hook := range rel.Hooks {
			times = append(times, &hook.LastRun.StartedAt, &hook.LastRun.CompletedAt)
		}
		for _, t := range times {
			if *t != t.Round(0) { //nolint:staticcheck // Equal would ignore the reading
				*t = r.cluster.Now().UTC()
			}
		}
	}
}

type datedReleases struct {
	driver.Driver
	run *run
}

func (d datedReleases) Create(key string, rel anyrelease.Releaser) error {
	d.run.redate(rel)
	d.run.created, _ = rel.(*release.Release)
	return d.Driver.Create(key, rel)
}

func (d datedReleases) Update(key string, rel anyrelease.Releaser) error {
	d.run.redate(rel)
	return d.Driver.Update(key, rel)
}

type datedSecrets struct {
	typedcorev1.SecretInterface
	run *run
}

func (s datedSecrets) Create(ctx context.Context, secret *corev1.Secret, options metav1.CreateOptions) (*corev1.Secret, error) {
	secret.Labels["createdAt"] = strconv.FormatInt(s.run.cluster.Now().Unix(), 10)
	options.FieldManager = "helm"
	return s.SecretInterface.Create(ctx, secret, options)
}

func (s datedSecrets) Update(ctx context.Context, secret *corev1.Secret, options metav1.UpdateOptions) (*corev1.Secret, error) {
	secret.Labels["modifiedAt"] = strconv.FormatInt(s.run.cluster.Now().Unix(), 10)
	options.FieldManager = "helm"
	return s.SecretInterface.Update(ctx, secret, options)
}
