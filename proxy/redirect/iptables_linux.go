package redirect

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"

	"golang.org/x/sys/unix"
)

// installIPTables fills a chain BELAY in each table and puts it first in OUTPUT, ahead of a
// mesh's. It runs the iptables-legacy programs, which belay's own image lacks.
func installIPTables(c Config) error {
	for _, f := range c.enabledFamilies() {
		program := "iptables-legacy"
		if f.loopback.Is6() {
			program = "ip6tables-legacy"
		}
		for _, ch := range c.chains() {
			if err := fillChain(program, f, ch); err != nil {
				return fmt.Errorf("%s refused the %s rules: %w", program, ch.table, err)
			}
		}
	}
	return nil
}

func fillChain(program string, f family, ch chain) error {
	var script bytes.Buffer
	fmt.Fprintf(&script, "*%s\n:BELAY - [0:0]\n", ch.table)
	for _, r := range ch.rules {
		if !r.to.IsValid() || r.to.Addr().Is6() == f.loopback.Is6() {
			fmt.Fprintf(&script, "-A BELAY %s\n", r.iptables())
		}
	}
	if exec.Command(program, "--wait", "-t", ch.table, "-C", "OUTPUT", "-j", "BELAY").Run() == nil {
		script.WriteString("-D OUTPUT -j BELAY\n")
	}
	script.WriteString("-I OUTPUT 1 -j BELAY\nCOMMIT\n")
	restore := exec.Command(program+"-restore", "--wait", "--noflush")
	restore.Stdin = &script
	if said, err := restore.CombinedOutput(); err != nil {
		return fmt.Errorf("%w %s", err, bytes.TrimSpace(said))
	}
	return nil
}

func (r rule) iptables() string {
	var words []string
	add := func(wanted bool, format string, args ...any) {
		if wanted {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	if r.uid != nil {
		add(true, "-m owner --uid-owner %d", *r.uid)
	}
	add(r.local, "-o lo")
	add(r.to.IsValid(), "-d %s", r.to)
	add(r.protocol != 0, "-p %d", r.protocol)
	add(r.fromPort != 0, "--sport %d", r.fromPort)
	add(r.port != 0, "--dport %d", r.port)
	add(r.state != "", "-m conntrack --ctstate %s", r.state)
	add(r.action == leave, "-j RETURN")
	add(r.action == capture, "-j REDIRECT --to-ports %d", r.toPort)
	add(r.action == trackInZone, "-j CT --zone %d", agentZone)
	add(r.action == reject, "-j REJECT")
	add(r.action == reject && r.protocol == unix.IPPROTO_TCP, "--reject-with tcp-reset")
	return strings.Join(words, " ")
}
