package redirect

import (
	"net/netip"
	"sync"

	"github.com/cespare/xxhash/v2"
)

// pageSize is how many other addresses must be used before a book forgets one.
const pageSize = 8192

// A book remembers which name an address stands for. When its newer page is
// full it drops the older, so what is in use stays and memory is bounded.
type book struct {
	mu           sync.Mutex
	newer, older map[netip.Addr]string
}

// assign returns the name's address in f. That follows from the name, so an
// address that a client kept over a restart of belay does not come to mean another.
func (b *book) assign(name string, f family) netip.Addr {
	b.mu.Lock()
	defer b.mu.Unlock()
	for n := xxhash.Sum64String(name); ; n++ {
		ip := nth(f.synthetic, n)
		if holder := b.read(ip); (holder == "" || holder == name) && ip != f.everyones() && ip != f.agents() {
			b.write(ip, name)
			return ip
		}
	}
}

// note remembers a real address.
func (b *book) note(ip netip.Addr, name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.write(ip, name)
}

// name returns "" for an address that stands for none.
func (b *book) name(ip netip.Addr) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	name := b.read(ip)
	if name != "" {
		b.write(ip, name)
	}
	return name
}

func (b *book) read(ip netip.Addr) string {
	if name, ok := b.newer[ip]; ok {
		return name
	}
	return b.older[ip]
}

func (b *book) write(ip netip.Addr, name string) {
	if b.newer == nil || len(b.newer) >= pageSize {
		b.newer, b.older = map[netip.Addr]string{}, b.newer
	}
	b.newer[ip] = name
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
