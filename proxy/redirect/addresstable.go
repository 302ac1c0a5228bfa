package redirect

import (
	"net/netip"
	"sync"

	"github.com/cespare/xxhash/v2"
)

// generationSize is how many other addresses must be used before a table forgets one.
const generationSize = 8192

// An addressTable remembers which name an address stands for. When its newer map is
// full it drops the older, so what is in use stays and memory is bounded.
type addressTable struct {
	mu           sync.Mutex
	newer, older map[netip.Addr]string
}

// assign returns the name's address in f. That follows from the name, so an
// address that a client kept over a restart of belay does not come to mean another.
func (t *addressTable) assign(name string, f family) netip.Addr {
	t.mu.Lock()
	defer t.mu.Unlock()
	for n := xxhash.Sum64String(name); ; n++ {
		ip := nth(f.synthetic, n)
		if holder := t.read(ip); (holder == "" || holder == name) && ip != f.everyones() && ip != f.agents() {
			t.write(ip, name)
			return ip
		}
	}
}

// note remembers a real address.
func (t *addressTable) note(ip netip.Addr, name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.write(ip, name)
}

// name returns "" for an address that stands for none.
func (t *addressTable) name(ip netip.Addr) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	name := t.read(ip)
	if name != "" {
		t.write(ip, name)
	}
	return name
}

func (t *addressTable) read(ip netip.Addr) string {
	if name, ok := t.newer[ip]; ok {
		return name
	}
	return t.older[ip]
}

func (t *addressTable) write(ip netip.Addr, name string) {
	if t.newer == nil || len(t.newer) >= generationSize {
		t.newer, t.older = map[netip.Addr]string{}, t.newer
	}
	t.newer[ip] = name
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
