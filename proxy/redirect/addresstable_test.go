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
		var b addressTable
		inUse := b.assign("api.example", f)
		if afterRestart := new(addressTable).assign("api.example", f); afterRestart != inUse {
			t.Errorf("%s became %s", inUse, afterRestart)
		}
		for i := range 10 * generationSize {
			name := fmt.Sprint(random.Uint32(), ".example")
			ip := b.assign(name, f)
			if !f.synthetic.Contains(ip) || ip == f.everyones() || ip == f.agents() || b.name(ip) != name {
				t.Fatalf("%s has %s, which stands for %q", name, ip, b.name(ip))
			}
			if i%(generationSize/2) == 0 && b.name(inUse) != "api.example" {
				t.Fatalf("after %d names, %s stands for %q", i, inUse, b.name(inUse))
			}
		}
		if kept := len(b.newer) + len(b.older); kept > 2*generationSize {
			t.Errorf("the table holds %d names", kept)
		}
	}
}
