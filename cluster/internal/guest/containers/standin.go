package containers

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// requestCost is the CPU time that the stand-in spends on a request.
const requestCost = 10 * time.Millisecond

// standIn takes the place of a program that nothing is known about, and does what the image's model says. By
// default it is a server, unless it is run to probe the container, by hand, or as a step before the real work.
func (c *Container) standIn(p *proc.Process) int {
	model := c.Model
	if model.IsComponent {
		fmt.Fprintf(p.Stderr, "starkube: this program only stands for %s, and its flags have no effect\n", c.Image)
	} else if p.Args[0] != images.StandIn && !model.IsRead {
		fmt.Fprintf(p.Stderr, "starkube: %s is not simulated; image %q is assumed to have it\n", p.Args[0], c.Image)
	}
	switch {
	case !c.startUnknownProgram(p):
		return 1
	case p != c.main && c.Machine.Booted.Add(model.StartupTime).After(c.Machine.Clock.Now()):
		return 1
	case p != c.main || model.IsOtherProgram(p.Args[0]):
		return 0
	case (!c.RunsOnce || model.IsEntrypoint(p.Args[0])) && c.lacksSomething(p):
		return 1
	case model.ExitCode != nil || c.RunsOnce && len(c.Ports) == 0:
		end := p.Machine.Booted.Add(model.StartupTime + model.RunTime)
		if model.ExitCode == nil {
			return p.Idle(end, 0)
		}
		defer c.serve(p)
		return p.Idle(end, *model.ExitCode)
	}
	defer c.serve(p)
	return p.Idle(time.Time{}, 0)
}

func (c *Container) serve(p *proc.Process) {
	p.ExitOn(proc.SIGTERM, proc.SIGINT)
	c.listen(p)
}

// listen opens the container's ports for as long as a process lives.
func (c *Container) listen(p *proc.Process) {
	c.standInServer = p
	ports := c.Ports
	if len(c.Model.Ports) > 0 {
		ports = c.Model.Ports
	} else if len(c.Model.Exposed) > 0 {
		ports = c.Model.Exposed
	}
	p.At(p.Machine.Booted.Add(c.Model.StartupTime), func() {
		for _, port := range slices.Compact(slices.Sorted(slices.Values(ports))) {
			// Another container may have the port. Which of them really listens is not known, so neither fails.
			_, _ = p.Machine.Network.Listen(p, netip.AddrPortFrom(netip.Addr{}, uint16(port)), c.answer)
		}
		if c.AnyPortAt != nil {
			_, _ = p.Machine.Network.Listen(p, netip.AddrPortFrom(*c.AnyPortAt, proc.AnyPort), c.answer)
		}
	})
}

// OnlyStandsIn reports whether nothing is known of how the container would answer a TLS request on a connection. If that
// is nil, because no process took it, it reports whether the container's real program might have.
func (c *Container) OnlyStandsIn(connection *proc.Connection) bool {
	if c.standInServer == nil || c.Model.Handler != nil || len(c.Model.Ports) > 0 {
		return false
	}
	if connection == nil {
		return c.Unknown
	}
	return connection.Server == c.standInServer
}

func (c *Container) answer(client *proc.Process, connection *proc.Connection, request *proc.Request) *proc.Response {
	connection.Server.Served(client, request, requestCost)
	if refusal := c.refusal(request); refusal != nil {
		return refusal
	}
	if c.Model.Handler != nil {
		c.Machine.Glances++
		return c.handle(client, connection, request)
	}
	if c.Unknown {
		client.PrintsUnknown(proc.Unknown("the reply of " + c.Image))
	}
	return proc.NewResponse(http.StatusOK, "text/plain", c.sandbox.Pod+"\n", c.Machine.Clock.Now())
}

// handle asks the image's handler. If a loaded state lacks that, each path is assumed to keep the status that it last had.
func (c *Container) handle(client *proc.Process, connection *proc.Connection, request *proc.Request) *proc.Response {
	const maxPaths = 100
	response := c.Model.Handler(client, connection, request)
	switch {
	case response == images.NoHandler:
		status, body := cmp.Or(c.Failing[request.Path()], http.StatusOK), c.sandbox.Pod
		if err := c.assume("the saved state lacks the image's handler, so each path is assumed to keep its last status, or 200"); err != nil {
			status, body = http.StatusNotImplemented, "starkube: "+err.Error()
		}
		return proc.NewResponse(status, "text/plain", body+"\n", c.Machine.Clock.Now())
	case !c.Model.HasUsersHandler:
	case response == nil || response.Status == http.StatusOK:
		delete(c.Failing, request.Path())
	case c.Failing == nil:
		c.Failing = map[string]int{request.Path(): response.Status}
	case len(c.Failing) < maxPaths:
		c.Failing[request.Path()] = response.Status
	}
	return response
}
