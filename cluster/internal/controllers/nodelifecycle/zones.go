package nodelifecycle

import (
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

// The more nodes of a zone fail at once, the likelier the fault is the network's, and the slower they are emptied.
const (
	taintInterval     = 10 * time.Second
	slowTaintInterval = 100 * time.Second
	unhealthyPercent  = 55
	// largeZone is the size up to which an unhealthy zone is not emptied at all.
	largeZone = 50
)

// zoneHealth counts the nodes of a zone.
type zoneHealth struct{ ready, failed int }

// interval is the time between one failed node's NoExecute taint and the next's, or zero if none is to get one.
func (z zoneHealth) interval() time.Duration {
	switch size := z.ready + z.failed; {
	case z.ready == 0 || z.failed <= 2 || z.failed*100 < size*unhealthyPercent:
		return taintInterval
	case size > largeZone:
		return slowTaintInterval
	}
	return 0
}

func zoneOf(node *corev1.Node) string {
	return node.Labels[corev1.LabelTopologyRegion] + "/" + node.Labels[corev1.LabelTopologyZone]
}

func (l *Controller) startZones() {
	queue := l.env.Loop.Register("node-zones", l.taintFailedNodes)
	troubled := l.nodes.Table.Index(func(obj store.Object) []string {
		if node := obj.(*corev1.Node); readinessTaints(node) != nil || hasTaint(node.Spec.Taints, corev1.TaintEffectNoExecute, readinessTaintKeys...) {
			return []string{""}
		}
		return nil
	})
	l.nodes.Observe(func(_, _ *corev1.Node) {
		if troubled.Count("") > 0 {
			queue.Add(store.Key{})
		}
	})
}

// taintFailedNodes gives the nodes that are not ready the NoExecute taint that starts the clock on their pods, and
// takes it off the others.
func (l *Controller) taintFailedNodes(store.Key) (again control.Result, err error) {
	nodes, zones, now := l.nodes.List(""), map[string]zoneHealth{}, l.env.Clock.Now()
	for _, node := range nodes {
		health := zones[zoneOf(node)]
		if readiness(node) == corev1.ConditionTrue {
			health.ready++
		} else {
			health.failed++
		}
		zones[zoneOf(node)] = health
	}
	for _, node := range nodes {
		wanted := readinessTaints(node)
		if wanted != nil && !hasTaint(node.Spec.Taints, corev1.TaintEffectNoExecute, readinessTaintKeys...) {
			zone := zoneOf(node)
			interval := zones[zone].interval()
			if interval == 0 {
				continue
			}
			if turn := l.Tainted[zone].Add(interval); now.Before(turn) {
				again = again.Merge(control.RequeueAt(turn))
				continue
			}
			l.Tainted[zone] = now
		}
		err = errors.Join(err, l.setTaints(node, corev1.TaintEffectNoExecute, readinessTaintKeys, wanted))
	}
	return again, err
}
