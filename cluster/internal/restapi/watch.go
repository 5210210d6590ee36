package restapi

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/apiserver"
	"github.com/starkube/starkube/cluster/internal/api/apiserver/managedfields"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/core"
	"github.com/starkube/starkube/cluster/internal/restapi/wire"
)

const (
	// maxBacklog is how far a watcher may fall behind before it is dropped. It then resumes, or lists again.
	maxBacklog = 20_000
	// bookmarkInterval is in real time, like a watch's timeout: both concern the connection, not the cluster.
	bookmarkInterval = time.Minute
)

type event struct {
	eventType watch.EventType
	// value is an object, or the Status of an error.
	value any
	// record gives the object's managed fields.
	record *managedfields.Record
}

// watcher is the body of a watch's response. Writers only queue events; the reader encodes them.
type watcher struct {
	ctx                context.Context
	cluster            *core.Cluster
	present            presenter
	mediaType          string
	unsubscribe        func() // needs the cluster's lock
	timeout, bookmarks <-chan time.Time
	wake               chan struct{}
	encoded            bytes.Buffer
	sentColumns        bool

	lock  sync.Mutex
	queue []event
	limit int
	ended bool
}

func watchObjects(c *core.Cluster, r *request, w *responder) (*http.Response, error) {
	options, query, err := listOptions(r)
	if err != nil {
		return nil, err
	}
	since, err := parseVersion(options.ResourceVersion)
	if err != nil {
		return nil, err
	}
	contentType, mediaType := wire.Stream(w.format.MediaType)
	body := &watcher{
		ctx:         r.Context(),
		cluster:     c,
		present:     newPresenter(c, r, w.format),
		mediaType:   mediaType,
		unsubscribe: func() {},
		wake:        make(chan struct{}, 1),
		limit:       maxBacklog,
	}
	if seconds := ptr.Deref(options.TimeoutSeconds, 0); seconds > 0 {
		body.timeout = time.After(time.Duration(seconds) * time.Second)
	}
	if options.AllowWatchBookmarks {
		body.bookmarks = time.Tick(bookmarkInterval)
	}
	if err := c.Do(func(p *core.Parts) error { return body.start(p, query, since, options) }); err != nil {
		body.fail(err)
	}
	return w.replyStream(contentType, body), nil
}

func (w *watcher) start(p *core.Parts, query apiserver.Query, since uint64, options metav1.ListOptions) error {
	if since > p.Store.Version() {
		return apiserver.TooNew(since, p.Store.Version())
	}
	initial := ptr.Deref(options.SendInitialEvents, since == 0)
	if initial || since == 0 {
		since = p.Store.Version()
	}
	if initial {
		objects, err := p.API.List(query)
		if err != nil {
			return err
		}
		for _, obj := range objects {
			w.queue = append(w.queue, event{
				eventType: watch.Added,
				value:     obj,
				record:    p.API.ManagedFields.Records[obj.GetUID()],
			})
		}
		w.limit += len(w.queue)
		if options.SendInitialEvents != nil && options.AllowWatchBookmarks {
			w.bookmark(since, map[string]string{metav1.InitialEventsAnnotationKey: "true"})
		}
	}
	unsubscribe, err := p.API.Watch(query, since, func(e apiserver.Event) {
		if e.Err != nil {
			w.fail(e.Err)
			return
		}
		w.add(event{eventType: e.Type, value: e.Object, record: e.ManagedFields})
	})
	if err == nil {
		w.unsubscribe = unsubscribe
	}
	return err
}

func (w *watcher) bookmark(version uint64, annotations map[string]string) {
	obj := w.present.kind.New()
	obj.SetResourceVersion(store.FormatVersion(version))
	obj.SetAnnotations(annotations)
	w.add(event{eventType: watch.Bookmark, value: obj})
}

func (w *watcher) add(e event) {
	w.lock.Lock()
	defer w.lock.Unlock()
	switch {
	case w.ended:
	case len(w.queue) >= w.limit:
		w.queue = nil
		w.ended = true
	default:
		w.queue = append(w.queue, e)
	}
	w.signal()
}

// fail ends the watch with an error event.
func (w *watcher) fail(err error) {
	w.add(event{eventType: watch.Error, value: statusOf(err)})
	w.end()
}

// end lets the reader have what is queued, and nothing more.
func (w *watcher) end() {
	w.lock.Lock()
	defer w.lock.Unlock()
	w.ended = true
	w.signal()
}

func (w *watcher) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *watcher) take() (e event, ok, ended bool) {
	w.lock.Lock()
	defer w.lock.Unlock()
	if len(w.queue) == 0 {
		return e, false, w.ended
	}
	e = w.queue[0]
	w.queue[0] = event{}
	w.queue = w.queue[1:]
	return e, true, false
}

func (w *watcher) Read(buffer []byte) (int, error) {
	for w.encoded.Len() == 0 {
		var err error
		switch e, ok, ended := w.take(); {
		case ok:
			err = w.encode(e)
		case ended:
			err = io.EOF
		default:
			err = w.await()
		}
		if err != nil {
			_ = w.Close()
			return 0, err
		}
	}
	return w.encoded.Read(buffer)
}

func (w *watcher) await() error {
	select {
	case <-w.wake:
	case <-w.ctx.Done():
		return w.ctx.Err()
	case <-w.bookmarks:
		w.sendBookmark()
	case <-w.timeout:
		w.sendBookmark()
		w.end()
	}
	return nil
}

func (w *watcher) sendBookmark() {
	if w.bookmarks != nil {
		_ = w.cluster.Do(func(p *core.Parts) error {
			w.bookmark(p.Store.Version(), nil)
			return nil
		})
	}
}

func (w *watcher) encode(e event) error {
	value := e.value
	if obj, ok := value.(kinds.Object); ok && e.eventType == watch.Bookmark && w.present.format.As == "Table" {
		value = w.present.table(nil, metav1.ListMeta{ResourceVersion: obj.GetResourceVersion()}, time.Time{})
	} else if ok {
		value = w.present.objectWith(obj, func(api *apiserver.Server) kinds.Object {
			return api.WithManagedFieldsAt(w.present.kind, obj, e.record)
		})
	}
	if table, ok := value.(*metav1.Table); ok {
		if w.sentColumns {
			table.ColumnDefinitions = nil
		}
		w.sentColumns = true
	}
	frame, err := wire.EncodeEvent(w.mediaType, e.eventType, value)
	w.encoded.Write(frame)
	return err
}

func (w *watcher) Close() error {
	w.end()
	return w.cluster.Do(func(*core.Parts) error {
		w.unsubscribe()
		return nil
	})
}
