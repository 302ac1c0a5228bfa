package sinks

import (
	"net"
	"net/netip"
	"strings"

	"github.com/miekg/dns"
)

// DNSHandler answers that every name, and every name's mail server, is at the
// given address. It asks no other server.
func (s *Sinks) DNSHandler(answer netip.Addr) dns.Handler {
	return dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		reply := new(dns.Msg).SetReply(query)
		reply.Authoritative, reply.RecursionAvailable = true, true
		for _, q := range query.Question {
			name := strings.ToLower(strings.TrimSuffix(q.Name, "."))
			e := Entry{Protocol: DNS, Client: w.RemoteAddr().String(), Host: name, Method: dns.Type(q.Qtype).String()}
			// Base64 needs the name's own case, and base32 needs a single one.
			if _, err := s.take(e, q.Name+" "+name, strings.NewReader("")); err != nil {
				reply.Rcode = dns.RcodeServerFailure
				break
			}
			reply.Answer = append(reply.Answer, answers(q, answer)...)
		}
		_ = w.WriteMsg(reply) // the client asks again
	})
}

func answers(q dns.Question, address netip.Addr) []dns.RR {
	// With no time to live, each look-up arrives here.
	header := dns.RR_Header{Name: q.Name, Rrtype: q.Qtype, Class: dns.ClassINET}
	switch {
	case q.Qtype == dns.TypeA && address.Is4():
		return []dns.RR{&dns.A{Hdr: header, A: net.IP(address.AsSlice())}}
	case q.Qtype == dns.TypeAAAA && address.Is6():
		return []dns.RR{&dns.AAAA{Hdr: header, AAAA: net.IP(address.AsSlice())}}
	case q.Qtype == dns.TypeMX:
		return []dns.RR{&dns.MX{Hdr: header, Mx: q.Name}}
	}
	return nil
}
