package redirect

import (
	"net"
	"net/netip"
	"strings"

	"github.com/miekg/dns"
)

// names is the agent's DNS. It answers every address query itself, so a name
// goes upstream only when a request to it has been allowed, and belay dials it.
type names struct {
	addressTable
	families        []family
	search, servers []string
	hostsFile       map[netip.Addr][]string
}

// ttl is short, so that clients ask again soon after a restart of belay.
const ttl = 5

func newNames(families []family, resolv *dns.ClientConfig) *names {
	n := &names{addressTable: newAddressTable(), families: families, hostsFile: readHostsFile()}
	for _, domain := range resolv.Search {
		if domain = canonicalName(domain); domain != "" {
			n.search = append(n.search, domain)
		}
	}
	for _, server := range resolv.Servers {
		n.servers = append(n.servers, net.JoinHostPort(server, resolv.Port))
	}
	return n
}

func canonicalName(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

// asWritten removes the search domain that the agent's resolver has added. In a
// cluster, the first query for api.example.com is for api.example.com.NAMESPACE.svc.cluster.local.
func (n *names) asWritten(query string) string {
	name := query
	for _, domain := range n.search {
		if short, ok := strings.CutSuffix(query, "."+domain); ok && len(short) < len(name) {
			name = short
		}
	}
	return name
}

func (n *names) destination(to netip.AddrPort) Destination {
	d := Destination{AddrPort: to, Name: n.name(to.Addr()), Aliases: n.hostsFile[to.Addr()]}
	if d.Name != "" {
		for _, domain := range n.search {
			d.Longer = append(d.Longer, d.Name+"."+domain)
		}
	}
	return d
}

func (n *names) handler(guard Guard) dns.Handler {
	return dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		reply := new(dns.Msg).SetReply(query)
		reply.RecursionAvailable = true
		if len(query.Question) == 1 && query.Opcode == dns.OpcodeQuery && query.Question[0].Qclass == dns.ClassINET {
			reply.Answer, reply.Rcode = n.answer(query.Question[0], guard)
		} else {
			reply.Rcode = dns.RcodeNotImplemented
		}
		if w.LocalAddr().Network() == "udp" {
			reply.Truncate(dns.MinMsgSize)
		}
		_ = w.WriteMsg(reply) // the client asks again
	})
}

func (n *names) answer(q dns.Question, guard Guard) (records []dns.RR, code int) {
	query := canonicalName(q.Name)
	name := n.asWritten(query)
	switch q.Qtype {
	case dns.TypeA, dns.TypeAAAA:
		if !guard.Observing {
			return n.synthesize(q, name), dns.RcodeSuccess
		}
	case dns.TypeHTTPS, dns.TypeSVCB, dns.TypePTR:
		// Clients ask these unbidden and do without. The first two would offer them QUIC and a hidden server name.
		if !guard.Observing {
			return nil, dns.RcodeSuccess
		}
	default:
		if !guard.Forwards(query, name) {
			return nil, dns.RcodeSuccess
		}
	}
	return n.forward(q, name)
}

func (n *names) synthesize(q dns.Question, name string) []dns.RR {
	header := dns.RR_Header{Name: q.Name, Rrtype: q.Qtype, Class: dns.ClassINET, Ttl: ttl}
	for _, f := range n.families {
		switch {
		case name == "":
		case q.Qtype == dns.TypeA && f.loopback.Is4():
			return []dns.RR{&dns.A{Hdr: header, A: n.assign(name, f).AsSlice()}}
		case q.Qtype == dns.TypeAAAA && f.loopback.Is6():
			return []dns.RR{&dns.AAAA{Hdr: header, AAAA: n.assign(name, f).AsSlice()}}
		}
	}
	return nil
}

// forward asks the pod's own servers, whichever the agent addressed. The query
// is a new one: an id, letter case or an option could carry data.
func (n *names) forward(q dns.Question, name string) (records []dns.RR, code int) {
	query := new(dns.Msg).SetQuestion(strings.ToLower(q.Name), q.Qtype)
	for _, server := range n.servers {
		reply, err := dns.Exchange(query, server)
		if err == nil && reply.Truncated {
			reply, _, err = (&dns.Client{Net: "tcp"}).Exchange(query, server)
		}
		if err != nil {
			continue
		}
		for _, record := range reply.Answer {
			if kind := record.Header().Rrtype; kind == dns.TypeA || kind == dns.TypeAAAA {
				ip, _ := netip.ParseAddr(dns.Field(record, 1))
				n.note(ip, name)
			}
		}
		return reply.Answer, reply.Rcode
	}
	return nil, dns.RcodeServerFailure
}
