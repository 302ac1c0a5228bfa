package redirect

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestEachNameInUseKeepsAnAddressOfItsOwn(t *testing.T) {
	c, err := configOf("RANGE=10.9.0.0/16")
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, f := range c.families() {
		b := newAddressTable()
		inUse := b.assign("api.example", f)
		if afterRestart := newAddressTable().assign("api.example", f); afterRestart != inUse {
			t.Errorf("%s became %s", inUse, afterRestart)
		}
		for i := range 10 * maxAddresses {
			name := fmt.Sprint(random.Uint32(), ".example")
			ip := b.assign(name, f)
			if !f.synthetic.Contains(ip) || ip == f.probeOfAll() || ip == f.probeOfAgent() || b.name(ip) != name {
				t.Fatalf("%s has %s, which stands for %q", name, ip, b.name(ip))
			}
			if i%(maxAddresses/2) == 0 && b.name(inUse) != "api.example" {
				t.Fatalf("after %d names, %s stands for %q", i, inUse, b.name(inUse))
			}
		}
		if kept := b.names.Len(); kept > maxAddresses {
			t.Errorf("the table holds %d names", kept)
		}
	}
}
