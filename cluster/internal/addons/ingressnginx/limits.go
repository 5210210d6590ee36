package ingressnginx

import (
	"cmp"
	"maps"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

var sizeUnits = map[string]int{"k": 1 << 10, "m": 1 << 20, "g": 1 << 30}

// isTooLarge applies proxy-body-size, where 0 is no limit.
func (e *exchange) isTooLarge() bool {
	size := strings.ToLower(e.location.text("proxy-body-size"))
	digits := strings.TrimRight(size, "kmg")
	limit, err := strconv.Atoi(digits)
	if err != nil {
		return len(e.Request.Body) > sizeUnits["m"] // nginx's own default
	}
	return limit > 0 && len(e.Request.Body) > limit*cmp.Or(sizeUnits[size[len(digits):]], 1)
}

// limitKey names what one controller counts for one limit of an Ingress, and one client.
type limitKey struct {
	ingress    types.UID
	annotation string
	client     netip.Addr
}

// bucket holds the requests that a client has made beyond its rate. They leak out at that rate.
type bucket struct {
	excess float64
	at     time.Time
}

// limit returns the value of a limit's annotation, which is zero if the client has none.
func (e *exchange) limit(annotation string) (limitKey, int) {
	l := e.location
	if l.ingress == nil || inRanges(cmp.Or(l.text("limit-allowlist"), l.text("limit-whitelist")), e.remote) {
		return limitKey{}, 0
	}
	return limitKey{ingress: l.ingress.UID, annotation: annotation, client: e.remote}, l.number(annotation)
}

// limitRate is nginx's limit_req with a burst and no delay. A request that is refused does not count.
func (e *exchange) limitRate() *proc.Response {
	const usualBurst = 5
	now := e.env.Clock.Now()
	filled := map[limitKey]bucket{}
	for _, annotation := range []string{"limit-rps", "limit-rpm"} {
		key, rate := e.limit(annotation)
		if rate <= 0 {
			continue
		}
		elapsed := now.Sub(e.buckets[key].at).Seconds()
		if annotation == "limit-rpm" {
			elapsed /= 60
		}
		// The conversion keeps the product from being fused, which would round differently on some processors.
		excess := max(0, e.buckets[key].excess+1-float64(float64(rate)*elapsed))
		if excess > float64(rate*cmp.Or(e.location.number("limit-burst-multiplier"), usualBurst)) {
			e.logError("limiting requests, excess: %.3f", excess)
			return e.page(e.settings.number("limit-req-status-code"))
		}
		filled[key] = bucket{excess: excess, at: now}
	}
	maps.Copy(e.buckets, filled)
	return nil
}

// limitConnections counts a request for as long as answer takes.
func (e *exchange) limitConnections(answer func() *proc.Response) *proc.Response {
	key, most := e.limit("limit-connections")
	if most <= 0 {
		return answer()
	}
	if e.connections[key] >= most {
		e.logError("limiting connections")
		return e.page(e.settings.number("limit-conn-status-code"))
	}
	e.connections[key]++
	defer func() { e.connections[key]-- }()
	return answer()
}
