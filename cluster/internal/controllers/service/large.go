package service

import (
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/sim/prefetch"
)

// largeService is what the last pass wrote for a Service that selects more pods than a slice holds, all with the same
// ports. While only a few pods change, the next pass rewrites just their slices, and looks at no other pod.
type largeService struct {
	service   *corev1.Service
	ports     []corev1.EndpointPort
	addresses addressGroup
	// slices hold their endpoints in the order of the pods' names.
	slices  []*discoveryv1.EndpointSlice
	listing *corev1.Endpoints
	// changes are those since, in order. A pod that is listed though it has finished starts them.
	changes []podChange
}

// podChange is one side of a write, on which a pod has an IP and is selected.
type podChange struct {
	name string
	// pod is nil for the side before the write, which may be listed.
	pod *corev1.Pod
}

// maxChanges is how many are worth following. After more, the next pass looks at all pods.
const maxChanges = 2 * maxEndpointsPerSlice

// note takes in one side of a write.
func (l *largeService) note(pod *corev1.Pod, isOld bool) {
	change := podChange{name: pod.Name}
	if !isOld {
		change.pod = pod
	}
	l.changes = append(l.changes, change)
}

// startOver forgets the changes that a pass has dealt with.
func (l *largeService) startOver(justFinished sets.Set[string]) {
	l.changes = nil
	for name := range justFinished {
		l.changes = append(l.changes, podChange{name: name})
	}
}

// changedPods returns the names of those that may be listed, and the pods that are to be. Both are in order.
func (l *largeService) changedPods() (leaving []string, selected []*corev1.Pod) {
	for _, change := range l.changes {
		prefetch.String(change.name)
		prefetch.Structs(change.pod)
	}
	slices.SortStableFunc(l.changes, func(a, b podChange) int { return strings.Compare(a.name, b.name) })
	for i, change := range l.changes {
		if isFirst := i == 0 || l.changes[i-1].name != change.name; isFirst && change.pod == nil {
			leaving = append(leaving, change.name)
		}
		if isLast := i == len(l.changes)-1 || l.changes[i+1].name != change.name; isLast && change.pod != nil {
			selected = append(selected, change.pod)
		}
	}
	return leaving, selected
}

func comparePods(a, b discoveryv1.Endpoint) int {
	return strings.Compare(a.TargetRef.Name, b.TargetRef.Name)
}

// remember keeps what a pass has written, unless a webhook can have altered it.
func (c *controller) remember(service *corev1.Service, ports []corev1.EndpointPort, addresses addressGroup, justFinished sets.Set[string]) {
	if c.isGuarded() {
		return
	}
	key := store.KeyOf(service)
	listing, _ := c.endpoints.Get(key)
	c.large[key] = &largeService{
		service:   service,
		ports:     ports,
		addresses: addresses,
		slices:    c.slicesOf(key.String()),
		listing:   listing,
	}
	c.large[key].startOver(justFinished)
}

// syncChanged brings a large Service up to date from its changed pods alone. It reports false, and has written nothing,
// if all pods need a look.
func (c *controller) syncChanged(service *corev1.Service, large *largeService, justFinished sets.Set[string]) (done bool, err error) {
	key := store.KeyOf(service)
	if large == nil || large.service != service || !slices.Equal(large.slices, c.slicesOf(key.String())) || c.isGuarded() {
		return false, nil
	}
	listed := 0
	for _, slice := range large.slices {
		if slice.DeletionTimestamp != nil {
			return false, nil // a finalizer keeps it, with endpoints that have moved on
		}
		if isManagedBy(slice, sliceManager) {
			listed += len(slice.Endpoints)
		}
	}
	leaving, selected := large.changedPods()
	var fresh portGroup
	for _, group := range c.groupByPorts(service, selected, justFinished) {
		if !equality.Semantic.DeepEqual(group.ports, large.ports) {
			return false, nil
		}
		fresh = group
	}
	if mayBeEmpty := len(fresh.endpoints) == 0 && listed <= len(leaving); mayBeEmpty {
		return false, nil
	}
	removed, err := c.editSlices(large, leaving, fresh.endpoints)
	large.startOver(justFinished)
	large.slices = c.slicesOf(key.String())
	mustList := large.addresses.replace(removed, fresh.endpoints)
	if listing, _ := c.endpoints.Get(key); mustList || listing != large.listing {
		err = errors.Join(err, c.syncEndpoints(service, []addressGroup{large.addresses}))
		large.listing, _ = c.endpoints.Get(key)
	}
	return true, err
}

// sliceEdit is what is to change in one slice, which is nil if it has to be made.
type sliceEdit struct {
	slice *discoveryv1.EndpointSlice
	listEdit[discoveryv1.Endpoint]
}

func newSliceEdit(slice *discoveryv1.EndpointSlice, old []discoveryv1.Endpoint) *sliceEdit {
	return &sliceEdit{slice: slice, listEdit: listEdit[discoveryv1.Endpoint]{old: old, compare: comparePods}}
}

func (e *sliceEdit) endpoints() []discoveryv1.Endpoint {
	for i := range e.old {
		prefetch.Structs(&e.old[i].TargetRef.Name)
	}
	for i := range e.old {
		prefetch.String(e.old[i].TargetRef.Name)
	}
	return e.result()
}

// editSlices takes the leaving pods out of their slices, and shares out the fresh endpoints as assignSlices would.
func (c *controller) editSlices(large *largeService, leaving []string, fresh []discoveryv1.Endpoint) (removed []discoveryv1.Endpoint, err error) {
	var edits []*sliceEdit
	holders := map[string]*sliceEdit{} // by address
	sought := discoveryv1.Endpoint{TargetRef: &corev1.ObjectReference{}}
	for _, slice := range large.slices {
		if !isManagedBy(slice, sliceManager) {
			continue
		}
		edit := newSliceEdit(slice, slice.Endpoints)
		for _, name := range leaving {
			sought.TargetRef.Name = name
			if endpoint, found := edit.remove(sought); found {
				removed = append(removed, endpoint)
				holders[endpoint.Addresses[0]] = edit
			}
		}
		edits = append(edits, edit)
	}
	unassigned := fresh
	if len(holders) > 0 {
		unassigned = nil
		for _, endpoint := range fresh {
			if edit := holders[endpoint.Addresses[0]]; edit != nil && edit.size() < maxEndpointsPerSlice {
				edit.added = append(edit.added, endpoint)
			} else {
				unassigned = append(unassigned, endpoint)
			}
		}
	}
	for i := 0; len(unassigned) > 0; i++ {
		if i == len(edits) {
			edits = append(edits, newSliceEdit(nil, nil))
		}
		taken := min(len(unassigned), maxEndpointsPerSlice-edits[i].size())
		edits[i].added = append(unassigned[:taken:taken], edits[i].added...)
		unassigned = unassigned[taken:]
	}
	for _, edit := range edits {
		if edit.size() > 0 && !edit.isEmpty() {
			wanted := newSlice(large.service, large.service, sliceManager, large.ports, edit.endpoints())
			wanted.Annotations = c.withTriggerTime(nil)
			err = errors.Join(err, c.createOrUpdateSlice(edit.slice, wanted))
		}
	}
	for _, edit := range edits {
		if edit.size() == 0 {
			err = errors.Join(err, c.slices.Delete(edit.slice))
		}
	}
	return removed, err
}
