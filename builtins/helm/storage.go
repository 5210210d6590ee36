package helm

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"time"

	anyrelease "helm.sh/helm/v4/pkg/release"
	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	kubeclient "github.com/starkube/starkube/builtins/internal/kube"
)

// releaseStore keeps track of the releases that a run stores.
type releaseStore struct {
	cluster kubeclient.Client
	log     *slog.Logger

	// stored holds the releases that the library may yet stamp with the wall clock.
	stored []*release.Release
	// created is the newest revision that the run has stored.
	created *release.Release
}

func newReleaseStore(r *run) *releaseStore {
	return &releaseStore{cluster: r.cluster, log: r.log}
}

// storage keeps releases in Secrets, as Helm does, with the cluster's times in place of the wall clock's.
func (rs *releaseStore) storage(secrets typedcorev1.SecretInterface) *storage.Storage {
	inner := driver.NewSecrets(datedSecrets{SecretInterface: secrets, cluster: rs.cluster})
	inner.SetLogger(rs.log.Handler())
	store := storage.Init(datedReleases{Driver: inner, releases: rs})
	store.SetLogger(rs.log.Handler())
	return store
}

// useClusterTimes replaces the times that the library has read from the wall clock, which alone carry a monotonic reading.
// It is called before a release is stored or shown, and before the cluster's clock moves.
func (rs *releaseStore) useClusterTimes(more ...anyrelease.Releaser) {
	for _, added := range more {
		if rel, _ := added.(*release.Release); rel != nil && !slices.Contains(rs.stored, rel) {
			rs.stored = append(rs.stored, rel)
			sortNotes(rel)
		}
	}
	for _, rel := range rs.stored {
		times := []*time.Time{&rel.Info.FirstDeployed, &rel.Info.LastDeployed, &rel.Info.Deleted}
		for _, hook := range rel.Hooks {
			times = append(times, &hook.LastRun.StartedAt, &hook.LastRun.CompletedAt)
		}
		for _, t := range times {
			if *t != t.Round(0) { //nolint:staticcheck // Equal would ignore the reading
				*t = rs.cluster.Now().UTC()
			}
		}
	}
}

type datedReleases struct {
	driver.Driver
	releases *releaseStore
}

func (d datedReleases) Create(key string, rel anyrelease.Releaser) error {
	d.releases.useClusterTimes(rel)
	d.releases.created, _ = rel.(*release.Release)
	return d.Driver.Create(key, rel)
}

func (d datedReleases) Update(key string, rel anyrelease.Releaser) error {
	d.releases.useClusterTimes(rel)
	return d.Driver.Update(key, rel)
}

type datedSecrets struct {
	typedcorev1.SecretInterface
	cluster kubeclient.Client
}

func (s datedSecrets) Create(ctx context.Context, secret *corev1.Secret, options metav1.CreateOptions) (*corev1.Secret, error) {
	secret.Labels["createdAt"] = strconv.FormatInt(s.cluster.Now().Unix(), 10)
	options.FieldManager = "helm"
	return s.SecretInterface.Create(ctx, secret, options)
}

func (s datedSecrets) Update(ctx context.Context, secret *corev1.Secret, options metav1.UpdateOptions) (*corev1.Secret, error) {
	secret.Labels["modifiedAt"] = strconv.FormatInt(s.cluster.Now().Unix(), 10)
	options.FieldManager = "helm"
	return s.SecretInterface.Update(ctx, secret, options)
}

// isReleasing holds from the first record of a new revision until its success or failure.
func (rs *releaseStore) isReleasing() bool {
	if rs.created == nil {
		return false
	}
	status := rs.created.Info.Status
	return status == common.StatusPendingInstall || status == common.StatusPendingUpgrade
}
