package policy

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// A Secret is a credential that belay holds, and the agent has a placeholder for.
type Secret struct {
	// Env is the agent's variable. It is belay's too, unless File has the value.
	Env, File string
	Hosts     Hosts
	// HostList is Hosts as it was written.
	HostList []string
	// Header and Query name one more place where the service takes the credential.
	Header, Query string
	// Shared lets other credentials go to the hosts too.
	Shared bool
}

// Secrets returns the policy's secrets.
func (p *Policy) Secrets() []Secret { return p.secrets }

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (p *Policy) readSecret(n node) error {
	var s Secret
	err := n.keys(map[string]reader{
		"env": into(&s.Env), "file": into(&s.File), "header": into(&s.Header), "query": into(&s.Query), "hosts": each(s.addHost),
		"others": one(func(text string) error {
			choice, err := choose("choice", text, "allow", "block")
			s.Shared = choice == "allow"
			return err
		}),
	})
	switch {
	case err != nil:
		return err
	case !variableName.MatchString(s.Env) || strings.HasPrefix(strings.ToUpper(s.Env), "BELAY_"):
		// The text may be the secret itself, so it is not quoted.
		return errors.New("a secret needs env: the name of the agent's variable, such as GITHUB_TOKEN")
	case s.Hosts == nil:
		return fmt.Errorf("the secret %s needs hosts: where it may be used", s.Env)
	case slices.ContainsFunc(p.secrets, func(other Secret) bool { return other.Env == s.Env }):
		return fmt.Errorf("the secret %s is given twice: list all its hosts in one entry", s.Env)
	}
	s.Header = http.CanonicalHeaderKey(s.Header)
	p.secrets = append(p.secrets, s)
	return nil
}

func (s *Secret) addHost(entry string) error {
	if err := s.Hosts.add(entry); err != nil {
		return err
	}
	added := s.Hosts[len(s.Hosts)-1]
	if added.below && strings.Count(added.name, ".") < 2 || added.network.IsValid() && added.network.Bits() == 0 {
		return fmt.Errorf("%q would give the secret to anyone's host: name the service's own hosts", entry)
	}
	s.HostList = append(s.HostList, entry)
	return nil
}
