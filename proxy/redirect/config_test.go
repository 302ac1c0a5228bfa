package redirect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/caarlos0/env/v11"
)

func configOf(settings ...string) (Config, error) {
	for i := range settings {
		settings[i] = "REDIRECT_" + settings[i]
	}
	c, err := env.ParseAsWithOptions[Config](env.Options{Environment: env.ToMap(settings)})
	if err != nil {
		return c, err
	}
	return c, c.validate()
}

func TestListsAreReadAsPeopleWriteThem(t *testing.T) {
	c, err := configOf("BYPASS=\ufeff10.1.2.3/8, 10.0.0.1:8125;\r\n[fd00::1]:53 fd00::/8:4317\n::2,", "MESH_UIDS=1337 2102,\n", "WITH=IPTables")
	var got []string
	for _, b := range c.Bypass {
		got = append(got, fmt.Sprint(b.to, "#", b.port))
	}
	const want = "[10.0.0.0/8#0 10.0.0.1/32#8125 fd00::1/128#53 fd00::/8#4317 ::2/128#0] [1337 2102] iptables"
	if got := fmt.Sprint(got, c.MeshUIDs, " ", c.With); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestSettingsThatWouldLeaveAGapAreRefused(t *testing.T) {
	for setting, cause := range map[string]string{
		"UID=0":                 "every root process",
		"MESH_UIDS=1337,0":      "from 1 to 4294967295",
		"CLOSED_PORTS=65536":    "from 1 to 65535",
		"PORT=7483":             "two ports",
		"RANGE=10.0.0.0/24":     "/16 or wider",
		"RANGE=fd00::/8":        "IPv4",
		"RANGE=127.0.0.0/8":     "loopback",
		"RANGE6=10.0.0.0/8":     "IPv6",
		"BYPASS=db.example":     "BELAY_PASS_HOSTS",
		"BYPASS=10.0.0.0/8:0":   "not an address",
		"BYPASS=10.0.0.1:0":     "not an address",
		"BYPASS=::ffff:1.2.3.4": "not an address",
		"WITH=pf":               "nftables or iptables",
	} {
		if _, err := configOf(setting); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", setting, err, cause)
		}
	}
}

// A bypass that is read has a range: without one, its rule would fit every packet.
func FuzzBypasses(f *testing.F) {
	for _, seed := range []string{"10.0.0.0/8:1", "[fe80::1%eth0]:53", "::/0", "1.2.3.4/", "/:"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var all Bypasses
		if all.UnmarshalText([]byte(text)) != nil {
			return
		}
		for _, b := range all {
			if !b.to.IsValid() || b.to != b.to.Masked() {
				t.Errorf("%q gave %v", text, b.to)
			}
		}
	})
}
