package clustertest_test

import (
	"errors"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/starkube/starkube/cluster/clustertest"
)

// fatesOfUpdates makes 60 updates over a flaky connection, and says what became of each.
func fatesOfUpdates(t *testing.T, seed int64, share float64) (fates []string) {
	synctest.Test(t, func(t *testing.T) {
		_, config := clustertest.New(t)
		sound := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("default")
		flaky := kubernetes.NewForConfigOrDie(clustertest.Flaky(config, seed, share)).CoreV1().ConfigMaps("default")
		counter := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "counter"}}
		_, err := sound.Create(t.Context(), counter, metav1.CreateOptions{})
		succeed(t, err)
		for i := range 60 {
			counter.Data = map[string]string{"count": strconv.Itoa(i)}
			began := time.Now()
			_, failure := flaky.Update(t.Context(), counter, metav1.UpdateOptions{})
			stored, err := sound.Get(t.Context(), "counter", metav1.GetOptions{})
			succeed(t, err)
			switch isStored := stored.Data["count"] == strconv.Itoa(i); {
			case failure == nil && isStored && time.Since(began) >= time.Second:
				fates = append(fates, "throttled")
			case failure == nil && isStored:
				fates = append(fates, "done")
			case errors.Is(failure, syscall.ECONNRESET) && isStored:
				fates = append(fates, "reply lost")
			case !isStored:
				fates = append(fates, string(apierrors.ReasonForError(failure)))
			default:
				t.Errorf("an update was stored, and failed with %v", failure)
			}
		}
	})
	return fates
}

func TestFlakyRequests(t *testing.T) {
	fates := fatesOfUpdates(t, 1, 0.5)
	if got := sets.New(fates...); !got.Equal(sets.New("done", "throttled", "reply lost", "Conflict", "InternalError")) {
		t.Errorf("the fates are %q", sets.List(got))
	}
	if !slices.Equal(fates, fatesOfUpdates(t, 1, 0.5)) || slices.Equal(fates, fatesOfUpdates(t, 2, 0.5)) {
		t.Error("the seed does not decide the faults")
	}
	if got := slices.Compact(fatesOfUpdates(t, 1, 0)); !slices.Equal(got, []string{"done"}) {
		t.Errorf("with no share of faults, the fates are %q", got)
	}
}

func TestFlakyWatches(t *testing.T) {
	for _, contentType := range []string{"application/json", "application/vnd.kubernetes.protobuf"} {
		synctest.Test(t, func(t *testing.T) {
			_, config := clustertest.New(t)
			config.ContentType = contentType
			flaky := kubernetes.NewForConfigOrDie(clustertest.Flaky(config, 1, 0.5)).CoreV1().ConfigMaps("default")
			fates := sets.New[string]()
			for range 60 {
				watcher, err := flaky.Watch(t.Context(), metav1.ListOptions{})
				if err != nil {
					continue
				}
				began := time.Now()
				switch event, isOpen := <-watcher.ResultChan(); {
				case !isOpen:
					fates.Insert("broken")
				case event.Type == watch.Error:
					fates.Insert(string(apierrors.ReasonForError(apierrors.FromObject(event.Object))))
				case time.Since(began) >= time.Millisecond:
					fates.Insert("late")
				default:
					fates.Insert(event.Object.(*corev1.ConfigMap).Name)
				}
				watcher.Stop()
			}
			if !fates.Equal(sets.New("kube-root-ca.crt", "late", "broken", "Expired")) {
				t.Errorf("in %s, the fates are %q", contentType, sets.List(fates))
			}
		})
	}
}

func TestAnOperatorConvergesOverAFlakyConnection(t *testing.T) {
	for seed := range int64(5) {
		finalObjects(t, func(config *rest.Config) *rest.Config { return clustertest.Flaky(config, seed, 0.1) })
	}
}
