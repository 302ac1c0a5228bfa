package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestErrorsGiveLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"allow:\u00a0\n  hosts: a.example":               `:2: mapping values are not allowed in this context (line 1 has a no-break space`,
		"allow: {recipients: h.example/T/Zq7h~27f5658b}": `:1: "h.example/T/Zq7h~27f5658b" has a token as the log masks it`,
		"rules: [{path: /Zq7h~27f5658b, action: allow}]": `:1: "/Zq7h~27f5658b" has a token as the log masks it`,
		"version: 2":                 `:1: this release reads version 1`,
		"scopes: a\nalow: {}":        `:2: unknown key "alow": choose from allow,`,
		"scopes: a\nScopes: b":       `:2: "Scopes" is given twice`,
		"just words":                 `:1: expected lines of the form`,
		"allow:\n\thosts: a.example": `:2: found character that cannot start any token: indent with spaces`,
		"allow:\n  recipients:\n    - *@corp.example":             `:3: did not find expected alphabetic or numeric character: indent with spaces, and put quotes`,
		"allow:\n  recipients:\n    - #ops":                       `:3: the value is empty`,
		"allow:\n  recipients: [a@b.example, 'a*@b.example']":     `:2: "a*@b.example" is not a recipient`,
		"allow:\n  recipients: https://a.example/f?id=1":          `:2: the URL "a.example/f" has a query`,
		"allow:\n  recipients: a@b.example, c@d.example":          `:2: "a@b.example, c@d.example" is not one recipient`,
		"allow:\n  hosts:\n    - a.example\n    - b.example/v1":   `:4: "b.example/v1" is more than a host`,
		"allow: {hosts: 'a.example:https'}":                       `:1: "a.example:https" has a bad port`,
		"allow: {hosts: 'a.*.example'}":                           `:1: "a.*.example" is not a host`,
		"presets: [pip]":                                          `:1: unknown preset "pip": choose from pypi,`,
		"classes:\n  a: read\n  b: mail":                          `:3: unknown class "mail"`,
		"fields: {trusted: sender}":                               `:1: "sender" is not a field`,
		"content:\n  id: '('":                                     `:2: error parsing regexp`,
		"quoted: [{to: END}]":                                     `:1: a quote mark takes either`,
		"rules:\n  - host: a.example":                             `:2: the rule needs an action`,
		"rules:\n  - host: a.example\n    action: deny":           `:3: unknown action "deny"`,
		"rules:\n  - {tool: a, action: allow}":                    `:2: say what to allow`,
		"rules:\n  - {tool: a, action: block}":                    `:2: a rule that can block needs a name`,
		"rules:\n  - {name: card, action: block}":                 `:2: "card" is a built-in rule`,
		"rules:\n  - {rule: card, action: allow}":                 `:2: card can only be let out to a destination`,
		"rules:\n  - {rule: unbound, action: allow}":              `:2: unknown rule "unbound"`,
		"rules:\n  - {name: a, content: iban, action: hold}":      `:2: unknown content "iban"`,
		"rules:\n  - host: a.example\n    method: []":             `:3: method is empty`,
		"rules:\n  - host: a.example\n    method: GET, HEAD":      `:3: "GET, HEAD" is not an HTTP method`,
		"rules:\n  - {host: a.example, path: v1, action: allow}":  `:2: "v1" is not a path`,
		"rules:\n  - {host: a.example, unless: {}, action: hold}": `:2: unless needs a condition`,
		"scopes: a\n---\nrules: &r [*r]":                          `:3: `,
	} {
		if _, err := New(Config{Text: text}); err == nil || !strings.HasPrefix(err.Error(), "BELAY_POLICY"+want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	const clean = "allow:\n  recipients: [0012345678]\nquoted:\n  - tag: context\n  - {from: 'BEGIN', to: END}\n"
	for _, text := range []string{
		clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n\r\n"), "---\n# a comment\n" + strings.Replace(clean, "allow", "Allow", 1) + "rules:\n---\n",
	} {
		path := filepath.Join(t.TempDir(), "policy.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		p := mustPolicy(t, Config{File: path})
		if !p.recipients.has(addressed("0012345678")) || !slices.Equal(p.Quoted(), []Mark{{"<context", "</context>"}, {"BEGIN", "END"}}) {
			t.Errorf("%q was read as %s", text, p.Summary())
		}
	}
}

func FuzzAPolicyIsReadOrRefusedByName(f *testing.F) {
	f.Add("allow: {hosts: [api.example], recipients: ['*@client.example']}")
	f.Add("rules:\n  - {name: no-mail, class: message, action: block}\n")
	f.Add("a: &a [*a]")
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := New(Config{Text: text}); err != nil && !strings.Contains(err.Error(), "BELAY_POLICY") || err == nil && p.Summary() == "" {
			t.Errorf("got %v, %v", p, err)
		}
	})
}
