package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/httpapi"
	"github.com/starkube/starkube/internal/private"
)

const (
	pollInterval = 1500 * time.Millisecond
	// quietLimit is how long both clusters may stand still, and differ, before that is a difference. A real kubelet
	// retries within 15 seconds, and the collector of pods looks every 20.
	quietLimit  = 25 * time.Second
	settleLimit = 2 * time.Minute
	// retries is how often a command that changed nothing is sent again, if the answers differ. A real server reports
	// a map's faults in random order, and kubectl describes some maps so.
	retries = 12
)

// trial runs commands on a fresh starkube cluster, and in a fresh namespace of the real one.
type trial struct {
	search       *search
	simulated    *cluster.Cluster
	theirs, ours *server
	subjects     []*subject
	unlock       func()
}

func (s *search) newTrial() (t *trial, err error) {
	t = &trial{search: s}
	options := []cluster.Option{cluster.WithStartTime(time.Now()), cluster.WithControllers("none")}
	if s.running {
		options[1] = cluster.WithStrictImages()
	}
	if t.simulated, err = cluster.New(options...); err != nil {
		return nil, err
	}
	if !s.running { // a cluster without controllers leaves out the plug-in ServiceAccount unless it is asked
		if err := private.Of(t.simulated).StandInForAPIServer(netip.MustParsePrefix("10.96.0.0/16"), true); err != nil {
			return nil, err
		}
	}
	namespace := "differ" + strings.ToLower(rand.Text()[:8])
	if t.theirs, err = s.connect(s.config, namespace); err != nil {
		return nil, err
	}
	if t.ours, err = s.connect(httpapi.Config(t.simulated), namespace); err != nil {
		return nil, err
	}
	if s.running && !s.hasStorage {
		t.ours.send(http.MethodDelete, apiRoot(storagev1.SchemeGroupVersion)+"/storageclasses", "", nil)
	}
	for _, node := range s.nodes { // the same pods have to fit
		size := []map[string]any{
			{"op": "replace", "path": "/status/capacity", "value": node.Status.Capacity},
			{"op": "replace", "path": "/status/allocatable", "value": node.Status.Allocatable},
		}
		if r := t.ours.send(http.MethodPatch, "/api/v1/nodes/"+node.Name+"/status", types.JSONPatchType, size); r.failed() {
			return nil, fmt.Errorf("giving a node the size of the real one: %v", r.body["message"])
		}
	}
	return t, nil
}

func (s *search) connect(config *rest.Config, namespace string) (*server, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	config.Timeout = 10 * time.Second
	config.WarningHandler = rest.NoWarnings{}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	to := &server{config: config, client: client, namespace: namespace, running: s.running}
	named := func(name string) any { return map[string]any{"metadata": map[string]any{"name": name}} }
	if r := to.send(http.MethodPost, "/api/v1/namespaces", "", named(scratch)); r.failed() {
		return nil, fmt.Errorf("creating a namespace: %v", r.body["message"])
	}
	to.send(http.MethodPost, "/api/v1/namespaces/"+scratch+"/serviceaccounts", "", named("default")) // a controller may be first
	return to, nil
}

// admit notes a command's object. One outside the namespace, such as a default StorageClass, can change the answers
// that other trials get, so its trial runs alone.
func (t *trial) admit(c command) {
	if c.subject == nil || slices.Contains(t.subjects, c.subject) {
		return
	}
	t.subjects = append(t.subjects, c.subject)
	if c.definition != nil {
		t.ours.send(http.MethodPost, definitions, "", c.definition)
	}
	switch {
	case t.unlock != nil:
	case c.namespaced() || c.dryRun:
		t.search.alone.RLock()
		t.unlock = t.search.alone.RUnlock
	default:
		t.search.alone.Lock()
		t.unlock = t.search.alone.Unlock
	}
}

// run returns the real cluster's answer, and how starkube's differs.
func (t *trial) run(c command) (answer, []string) {
	t.admit(c)
	if c.subject == nil {
		theirs, ours := t.settle(c)
		return theirs, difference(theirs, ours)
	}
	theirs, ours := c.run(t.theirs), c.run(t.ours)
	for range retries {
		if changedNothing := theirs.refused || c.verb == "describe"; !changedNothing || theirs.unanswered || theirs.equal(ours) {
			break
		}
		theirs = c.run(t.theirs)
	}
	return theirs, difference(theirs, ours)
}

// settle lets the same time pass on both clusters, until starkube has settled and they agree twice in a row, or both
// stand still.
func (t *trial) settle(c command) (theirs, ours answer) {
	start := time.Now()
	changed := start
	agreements := 0
	for agreements < 2 && time.Since(changed) < quietLimit && time.Since(start) < settleLimit {
		time.Sleep(pollInterval)
		if err := t.simulated.Advance(context.Background(), max(time.Since(t.simulated.Now()), 0)); err != nil {
			return theirs, failure(err)
		}
		theirsNow, oursNow := c.run(t.theirs), c.run(t.ours)
		if !theirsNow.equal(theirs) || !oursNow.equal(ours) {
			changed = time.Now()
		}
		theirs, ours = theirsNow, oursNow
		agreements++
		if !theirs.equal(ours) || !t.simulated.Settled() {
			agreements = 0
		}
	}
	return theirs, ours
}

// close frees what other trials could notice, and does not wait for the namespace to go.
func (t *trial) close() {
	for _, s := range t.subjects {
		if !s.dryRun {
			t.theirs.send(http.MethodDelete, s.location(), "", nil)
			t.theirs.send(http.MethodPatch, s.location(), types.MergePatchType, map[string]any{"metadata": map[string]any{"finalizers": nil}})
		}
	}
	t.theirs.send(http.MethodDelete, "/api/v1/namespaces/"+scratch, "", nil)
	t.simulated.Close()
	if t.unlock != nil {
		t.unlock()
	}
}
