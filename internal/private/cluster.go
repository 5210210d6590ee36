package private

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/internal/imagefacts"
	"github.com/starkube/starkube/internal/journal"
)

// ErrOutOfMemory is why the command's memory guard stops a run. Memory is shared, so another run may be the cause.
var ErrOutOfMemory = errors.New("out of memory")

// Progress is a glance at a cluster that may be at work.
type Progress struct {
	// Steps grows with each write, and each turn of a wait.
	Steps uint64
	// Now is the time that the latest wait has reached.
	Now                    time.Time
	Pods, Scheduled, Ready int
}

// Cluster is what [Of] returns for a *cluster.Cluster.
type Cluster interface {
	// Bug turns a panic that the caller has just recovered into an error that carries the seed and the place.
	Bug(cause any) error
	// PodCount is how many pods there are. It does not wait for the cluster's lock.
	PodCount() int
	// Progress does not wait for the lock either.
	Progress() Progress
	// LackingFunctions describes the functions of images that a loaded state lacks.
	LackingFunctions() []string
	// AllowLoopbackWebhooks is cluster.WithLoopbackWebhooks, for a cluster that may have been loaded.
	AllowLoopbackWebhooks()
	// AsOneWait returns a context under which many short waits share the limit on work of one wait that lasts for
	// between least and most.
	AsOneWait(ctx context.Context, least, most time.Duration) context.Context
	// SetImageFacts records what has been read of a real image.
	SetImageFacts(image string, facts *imagefacts.Facts) error
	// LoadImage puts an image on some nodes, or with none on all. Its facts may be nil. It reports whether anything is known of it.
	LoadImage(image string, facts *imagefacts.Facts, nodes []string) (isKnown bool, err error)
	// StandInForAPIServer readies a new cluster for clients on a socket. One without controllers also takes two settings
	// of kube-apiserver: the range of cluster IPs, and whether the admission plug-in ServiceAccount runs.
	StandInForAPIServer(serviceRange netip.Prefix, admitsServiceAccounts bool) error
	// StandFor makes the cluster the user's machine beside a real cluster, whose client RealCluster then returns.
	StandFor(client any)
	RealCluster() any
	// ForwardToRealPod has send answer the requests to a port of the simulated localhost. pod is a "namespace/name".
	ForwardToRealPod(port uint16, pod string, send http.RoundTripper) (stop func(), err error)
	// Notes returns what the tools have noted about the cluster.
	Notes() *Notes
	// Owned returns the stored objects of some kinds that name an owner. They must not be changed.
	Owned(ctx context.Context, owner types.UID, namespace string, kinds []schema.GroupVersionKind) []journal.Object
	// Localhost says where the ports of the user's machine lead.
	Localhost() Localhost
	// StartController makes reconcile a task of the cluster. It is called after objects have changed, and at the time
	// that it returned, unless that is zero. It may use the cluster, and wait on it with ctx.
	StartController(reconcile func(ctx context.Context) (requeueAt time.Time)) Controller
	// Record writes the cluster to a journal from now on, until it is closed or StopRecording is called.
	Record(*journal.Journal)
	StopRecording()
	// Journal returns what Record was given, or nil. It does not wait for the cluster's lock.
	Journal() *journal.Journal
	// Locked runs code with the cluster's lock, which some methods of its journal need.
	Locked(func())
}

// Controller is a task from [Cluster.StartController].
type Controller interface {
	// Sync has it reconcile now, and returns when it has finished. A task must not call it.
	Sync(ctx context.Context) error
	// Stop ends the task.
	Stop()
}
