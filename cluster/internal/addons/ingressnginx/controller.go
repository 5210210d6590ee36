package ingressnginx

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/internal/podstate"
)

// controller is one running controller.
type controller struct {
	*model
	pod     *corev1.Pod
	process *proc.Process
	flags   flags
	// conf is nil after a change, until the next request.
	conf *config
	// noted holds what has been logged once.
	noted    map[string]bool
	compiled map[string]*regexp2.Regexp
	// buckets and connections count for the limits. They end with the process, as nginx's do.
	buckets     map[limitKey]bucket
	connections map[limitKey]int
}

func (a *model) runController(pod *corev1.Pod, p *proc.Process) int {
	c := &controller{
		model:       a,
		pod:         pod,
		process:     p,
		flags:       parseFlags(p.Args),
		noted:       map[string]bool{},
		compiled:    map[string]*regexp2.Regexp{},
		buckets:     map[limitKey]bucket{},
		connections: map[limitKey]int{},
	}
	healthy := func(*proc.Process, *proc.Connection, *proc.Request) *proc.Response {
		return proc.NewResponse(http.StatusOK, "text/plain", "ok", a.env.Clock.Now())
	}
	err := cmp.Or(
		a.require(pod, "list", kinds.Ingress, c.flags["watch-namespace"], ""),
		a.require(pod, "list", kinds.Service, c.flags["watch-namespace"], ""),
		c.listen(c.flags.or("http-port", "80"), c.serve(false)), c.listen(c.flags.or("https-port", "443"), c.serve(true)),
		c.listen(c.flags.or("healthz-port", "10254"), healthy),
	)
	if _, port, serves := strings.Cut(c.flags["validating-webhook"], ":"); serves && err == nil {
		if _, err = p.Stat(c.flags["validating-webhook-certificate"]); err != nil {
			err = fmt.Errorf("failed to load certificate: open %s: %w", c.flags["validating-webhook-certificate"], err)
		}
		err = cmp.Or(err, c.listen(port, nil))
	}
	if err != nil {
		c.log('F', err.Error())
		return 255
	}
	c.log('I', `"Starting NGINX Ingress controller"`)
	a.running = append(a.running, c)
	a.resync()
	p.AtExit(func() {
		a.running, a.departed = slices.DeleteFunc(a.running, func(other *controller) bool { return other == c }), append(a.departed, c)
		a.resync()
	})
	p.ExitOn(proc.SIGTERM)
	return p.Idle(time.Time{}, 0)
}

func (c *controller) listen(port string, handler proc.Handler) error {
	number, err := strconv.ParseUint(port, 10, 16)
	if err == nil {
		_, err = c.process.Machine.Network.Listen(c.process, netip.AddrPortFrom(netip.Addr{}, uint16(number)), handler)
	}
	if err != nil {
		return fmt.Errorf("port %s is not available: %w", port, err)
	}
	return nil
}

func (c *controller) log(level rune, message string) {
	fmt.Fprintf(c.process.Stderr, "%c%s %7d main.go] %s\n", level, c.env.Clock.Now().Format("0102 15:04:05.000000"), c.process.PID, message)
}

// logOnce reports whether the message was new.
func (c *controller) logOnce(level rune, message string) bool {
	if c.noted[message] {
		return false
	}
	c.noted[message] = true
	c.log(level, message)
	return true
}

// current is the controller's pod as it is now.
func (c *controller) current() *corev1.Pod {
	pod, _ := c.pods.Get(store.KeyOf(c.pod))
	return cmp.Or(pod, c.pod)
}

// configMap returns the controller's settings.
func (c *controller) configMap() map[string]string {
	namespace, name, _ := strings.Cut(c.flags["configmap"], "/")
	if settings, ok := c.configMaps.Named(namespace, name); ok {
		return settings.Data
	}
	return nil
}

func (c *controller) setting(key string) string { return c.configMap()[key] }

// whyNot says why an Ingress is not this controller's, or nil if it is.
func (c *controller) whyNot(ingress *networkingv1.Ingress) error {
	annotated, hasAnnotation := ingress.Annotations["kubernetes.io/ingress.class"]
	switch name, watched := ingress.Spec.IngressClassName, c.flags["watch-namespace"]; {
	case watched != "" && watched != ingress.Namespace:
		return errors.New("ingress is in a namespace that is not watched")
	case name != nil:
		if class, ok := c.classes.Named("", *name); !ok || class.Spec.Controller != c.flags.or("controller-class", "k8s.io/ingress-nginx") {
			return fmt.Errorf("no object matching key %q in local store", *name)
		}
	case hasAnnotation && annotated != c.flags.or("ingress-class", "nginx"):
		return errors.New("ingress class annotation is not equal to the expected by Ingress Controller")
	case !hasAnnotation && c.flags["watch-ingress-without-class"] != "true":
		return errors.New("ingress does not contain a valid IngressClass")
	}
	return nil
}

