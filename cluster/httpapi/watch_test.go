package httpapi_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
)

func receive[T any](t *testing.T, events <-chan T) (event T) {
	t.Helper()
	select {
	case event = <-events:
	case <-time.After(time.Minute):
		t.Fatal("no event came")
	}
	return event
}

func (a *api) watch(options metav1.ListOptions) watch.Interface {
	w := must(a.secrets.Watch(a.Context(), options))
	a.Cleanup(w.Stop)
	return w
}

func (a *api) expect(w watch.Interface, want ...string) (last *corev1.Secret) {
	a.Helper()
	for _, want := range want {
		event := receive(a.T, w.ResultChan())
		last = event.Object.(*corev1.Secret)
		a.check("event", strings.TrimSpace(fmt.Sprint(event.Type, " ", last.Name)), want)
	}
	return last
}

// relabel writes to a secret as often as asked, by the direct path.
func (a *api) relabel(name string, times int) {
	obj := secret(name)
	for i := range times {
		obj.Labels = map[string]string{"count": strconv.Itoa(i)}
		must(a.cluster.Update(a.Context(), obj, metav1.UpdateOptions{}))
	}
}

func TestWatchResumes(t *testing.T) {
	everyWay(t, func(a *api) {
		since := a.create("a").ResourceVersion
		a.relabel("a", 2)
		a.create("b")
		all, selected := a.watch(metav1.ListOptions{ResourceVersion: since}), a.watch(metav1.ListOptions{ResourceVersion: since, LabelSelector: "count=0"})
		a.check("delete", a.secrets.Delete(a.Context(), "b", metav1.DeleteOptions{}), nil)
		a.expect(all, "MODIFIED a", "MODIFIED a", "ADDED b", "DELETED b")
		a.expect(selected, "ADDED a", "DELETED a")
	})
}

func TestStreamingListEndsWithABookmark(t *testing.T) {
	everyWay(t, func(a *api) {
		version := a.create("a").ResourceVersion
		w := a.watch(metav1.ListOptions{SendInitialEvents: new(true), AllowWatchBookmarks: true, ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan})
		a.create("b")
		mark := a.expect(w, "ADDED a", "BOOKMARK")
		a.check("bookmark", []string{mark.ResourceVersion, mark.Annotations[metav1.InitialEventsAnnotationKey]}, []string{version, "true"})
		a.expect(w, "ADDED b")
	})
}

func TestOldVersionIsGone(t *testing.T) {
	a := overTLS(t)
	since := a.create("a").ResourceVersion
	a.create("b")
	page := must(a.secrets.List(t.Context(), metav1.ListOptions{Limit: 1}))
	a.relabel("a", 12_000)
	event := receive(t, a.watch(metav1.ListOptions{ResourceVersion: since}).ResultChan())
	a.check("event", []any{event.Type, event.Object.(*metav1.Status).Code}, []any{watch.Error, http.StatusGone})
	_, err := a.secrets.List(t.Context(), metav1.ListOptions{Limit: 1, Continue: page.Continue})
	a.check("an old page has expired", apierrors.IsResourceExpired(err), true)
}

func TestSlowWatcherIsDropped(t *testing.T) {
	a := inProcess(t)
	a.create("a")
	stream := must(a.client.CoreV1().RESTClient().Get().RequestURI("/api/v1/namespaces/test/secrets?watch=true").Stream(t.Context()))
	a.relabel("a", 21_000)
	a.check("what is left to read before the end", len(must(io.ReadAll(stream))), 0)
}

func TestInformer(t *testing.T) {
	everyWay(t, func(a *api) {
		a.create("before")
		factory := informers.NewSharedInformerFactoryWithOptions(a.client, 0, informers.WithNamespace("test"))
		seen := make(chan string, 10)
		must(factory.Core().V1().Secrets().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    func(obj any) { seen <- "add " + obj.(*corev1.Secret).Name },
			UpdateFunc: func(_, obj any) { seen <- "update " + obj.(*corev1.Secret).Name },
			DeleteFunc: func(obj any) { seen <- "delete " + obj.(*corev1.Secret).Name },
		}))
		ctx, stop := context.WithCancel(a.Context())
		defer factory.Shutdown()
		defer stop()
		factory.Start(ctx.Done())
		a.check("event", receive(a.T, seen), "add before")
		a.relabel("before", 1)
		a.check("event", receive(a.T, seen), "update before")
		a.check("delete", a.secrets.Delete(ctx, "before", metav1.DeleteOptions{}), nil)
		a.check("event", receive(a.T, seen), "delete before")
	})
}
