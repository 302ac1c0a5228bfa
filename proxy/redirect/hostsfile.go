package redirect

import (
	"net/netip"
	"os"
	"strings"
)

// readHostsFile returns the names that clients find for each address without DNS.
func readHostsFile() map[netip.Addr][]string {
	text, _ := os.ReadFile("/etc/hosts") // clients then have none either
	hosts := map[netip.Addr][]string{}
	for line := range strings.Lines(strings.ToLower(string(text))) {
		line, _, _ = strings.Cut(line, "#")
		if fields := strings.Fields(line); len(fields) > 1 {
			ip, _ := netip.ParseAddr(fields[0]) // no connection goes to the zero address
			hosts[ip] = append(hosts[ip], fields[1:]...)
		}
	}
	return hosts
}