// currentConfig returns what the controller makes of all Ingresses.
func (c *controller) currentConfig() *config {
	if c.conf == nil {
		c.conf = &config{controller: c, servers: map[string]*server{}}
	}
	return c.conf
}

// own keeps the controller's Ingresses, oldest first, since the oldest wins a conflict.
func (c *controller) own(ingresses []*networkingv1.Ingress) []*networkingv1.Ingress {
	own := slices.DeleteFunc(ingresses, func(ingress *networkingv1.Ingress) bool {
		return c.whyNot(ingress) != nil || c.optionsOf(ingress).refusal() != nil
	})
	slices.SortStableFunc(own, func(a, b *networkingv1.Ingress) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return own
}

// publishAddresses keeps each Ingress's status, and has the controllers log what they make of it.
func (a *model) publishAddresses(store.Key) (_ control.Result, err error) {
	for _, c := range a.running {
		c.noticeSettings()
	}
	for _, ingress := range a.takeChanged() {
		var addresses []networkingv1.IngressLoadBalancerIngress
		ours := slices.ContainsFunc(a.departed, func(c *controller) bool { return c.whyNot(ingress) == nil })
		for _, c := range a.running {
			if c.notice(ingress) && podstate.IsReady(c.current()) && c.flags["update-status"] != "false" {
				ours, addresses = true, c.appendAddresses(addresses)
			}
		}
		if ours && !equality.Semantic.DeepEqual(addresses, ingress.Status.LoadBalancer.Ingress) {
			updated := *ingress
			if updated.Status.LoadBalancer.Ingress = addresses; addresses != nil {
				a.env.Events.From("nginx-ingress-controller").Normal(ingress, "Sync", "Scheduled for sync")
			}
			err = errors.Join(err, a.ingresses.UpdateStatus(&updated))
		}
	}
	a.departed = nil
	if err != nil {
		a.changed = nil
	}
	return control.Result{}, err
}

// takeChanged returns the Ingresses that a pass has to look at.
func (a *model) takeChanged() (ingresses []*networkingv1.Ingress) {
	changed := a.changed
	a.changed = map[store.Key]bool{}
	if changed == nil {
		return a.ingresses.List("")
	}
	for _, key := range slices.SortedFunc(maps.Keys(changed), store.CompareKeys) {
		if ingress, ok := a.ingresses.Get(key); ok {
			ingresses = append(ingresses, ingress)
		}
	}
	return ingresses
}

func (c *controller) appendAddresses(addresses []networkingv1.IngressLoadBalancerIngress) []networkingv1.IngressLoadBalancerIngress {
	names := strings.FieldsFunc(c.flags["publish-status-address"], func(r rune) bool { return r == ',' })
	namespace, name, published := strings.Cut(c.flags["publish-service"], "/")
	switch service, exists := c.services.Named(namespace, name); {
	case len(names) > 0 || published && !exists:
	case !published:
		names = []string{c.current().Status.HostIP}
	case service.Spec.Type != corev1.ServiceTypeLoadBalancer:
		names = []string{service.Spec.ClusterIP}
	default:
		for _, balancer := range service.Status.LoadBalancer.Ingress {
			names = append(names, balancer.IP+balancer.Hostname)
		}
	}
	for _, name := range names {
		address := networkingv1.IngressLoadBalancerIngress{IP: name}
		if _, err := netip.ParseAddr(name); err != nil {
			address = networkingv1.IngressLoadBalancerIngress{Hostname: name}
		}
		if !slices.ContainsFunc(addresses, func(old networkingv1.IngressLoadBalancerIngress) bool { return old.IP+old.Hostname == name }) {
			addresses = append(addresses, address)
		}
	}
	slices.SortFunc(addresses, func(a, b networkingv1.IngressLoadBalancerIngress) int {
		return cmp.Compare(a.IP+a.Hostname, b.IP+b.Hostname)
	})
	return addresses
}
