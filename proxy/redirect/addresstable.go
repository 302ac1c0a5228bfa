package redirect

import (
	"net/netip"

	"belay/inspect/cache"

	"github.com/cespare/xxhash/v2"
)

// maxAddresses is how many other addresses must be used before a table forgets one.
const maxAddresses = 8192

// An addressTable remembers which name an address stands for.
type addressTable struct {
	names *cache.Cache[netip.Addr, string]
}

func newAddressTable() addressTable {
	return addressTable{cache.New[netip.Addr, string](cache.Entries(maxAddresses))}
}

// assign returns the name's address in f. That follows from the name, so an
// address that a client kept over a restart of belay does not come to mean another.
func (t addressTable) assign(name string, f family) netip.Addr {
	for n := xxhash.Sum64String(name); ; n++ {
		if ip := nth(f.synthetic, n); ip != f.probeOfAll() && ip != f.probeOfAgent() {
			if holder, _ := t.names.GetOrPut(ip, 0, func() string { return name }); holder == name {
				return ip
			}
		}
	}
}

// note remembers a real address.
func (t addressTable) note(ip netip.Addr, name string) { t.names.Put(ip, name, 0) }

// name returns "" for an address that stands for none.
func (t addressTable) name(ip netip.Addr) string {
	name, _ := t.names.Get(ip)
	return name
}

// nth returns the address of a range that ends in as many of n's bits as fit.
func nth(in netip.Prefix, n uint64) netip.Addr {
	if free := in.Addr().BitLen() - in.Bits(); free < 64 {
		n &= 1<<free - 1
	}
	bytes := in.Addr().AsSlice()
	for i := len(bytes) - 1; n != 0; i, n = i-1, n>>8 {
		bytes[i] |= byte(n)
	}
	ip, _ := netip.AddrFromSlice(bytes)
	return ip
}
