// Package policy turns the facts of a call into a decision. Start at [New] and
// [Decide].
package policy

import (
	"fmt"
	"slices"

	"belay/inspect/decision"
)

// Config is the operator's policy. Its four parts add up.
type Config struct {
	AllowHosts      string `env:"ALLOW_HOSTS" help:"Tool hosts that are reachable, and inspected: host, host:port, *.domain or a CIDR range."`
	AllowRecipients string `env:"ALLOW_RECIPIENTS" help:"Recipients that are always bound: addresses, *@domain, accounts, phone numbers, channels or URLs."`
	Text            string `env:"POLICY" help:"YAML for what lists cannot say: rules, presets, classes, field trust and scopes."`
	File            string `env:"POLICY_FILE" help:"A file of the same YAML, read after BELAY_POLICY, and again when it changes."`
}

// A Policy is a checked [Config]. It never changes, and its zero value is the
// default policy.
type Policy struct {
	hosts      Hosts
	recipients recipients
	classes    []classOverride
	trusted    patterns
	untrusted  patterns
	scopes     patterns
	content    []content
	marks      []Mark
	rules      []rule
	// thresholds replace the built-in ones.
	thresholds map[decision.Stakes]float64
	secrets    []Secret
	// frees are the stakes on which a reviewer's yes counts. Nil is all of them.
	frees []decision.Stakes

	// cfg and file are what it was made of.
	cfg  Config
	file fileState
}

type classOverride struct {
	tool  pattern
	class decision.Class
}

// A Mark encloses text that a prompt quotes. An empty Close stands for the end
// of the message.
type Mark struct{ Open, Close string }

// New reads and checks a policy. An error names the setting or the file, the
// line and the cause.
func New(cfg Config) (*Policy, error) { return build(cfg, readFile(cfg.File)) }

func build(cfg Config, file fileState) (*Policy, error) {
	p := &Policy{cfg: cfg, file: file}
	if err := p.readLists(cfg.AllowHosts, cfg.AllowRecipients); err != nil {
		return nil, err
	}
	if err := p.read("BELAY_POLICY", []byte(cfg.Text)); err != nil {
		return nil, err
	}
	if file.failure != "" {
		return nil, fmt.Errorf("read the policy: %s", file.failure)
	}
	if err := p.read(cfg.File, []byte(file.text)); err != nil {
		return nil, err
	}
	if err := p.checkReferences(); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Policy) readLists(hosts, recipients string) error {
	if err := p.hosts.UnmarshalText([]byte(hosts)); err != nil {
		return fmt.Errorf("BELAY_ALLOW_HOSTS: %w", err)
	}
	if err := p.recipients.addList(recipients); err != nil {
		return fmt.Errorf("BELAY_ALLOW_RECIPIENTS: %w", err)
	}
	return nil
}

// NamesHost reports whether the operator allows the host by name, so that it
// may have a private address. A preset or a bare "*" does not name one.
func (p *Policy) NamesHost(hostport string) bool {
	return p.hosts.names(hostport) || slices.ContainsFunc(p.rules, func(r rule) bool {
		return r.action == decision.Allow && !r.preset && r.when.hosts.names(hostport)
	})
}

// DistrustsAll reports whether every field of a tool's results is listed as untrusted.
func (p *Policy) DistrustsAll(tool string) bool { return p.untrusted.match(tool + ".*") }

// Quoted returns the marks around text that prompts quote.
func (p *Policy) Quoted() []Mark { return p.marks }

// Summary says in one line what the policy holds.
func (p *Policy) Summary() string {
	return fmt.Sprintf("hosts: %d, recipients: %d, rules: %d, classes: %d, fields: %d, scopes: %d, content patterns: %d, quote marks: %d",
		len(p.hosts), p.recipients.entries, len(p.rules), len(p.classes), len(p.trusted)+len(p.untrusted), len(p.scopes), len(p.content), len(p.marks))
}
