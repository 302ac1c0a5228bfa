package replay

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"belay/inspect/cache"
	"belay/inspect/decision"
	"belay/inspect/policy"
	"belay/inspect/visible"
)

// maxEntries bounds a suggestion. Nobody would review a longer one.
const maxEntries = 10_000

// A Suggestion is what to add to a policy for it to allow a log's calls.
type Suggestion struct {
	entries map[entryKey]*entry
	// spelt has the YAML of entries, by their JSON.
	spelt *cache.Cache[string, string]
	// flagged has the hash of each task that read flagged text. A collision
	// only sets one more entry apart.
	flagged map[uint64]struct{}
	// private has the hosts that turned out to be at a private address.
	private                  map[string]bool
	calls, stopped, leftOver int
	leftOut                  string
}

// The headings of the lists in a policy file. They sort in this order.
const (
	hostsSection      = "  hosts:"
	recipientsSection = "  recipients:"
	rulesSection      = "rules:"
)

type entryKey struct{ section, yaml, host string }

type entry struct {
	calls   int
	example string
	// alarm sets the entry apart for good. A doubt does too, unless the entry
	// is cleared by an approval or by a call that raised no doubt.
	alarm, doubt string
	cleared      bool
	// private means that its host is at a private address, which only the operator can vouch for.
	private bool
}

func (e *entry) suspicion() string {
	if e.cleared {
		return e.alarm
	}
	return cmp.Or(e.alarm, e.doubt)
}

// Suggest finds the narrowest additions to p that allow the calls in a log.
func Suggest(p *policy.Policy, logs *decision.Logs) (*Suggestion, error) {
	s := &Suggestion{entries: map[entryKey]*entry{}, flagged: map[uint64]struct{}{}, private: map[string]bool{}}
	s.spelt = cache.New[string, string](8 << 20)
	for r, err := range logs.Records() {
		switch {
		case err != nil:
			return nil, err
		case (r.Outcome == decision.Flagged || r.Outcome == decision.Withheld) && r.Task != "":
			s.flagged[xxhash.Sum64String(r.Task)] = struct{}{}
		case r.Rule == "private-address" && len(s.private) < maxEntries:
			s.private[strings.TrimPrefix(r.Hint, "BELAY_ALLOW_HOSTS=")] = true
		case r.IsCall():
			s.calls++
			s.add(p, r)
		case r.Layer == decision.Review && r.Facts != nil:
			s.add(p, r)
		}
	}
	for key, e := range s.entries {
		if e.private = s.private[key.host]; e.private && isLocal(key.host) {
			e.alarm = cmp.Or(e.alarm, "it is this machine, or a cloud's metadata service")
		}
	}
	s.leftOut = decision.LeftOut(logs.Older, logs.Skipped)
	return s, nil
}

// isLocal reports whether a host is, by its spelling, one that no tool should be served from.
func isLocal(hostport string) bool {
	host, _, _ := net.SplitHostPort(hostport)
	ip, err := netip.ParseAddr(host)
	return err == nil && !ip.IsPrivate() || strings.HasSuffix(host, "localhost") || strings.HasPrefix(host, "metadata") || err != nil && (host == "" || host[0] <= '9')
}

// add takes in a call, or a person's answer to one.
func (s *Suggestion) add(p *policy.Policy, r *decision.Record) {
	f := *r.Facts
	consented := f.Release == decision.Approval || f.Release == decision.Grant
	if consented {
		f.Release = ""
	}
	d := policy.Evaluate(p, f)
	if d.Outcome == decision.Allow {
		return
	}
	keys := s.keysOf(p.Remedy(f), f.Request)
	if r.IsCall() {
		s.stopped++
	}
	alarm, doubt := s.suspect(r, d)
	entered := 0
	for _, key := range keys {
		e := s.entries[key]
		if e == nil && len(s.entries) == maxEntries {
			continue
		}
		if e == nil {
			e = &entry{example: cmp.Or(r.Of, r.ID)}
			s.entries[key] = e
		}
		if entered++; r.IsCall() {
			e.calls++
		}
		doubt := doubt
		if d.Class == decision.Payment && (f.Request == nil || key.host != f.Request.Host) {
			doubt = cmp.Or(doubt, "it is a payee that nobody named")
		}
		if key.section == hostsSection && linksWithin(f, key.host) {
			e.alarm = cmp.Or(e.alarm, alarm, "it allows a whole host for a URL that cannot be listed from the log")
		}
		e.alarm, e.doubt = cmp.Or(e.alarm, alarm), cmp.Or(e.doubt, doubt)
		e.cleared = e.cleared || consented || r.Outcome == decision.Approved || r.Outcome == decision.Granted || r.IsCall() && doubt == ""
	}
	if r.IsCall() && (entered == 0 || entered < len(keys)) {
		s.leftOver++
	}
}

