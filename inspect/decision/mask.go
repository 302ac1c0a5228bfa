package decision

import "slices"

// The kinds of [Datum] that are secrets, beside [ProviderKey]. The first two block a call, and the others hold it.
const (
	Secret       = "secret"
	Placeholder  = "placeholder"
	SecretFormat = "secret-format"
	SecretHost   = "secret-host"
)

// IsSecret reports whether the datum is a credential of any kind.
func (d Datum) IsSecret() bool {
	return slices.Contains([]string{ProviderKey, Secret, Placeholder, SecretFormat, SecretHost}, d.Kind)
}

// Mask passes each of a record's untrusted values through mask. Like [Scrub], it copies before it changes.
func Mask(r *Record, mask func(string) string) {
	if r.Facts != nil {
		r.Facts = scrubber{only: mask}.facts(*r.Facts)
	}
	if r.Unbound, r.Cause = mapped(r.Unbound, mask), mask(r.Cause); mask(r.Hint) != r.Hint {
		r.Hint = "" // a policy would read its stars as wildcards
	}
}
