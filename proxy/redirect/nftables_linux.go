package redirect

import (
	"net"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/binaryutil"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"
)

// aheadOfMesh is added to each usual priority. The first chain to redirect a
// connection decides where it goes.
const aheadOfMesh = -10

// loopbackIndex is the same in every network namespace.
const loopbackIndex = 1

// installNFTables replaces the table "inet belay" in one transaction.
func installNFTables(chains []chain) error {
	conn, err := nftables.New()
	if err != nil {
		return err
	}
	table := &nftables.Table{Family: nftables.TableFamilyINet, Name: "belay"}
	conn.DelTable(conn.AddTable(table)) // deleting alone fails where there is none
	conn.AddTable(table)
	for _, ch := range chains {
		kind, hook, priority := nftables.ChainTypeFilter, nftables.ChainHookOutput, *nftables.ChainPriorityFilter
		switch ch.table {
		case "nat":
			kind, priority = nftables.ChainTypeNAT, *nftables.ChainPriorityNATDest
		case "mangle":
			hook, priority = nftables.ChainHookPrerouting, *nftables.ChainPriorityMangle
		case "raw":
			priority = *nftables.ChainPriorityRaw
		}
		chain := conn.AddChain(&nftables.Chain{Table: table, Name: ch.table, Type: kind, Hooknum: hook, Priority: new(priority + aheadOfMesh)})
		for _, r := range ch.rules {
			inPorts, err := r.nftPorts(conn, table)
			if err != nil {
				return err
			}
			conn.AddRule(&nftables.Rule{Table: table, Chain: chain, Exprs: slices.Concat(r.nftMatches(), inPorts, r.nftAction())})
		}
	}
	return conn.Flush()
}

// nftPorts adds the rule's list of ports to table, and returns the match on it.
func (r rule) nftPorts(conn *nftables.Conn, table *nftables.Table) ([]expr.Any, error) {
	if r.ports == nil {
		return nil, nil
	}
	var elements []nftables.SetElement
	for _, port := range r.ports {
		elements = append(elements, nftables.SetElement{Key: binaryutil.BigEndian.PutUint16(port)})
	}
	set := &nftables.Set{Table: table, Anonymous: true, Constant: true, KeyType: nftables.TypeInetService}
	err := conn.AddSet(set, elements)
	return []expr.Any{
		&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseTransportHeader, Offset: 2, Len: 2}, &expr.Lookup{SourceRegister: 1, SetName: set.Name, SetID: set.ID},
	}, err
}

func (r rule) nftMatches() (all []expr.Any) {
	native := binaryutil.NativeEndian.PutUint32
	meta := func(key expr.MetaKey, value ...byte) {
		all = append(all, &expr.Meta{Key: key, Register: 1}, &expr.Cmp{Register: 1, Data: value})
	}
	mask := func(bits []byte) expr.Any {
		return &expr.Bitwise{SourceRegister: 1, DestRegister: 1, Len: uint32(len(bits)), Mask: bits, Xor: make([]byte, len(bits))}
	}
	if r.uid != nil {
		meta(expr.MetaKeySKUID, native(*r.uid)...)
	}
	if r.local {
		meta(expr.MetaKeyOIF, native(loopbackIndex)...)
	}
	if ip := r.to.Addr(); ip.IsValid() {
		version, offset := byte(unix.NFPROTO_IPV4), uint32(16)
		if ip.Is6() {
			version, offset = unix.NFPROTO_IPV6, 24
		}
		meta(expr.MetaKeyNFPROTO, version)
		all = append(all, &expr.Payload{DestRegister: 1, Base: expr.PayloadBaseNetworkHeader, Offset: offset, Len: uint32(ip.BitLen() / 8)},
			mask(net.CIDRMask(r.to.Bits(), ip.BitLen())), &expr.Cmp{Register: 1, Data: ip.AsSlice()})
	}
	if r.protocol != 0 {
		meta(expr.MetaKeyL4PROTO, r.protocol)
	}
	for i, port := range []uint16{r.fromPort, r.port} {
		if port != 0 {
			all = append(all, &expr.Payload{DestRegister: 1, Base: expr.PayloadBaseTransportHeader, Offset: uint32(2 * i), Len: 2},
				&expr.Cmp{Register: 1, Data: binaryutil.BigEndian.PutUint16(port)})
		}
	}
	if r.ownSocket {
		all = append(all, &expr.Socket{Key: expr.SocketKeyTransparent, Register: 1}, &expr.Cmp{Register: 1, Data: []byte{0}})
	}
	if r.state != "" {
		bits := expr.CtStateBitESTABLISHED | expr.CtStateBitRELATED
		if r.state == untracked {
			bits = expr.CtStateBitUNTRACKED
		}
		all = append(all, &expr.Ct{Key: expr.CtKeySTATE, Register: 1}, mask(native(bits)), &expr.Cmp{Op: expr.CmpOpNeq, Register: 1, Data: native(0)})
	}
	return all
}

func (r rule) nftAction() []expr.Any {
	switch {
	case r.action == capture:
		return []expr.Any{&expr.Immediate{Register: 1, Data: binaryutil.BigEndian.PutUint16(r.toPort)}, &expr.Redir{RegisterProtoMin: 1}}
	case r.action == divert:
		return []expr.Any{
			&expr.Immediate{Register: 1, Data: binaryutil.BigEndian.PutUint16(r.toPort)}, &expr.TProxy{RegPort: 1}, &expr.Verdict{Kind: expr.VerdictAccept},
		}
	case r.action == trackInZone:
		return []expr.Any{&expr.Immediate{Register: 1, Data: binaryutil.NativeEndian.PutUint16(agentZone)}, &expr.Ct{Key: expr.CtKeyZONE, Register: 1, SourceRegister: true}}
	case r.action == reject && r.protocol == unix.IPPROTO_TCP:
		return []expr.Any{&expr.Reject{Type: unix.NFT_REJECT_TCP_RST}}
	case r.action == reject:
		return []expr.Any{&expr.Reject{Type: unix.NFT_REJECT_ICMPX_UNREACH, Code: unix.NFT_REJECT_ICMPX_PORT_UNREACH}}
	}
	return []expr.Any{&expr.Verdict{Kind: expr.VerdictAccept}}
}