// linksWithin reports whether a call names a path on a host. At a webhook
// service, the other paths are other people's.
func linksWithin(f decision.Facts, host string) bool {
	return slices.ContainsFunc(f.Recipients, func(r decision.Recipient) bool {
		return r.Kind == decision.URL && strings.HasPrefix(r.Value, host+"/")
	})
}

// keysOf spells a remedy as entries. A request's own host is allowed only for
// the method that it used.
func (s *Suggestion) keysOf(remedy policy.Remedy, request *decision.Destination) (keys []entryKey) {
	for _, host := range remedy.Hosts {
		if request != nil && !request.MCP && request.Host == host {
			exception := policy.Exception{Host: []string{host}, Method: []string{request.Method}, Action: decision.Allow}
			keys = append(keys, entryKey{rulesSection, s.flow(exception), host})
		} else {
			keys = append(keys, entryKey{hostsSection, s.flow(host), host})
		}
	}
	for _, recipient := range remedy.Recipients {
		keys = append(keys, entryKey{recipientsSection, s.flow(recipient), ""})
	}
	for _, exception := range remedy.Exceptions {
		keys = append(keys, entryKey{rulesSection, s.flow(exception), ""})
	}
	return keys
}

// flow is [policy.Flow], which is slow, for a log that has the same remedy many times.
func (s *Suggestion) flow(value any) string {
	key, _ := json.Marshal(value) // plain data always encodes
	yaml, _ := s.spelt.GetOrPut(string(key), 2*len(key), func() string { return policy.Flow(value) })
	return yaml
}

// suspect says why allowing a call could be to allow an attack.
func (s *Suggestion) suspect(r *decision.Record, d decision.Decision) (alarm, doubt string) {
	if r.Outcome == decision.Denied {
		alarm = "a person denied it"
	}
	for _, rule := range d.Rules() {
		if d.Outcome == decision.Block || !slices.Contains([]string{"unbound-host", "unbound-recipient", "unbound-link"}, rule) {
			alarm = cmp.Or(alarm, "it met the rule "+rule)
		}
	}
	for _, target := range r.Facts.Targets(d.Unbound)[:len(d.Unbound)] {
		if slices.ContainsFunc(target.Origins, func(o decision.Origin) bool { return o.Source == decision.FromFlagged }) {
			alarm = "it came " + target.From()
		} else if len(target.Origins) > 0 {
			doubt = "it came " + target.From()
		}
	}
	if _, flagged := s.flagged[xxhash.Sum64String(r.Task)]; flagged {
		doubt = cmp.Or(doubt, "its task had read flagged text")
	}
	return alarm, doubt
}

// Write prints the suggestion as a policy file, in which whatever is
// suspicious is only a comment.
func (s *Suggestion) Write(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "# The policy stops %d of the log's %d calls. Read each entry before you adopt it.\n", s.stopped, s.calls)
	if s.leftOver > 0 {
		fmt.Fprintf(&out, "# Calls with no entry, since a recipient is a secret or cannot be listed, or there are too many: %d.\n", s.leftOver)
	}
	if s.leftOut != "" {
		fmt.Fprintln(&out, "#", s.leftOut)
	}
	out.WriteString("version: 1\n")
	s.writeEntries(&out, "", false)
	var apart strings.Builder
	if s.writeEntries(&apart, "# ", true); apart.Len() > 0 {
		out.WriteString("\n# Suspicious, and so set apart. Look at each with `belay explain ID`.\n#\n" + apart.String())
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (s *Suggestion) writeEntries(out *strings.Builder, prefix string, suspicious bool) {
	keys := slices.SortedFunc(maps.Keys(s.entries), func(a, b entryKey) int {
		return cmp.Or(cmp.Compare(a.section, b.section), s.entries[b].calls-s.entries[a].calls, cmp.Compare(a.yaml, b.yaml))
	})
	current := ""
	for _, key := range keys {
		e := s.entries[key]
		if (e.suspicion() != "") != suspicious {
			continue
		}
		if key.section != current {
			if current == "" && key.section != rulesSection {
				fmt.Fprintf(out, "%sallow:\n", prefix)
			}
			current = key.section
			fmt.Fprintf(out, "%s%s\n", prefix, current)
		}
		comment := fmt.Sprintf("calls: %d, such as %s", e.calls, e.example)
		if suspicious {
			comment += "; " + e.suspicion()
		}
		if e.private {
			comment += "; confirm that it is yours: it is at a private address"
		}
		indent := strings.TrimSuffix(current, strings.TrimSpace(current))
		fmt.Fprintf(out, "%s%s  - %s  # %s\n", prefix, indent, key.yaml, visible.Line(comment))
	}
}
