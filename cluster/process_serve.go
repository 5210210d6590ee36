package cluster

import (
	"fmt"
	"net/http"
	"net/netip"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

func (m *modelProcess) ListenFixed(port uint16, status int, header http.Header, body []byte) (err error) {
	m.locked(func(p *proc.Process) {
		reply := func(client *proc.Process, _ *proc.Connection, request *proc.Request) *proc.Response {
			p.Served(client, request, modelRequestCost)
			return &proc.Response{Status: status, Header: header.Clone(), Body: body}
		}
		_, err = p.Machine.Network.Listen(p, netip.AddrPortFrom(netip.Addr{}, port), reply)
		m.stays = m.stays || err == nil
	})
	if err != nil {
		return fmt.Errorf("port %d: %w", port, err)
	}
	return nil
}

func (m *modelProcess) Present(port uint16, file string) (err error) {
	m.locked(func(p *proc.Process) {
		load := func() *proc.Certificate {
			text, _ := p.ReadFile(file)
			return proc.ParseCertificate(text)
		}
		if load() == nil {
			err = fmt.Errorf("%s does not hold a certificate", file)
			return
		}
		if p.Certificates == nil {
			p.Certificates = map[uint16]func() *proc.Certificate{}
		}
		p.Certificates[port] = load
	})
	return err
}

func (m *modelProcess) Record(assumption string) (err error) {
	m.locked(func(p *proc.Process) { err = p.Machine.Assume(assumption) })
	return err
}
