package service

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sort"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/starkube/starkube/cluster/internal/api/store"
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
	// changed holds, by name, the pods that have been written since, or that are listed though they have finished.
	changed map[string]podChange
}

type podChange struct {
	mayBeListed bool
	// selected is the pod, if it now has an IP and the Service selects it.
	selected *corev1.Pod
}

// note takes in one side of a write, on which the pod has an IP and is selected.
func (l *largeService) note(pod *corev1.Pod, isOld bool) {
	change, known := l.changed[pod.Name]
	change.selected = pod
	if isOld {
		change = podChange{mayBeListed: change.mayBeListed || !known}
	}
	l.changed[pod.Name] = change
}

// startOver forgets the changes that a pass has dealt with.
func (l *largeService) startOver(justFinished sets.Set[string]) {
	clear(l.changed)
	for name := range justFinished {
		l.changed[name] = podChange{mayBeListed: true}
	}
}

func comparePods(a, b *discoveryv1.Endpoint) int {
	return cmp.Compare(a.TargetRef.Name, b.TargetRef.Name)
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
		changed:   map[string]podChange{},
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
	var selected []*corev1.Pod
	for _, name := range slices.Sorted(maps.Keys(large.changed)) {
		if pod := large.changed[name].selected; pod != nil {
			selected = append(selected, pod)
		}
	}
	var fresh portGroup
	for _, group := range c.groupByPorts(service, selected, justFinished) {
		if !equality.Semantic.DeepEqual(group.ports, large.ports) {
			return false, nil
		}
		fresh = group
	}
	if mayBeEmpty := len(fresh.endpoints) == 0 && listed <= len(large.changed); mayBeEmpty {
		return false, nil
	}
	removed, err := c.editSlices(large, fresh.endpoints)
	large.startOver(justFinished)
	large.slices = c.slicesOf(key.String())
	mustList := large.replace(removed, fresh.endpoints)
	if listing, _ := c.endpoints.Get(key); mustList || listing != large.listing {
		err = errors.Join(err, c.syncEndpoints(service, []addressGroup{large.addresses}))
		large.listing, _ = c.endpoints.Get(key)
	}
	return true, err
}

// replace brings the addresses up to date, and reports whether that can show in the Endpoints object.
func (l *largeService) replace(removed, added []discoveryv1.Endpoint) (shows bool) {
	wasFull := l.addresses.ready.Len() > maxAddresses
	mark := func(endpoints []discoveryv1.Endpoint, isMember bool) {
		for i := range endpoints {
			e := &endpoints[i]
			isCutOff := wasFull && (!*e.Conditions.Ready || compareAddresses(addressOf(e), l.listing.Subsets[0].Addresses[maxAddresses-1]) > 0)
			shows = l.addresses.mark(e, isMember) && !isCutOff || shows
		}
	}
	mark(removed, false)
	mark(added, true)
	return shows || wasFull && l.addresses.ready.Len() <= maxAddresses
}

// sliceEdit is what is to change in one slice, which is nil if it has to be made. removed holds indexes into old, in order.
type sliceEdit struct {
	slice   *discoveryv1.EndpointSlice
	old     []discoveryv1.Endpoint
	removed []int
	added   []*discoveryv1.Endpoint
}

func (e *sliceEdit) size() int { return len(e.old) - len(e.removed) + len(e.added) }

func (e *sliceEdit) find(pod string) (int, bool) {
	return sort.Find(len(e.old), func(i int) int { return cmp.Compare(pod, e.old[i].TargetRef.Name) })
}

func (e *sliceEdit) endpoints() []discoveryv1.Endpoint {
	endpoints := make([]discoveryv1.Endpoint, 0, e.size())
	next := 0
	keepUpTo := func(end int) {
		for ; next < end; next++ {
			if _, isRemoved := slices.BinarySearch(e.removed, next); !isRemoved {
				endpoints = append(endpoints, e.old[next])
			}
		}
	}
	slices.SortFunc(e.added, comparePods)
	for _, added := range e.added {
		place, _ := e.find(added.TargetRef.Name)
		keepUpTo(place)
		endpoints = append(endpoints, *added)
	}
	keepUpTo(len(e.old))
	return endpoints
}

// editSlices takes the changed pods out of their slices, and shares out their fresh endpoints as assignSlices would.
func (c *controller) editSlices(large *largeService, fresh []discoveryv1.Endpoint) (removed []discoveryv1.Endpoint, err error) {
	var leaving []string
	for name, change := range large.changed {
		if change.mayBeListed {
			leaving = append(leaving, name)
		}
	}
	var edits []*sliceEdit
	holders := map[string]*sliceEdit{} // by address
	for _, slice := range large.slices {
		if !isManagedBy(slice, sliceManager) {
			continue
		}
		edit := &sliceEdit{slice: slice, old: slice.Endpoints}
		for _, name := range leaving {
			if i, found := edit.find(name); found {
				edit.removed = append(edit.removed, i)
				removed = append(removed, edit.old[i])
				holders[edit.old[i].Addresses[0]] = edit
			}
		}
		slices.Sort(edit.removed)
		edits = append(edits, edit)
	}
	var unassigned []*discoveryv1.Endpoint
	for i := range fresh {
		if edit := holders[fresh[i].Addresses[0]]; edit != nil && edit.size() < maxEndpointsPerSlice {
			edit.added = append(edit.added, &fresh[i])
		} else {
			unassigned = append(unassigned, &fresh[i])
		}
	}
	for i := 0; len(unassigned) > 0; i++ {
		if i == len(edits) {
			edits = append(edits, &sliceEdit{})
		}
		taken := min(len(unassigned), maxEndpointsPerSlice-edits[i].size())
		edits[i].added = append(edits[i].added, unassigned[:taken]...)
		unassigned = unassigned[taken:]
	}
	for _, edit := range edits {
		if edit.size() > 0 && len(edit.removed)+len(edit.added) > 0 {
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
