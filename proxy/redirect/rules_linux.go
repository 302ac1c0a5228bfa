package redirect

import (
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"
)

// A rule is one line of either firewall. A match that is left zero fits every packet.
type rule struct {
	uid            *uint32
	to             netip.Prefix
	protocol       uint8
	port, fromPort uint16
	ports          []uint16
	// local fits a packet that is routed to the pod itself.
	local bool
	// ownSocket fits a packet for a socket of the agent's.
	ownSocket bool
	state     state

	action action
	// toPort is where the actions capture and divert send a packet.
	toPort uint16
}

// A state is a set of connection states, as iptables spells it.
type state string

const (
	underWay  state = "ESTABLISHED,RELATED"
	untracked state = "UNTRACKED"
)

type action int

const (
	leave action = iota // to whatever rules come next, such as a mesh's
	capture
	divert // like capture, with the address left as it is
	reject
	trackInZone // track the packet in agentZone
)

const (
	dnsPort   = 53
	agentZone = 7480
)

// A chain is the rules in one of iptables' tables.
type chain struct {
	table string
	rules []rule
}

// chains has the filter first, so that a failure half-way leaves the pod closed.
func (c Config) chains() []chain {
	return []chain{{"filter", c.filterRules()}, {"raw", c.zoneRules()}, {"nat", c.natRules()}}
}

// zoneRules track the agent's DNS apart from belay's. The kernel remembers a UDP
// flow after its socket has closed, so a query that happened to leave from the
// port of an earlier one would go wherever that went.
func (c Config) zoneRules() []rule {
	answers := rule{uid: &c.UID, protocol: unix.IPPROTO_UDP, fromPort: c.DNSPort, action: trackInZone}
	return slices.Concat([]rule{answers}, c.exempt(), []rule{{protocol: unix.IPPROTO_UDP, port: dnsPort, action: trackInZone}})
}

// natRules send the agent's TCP and DNS to belay.
func (c Config) natRules() (rules []rule) {
	for _, f := range c.families() {
		rules = append(rules, rule{to: only(f.probeOfAll()), protocol: unix.IPPROTO_TCP, action: capture, toPort: c.Port})
	}
	rules = append(rules, c.exempt()...)
	// DNS comes before every exception, or a resolver inside one would carry names out.
	rules = append(rules, bothProtocols(rule{port: dnsPort, action: capture, toPort: c.DNSPort})...)
	for _, f := range c.families() {
		rules = append(rules, rule{to: f.synthetic, protocol: unix.IPPROTO_TCP, action: capture, toPort: c.Port})
	}
	return slices.Concat(rules, c.bypassed(), []rule{{local: true}, {protocol: unix.IPPROTO_TCP, action: capture, toPort: c.Port}})
}

// filterRules refuse whatever else the agent sends out of the pod, or to a closed port.
func (c Config) filterRules() []rule {
	rules := append([]rule{{state: underWay}}, c.exempt()...)
	for _, port := range c.ClosedPorts {
		rules = append(rules, bothProtocols(rule{local: true, port: port, action: reject})...)
	}
	// A packet that has just been captured still shows the interface of its first route.
	for _, f := range c.families() {
		rules = append(rules, rule{to: only(f.loopback)})
	}
	return slices.Concat(rules, c.bypassed(), []rule{
		{local: true},
		{protocol: unix.IPPROTO_ICMPV6, state: untracked}, // the kernel's neighbour discovery
		{action: reject},
	})
}

func (c Config) exempt() (rules []rule) {
	for _, uid := range append([]uint32{c.UID}, c.MeshUIDs...) {
		rules = append(rules, rule{uid: &uid})
	}
	return rules
}

func (c Config) bypassed() (rules []rule) {
	for _, b := range c.Bypass {
		rules = append(rules, bothProtocols(rule{to: b.to, port: b.port})...)
	}
	return rules
}

func bothProtocols(r rule) []rule {
	tcp, udp := r, r
	tcp.protocol, udp.protocol = unix.IPPROTO_TCP, unix.IPPROTO_UDP
	return []rule{tcp, udp}
}
