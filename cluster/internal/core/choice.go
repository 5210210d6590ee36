package core

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// NoControllers leaves an API server alone, without nodes or anything installed.
const NoControllers = "none"

// queuesOfAPIServer do what kube-apiserver and etcd do by themselves, so they always run.
var queuesOfAPIServer = []string{"autoregister", "customresourcedefinition", "essentials", "event-expiry"}

// controllerQueues lists what can be left out, by kube-controller-manager's short names where it has one.
var controllerQueues = map[string][]string{
	"attachdetach":             {"attach-detach"},
	"clusterrole-aggregation":  {"clusterrole-aggregation-controller"},
	"cronjob":                  {"cronjob-controller"},
	"csrsigning":               {"certificate-controller"},
	"daemonset":                {"daemonset-controller"},
	"deployment":               {"deployment-controller"},
	"disruption":               {"disruption-controller"},
	"endpoint":                 {"endpoint-controller", "endpoint-remover"},
	"ephemeral-volume":         {"ephemeral-volume"},
	"garbagecollector":         {"garbage-collector"},
	"gateway":                  {"gateway"},
	"horizontalpodautoscaling": {"horizontal-pod-autoscaler"},
	"job":                      {"job-controller"},
	"kubelet":                  {"kubelet", "cordon-reporter", "static-pods"},
	"namespace":                {"namespace-controller"},
	"nodelifecycle":            {"node-controller", "node-zones", "taint-eviction-controller"},
	"persistentvolume-binder":  {"claim-binder", "volume-reclaimer"},
	"podgc":                    {"pod-garbage-collector", "unscheduled-pod-collector"},
	"replicaset":               {"replicaset-controller"},
	"replicationcontroller":    {"replication-controller"},
	"resourceclaim":            {"resourceclaim-controller"},
	"resourcequota":            {"resourcequota-controller"},
	"scheduler":                {"scheduler", "scheduler-retry"},
	"serviceaccount-token":     {"token-controller"},
	"statefulset":              {"statefulset-controller"},
}

// ParseControllers reads a choice of controllers: "none", "all" or "*", or a list such as "-job,-deployment".
// It returns the queues that the list leaves out.
func ParseControllers(choice string) (leftOut []string, _ error) {
	if choice == "" || choice == NoControllers {
		return nil, nil
	}
	for item := range strings.SplitSeq(choice, ",") {
		name, isLeftOut := strings.CutPrefix(strings.TrimSpace(item), "-")
		switch queues := controllerQueues[strings.TrimSuffix(name, "-controller")]; {
		case !isLeftOut && (name == "all" || name == "*"):
		case !isLeftOut:
			return nil, fmt.Errorf("controllers are none, all, or those to leave out, as in -job,-deployment; not %q", item)
		case queues == nil:
			return nil, fmt.Errorf("there is no controller %q; there are %s", name,
				strings.Join(slices.Sorted(maps.Keys(controllerQueues)), ", "))
		default:
			leftOut = append(leftOut, queues...)
		}
	}
	return leftOut, nil
}

// chooseControllers stops the controllers that the choice leaves out.
func (p *Parts) chooseControllers(choice string) error {
	leftOut, err := ParseControllers(choice)
	if err != nil {
		return err
	}
	isLeftOut := func(queue string) bool {
		return slices.Contains(leftOut, queue) || choice == NoControllers && !slices.Contains(queuesOfAPIServer, queue)
	}
	p.controllers = choice
	p.Loop.Stop(isLeftOut)
	// No pod could be created, since nothing would make the account "default".
	p.API.Admission.IgnoresServiceAccounts = isLeftOut("namespace-controller")
	return nil
}

// Lag holds back the controllers' answer to the writes that have just been made, as the latency of a real cluster does.
// It does so only while the clock follows the wall clock, since otherwise the moment might never come.
func (p *Parts) Lag() {
	if p.wallClockFollowers == 0 {
		return
	}
	const least, spread = 40, 40 // milliseconds; the wall clock is followed in steps of 20
	lag := least + p.Dice.Fixed("lag", strconv.FormatUint(p.Store.Version(), 10)).Below(spread)
	p.Loop.Postpone(time.Duration(lag)*time.Millisecond, func(queue string) bool {
		// A new namespace gets its service account at once, or its first pod would be refused.
		return !slices.Contains(queuesOfAPIServer, queue) && queue != "namespace-controller"
	})
}

// CountWallClockFollower adds 1 for something that keeps the clock to the wall clock, or -1 when it has ended.
func (c *Cluster) CountWallClockFollower(change int) {
	c.Locked(func() { c.parts.wallClockFollowers += change })
}
