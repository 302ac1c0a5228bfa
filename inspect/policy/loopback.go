package policy

import "strconv"

// LoopbackPorts returns the ports of the entries that name this machine's
// loopback, with 0 for an entry that has none.
func (h Hosts) LoopbackPorts() (ports []uint16) {
	for _, p := range h {
		if p.name == "localhost" || p.name == ".localhost" || p.network.Addr().IsLoopback() {
			port, _ := strconv.ParseUint(p.port, 10, 16) // 0 for none
			ports = append(ports, uint16(port))
		}
	}
	return ports
}

// LoopbackPorts is [Hosts.LoopbackPorts] for every host in the policy.
func (p *Policy) LoopbackPorts() []uint16 {
	ports := p.hosts.LoopbackPorts()
	for _, r := range p.rules {
		ports = append(ports, r.when.hosts.LoopbackPorts()...)
	}
	return ports
}
