package secret

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"belay/canary"
	"belay/inspect/digest"
	"belay/inspect/wire/sigv4"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// RuleOther refuses a credential that is not belay's, at a host that belay has one for.
const RuleOther = "other-credential"

const securityToken = "X-Amz-Security-Token"

// Check returns the rule and the cause if a request's credentials forbid sending it to host.
func (k *Keeper) Check(r *http.Request, host string) (rule, cause string) {
	if len(k.entries) == 0 {
		return "", ""
	}
	here, ours := k.at(host), false
	for _, c := range readRequest(r, here) {
		e := k.entryFor(c, here)
		s, _ := k.watch.Secret(c.Value)
		switch {
		case e != nil && !isProtected(r):
			return canary.KindPlaceholder, fmt.Sprintf("belay sends %s only over TLS or to loopback: use https", e.Env)
		case e == nil && s.Kind == canary.KindPlaceholder:
			return canary.KindPlaceholder, fmt.Sprintf("belay swaps %s in only at the hosts, and the query parameter, that its policy names", s.Variable)
		// The other half of Basic auth can be a token too.
		case k.isOther(c, here) || isExclusive(here) && canary.FormatOf(c.Rest) != nil:
			return RuleOther, takesOnly(here, c.Name)
		}
		ours = ours || e != nil
	}
	if !ours && isExclusive(here) && len(k.cookiesFrom(r, host)) < len(r.Cookies()) {
		return RuleOther, takesOnly(here, "Cookie")
	}
	return "", ""
}

// CheckBody is [Keeper.Check] for the fields of a body, given as JSON. A request that has
// belay's credential is in belay's account, so a token in its body is only data.
func (k *Keeper) CheckBody(r *http.Request, host, args string) (rule, cause string) {
	here := k.at(host)
	if len(here) == 0 || slices.ContainsFunc(readRequest(r, here), func(c Credential) bool { return k.entryFor(c, here) != nil }) {
		return "", ""
	}
	for _, c := range InArguments(args) {
		if k.isOther(c, here) {
			return RuleOther, takesOnly(here, c.Name)
		}
	}
	return "", ""
}

func takesOnly(here []*entry, place string) string {
	return fmt.Sprintf("this host takes only the credential in %s, and the request has another in %.40q", here[0].Env, place)
}

// isOther reports whether c could sign in to another account at a host with these entries.
func (k *Keeper) isOther(c Credential, here []*entry) bool {
	if !isExclusive(here) || c.Value == "" || c.Name == securityToken {
		return false
	}
	if slices.ContainsFunc(here, func(e *entry) bool {
		return slices.Contains([]string{e.placeholder, k.values(e)[0], k.keyID(e)}, c.Value)
	}) {
		return false
	}
	// A field called key or token is as often a file's name or a page's.
	return c.InHeader() || strongField.MatchString(c.Name) || canary.FormatOf(c.Value) != nil ||
		slices.ContainsFunc(here, func(e *entry) bool { return e.Query == c.Name && !c.InBody() })
}

func isExclusive(here []*entry) bool {
	return slices.ContainsFunc(here, func(e *entry) bool { return !e.Shared })
}

func isProtected(r *http.Request) bool {
	address, _ := netip.ParseAddr(r.URL.Hostname())
	return r.URL.Scheme == "https" || address.IsLoopback() || r.URL.Hostname() == "localhost"
}

// entryFor returns the entry whose value is to take c's place, if there is one.
func (k *Keeper) entryFor(c Credential, here []*entry) *entry {
	for _, e := range here {
		if (c.place == asSigner || c.presigns()) && c.Value != "" && c.Value == k.keyID(e) || c.Value == e.placeholder && (c.place < asSigner || c.place == inQuery && c.Name == e.Query) {
			return e
		}
	}
	return nil
}

// keyID returns the id with which the agent signs, if e is an AWS secret key.
func (k *Keeper) keyID(e *entry) string {
	seen, _ := k.keyIDs(e)
	return seen
}

func (k *Keeper) keyIDs(e *entry) (seen, own string) {
	prefix, signs := strings.CutSuffix(e.Env, "SECRET_ACCESS_KEY")
	if !signs {
		return "", ""
	}
	name := prefix + "ACCESS_KEY_ID"
	if i := slices.IndexFunc(k.entries, func(id *entry) bool { return id.Env == name }); i >= 0 {
		return k.entries[i].placeholder, k.values(k.entries[i])[0]
	}
	return k.environ[name], k.environ[name]
}

// Signs reports whether [Keeper.Swap] signs the request again.
func (k *Keeper) Signs(r *http.Request, host string) bool {
	c := readHeader("Authorization", r.Header.Get("Authorization"))
	return c.place == asSigner && k.entryFor(c, k.at(host)) != nil
}

// Swap returns the request with values in place of its placeholders, and what undoes
// that in the response. It changes neither r nor the body, which a signature may cover.
// At a host with no secret it returns r and nil.
func (k *Keeper) Swap(r *http.Request, host string, body []byte) (*http.Request, *Echo, error) {
	here := k.at(host)
	if len(here) == 0 {
		return r, nil, nil
	}
	out, echo := r.Clone(r.Context()), &Echo{}
	var signer *entry
	for _, c := range readRequest(r, here) {
		e := k.entryFor(c, here)
		switch {
		case e == nil || !isProtected(r):
			continue
		case c.place == asSigner:
			signer = e
		case c.presigns():
			if err := k.presign(out, host, e, echo); err != nil {
				return nil, nil, err
			}
		case c.InHeader():
			swapped := c.with(k.values(e)[0])
			for i, text := range out.Header[c.Name] {
				out.Header[c.Name][i] = strings.Replace(text, c.Text, swapped, 1)
			}
			echo.add(swapped, c.Text)
		default:
			out.URL.RawQuery = strings.Replace("&"+out.URL.RawQuery, "&"+c.Name+"="+c.Text, "&"+c.Name+"="+c.with(k.values(e)[0]), 1)[1:]
		}
		if kept := k.cookiesFrom(r, host); isExclusive(here) && len(kept) < len(r.Cookies()) {
			// Dropped and not refused: a client keeps its cookies when belay restarts.
			out.Header["Cookie"] = kept[:0]
			if len(kept) > 0 {
				out.Header.Set("Cookie", strings.Join(kept, "; "))
			}
		}
	}
	for _, e := range here {
		for _, value := range k.values(e) {
			echo.addValue(value, e.placeholder)
		}
	}
	if signer == nil {
		return out, echo, nil
	}
	_, id := k.keyIDs(signer)
	return out, echo, sigv4.Resign(out, body, aws.Credentials{AccessKeyID: id, SecretAccessKey: k.values(signer)[0], SessionToken: out.Header.Get(securityToken)})
}

// presign signs again a URL that the agent signed with e's placeholder. One with the real key id may be somebody else's, and right as it is.
func (k *Keeper) presign(r *http.Request, host string, e *entry, echo *Echo) error {
	seen, own := k.keyIDs(e)
	stated, made := sigv4.Presign(r, aws.Credentials{AccessKeyID: seen, SecretAccessKey: e.placeholder},
		aws.Credentials{AccessKeyID: own, SecretAccessKey: k.values(e)[0]}, e.Hosts.MatchExactly(host))
	if made != "" {
		echo.addValue(made, stated) // with it, the URL would work without belay
	} else if seen != own {
		return fmt.Errorf("belay signs a presigned URL again only for S3, and only as it was signed with the placeholder in %s", e.Env)
	}
	return nil
}

// NoteCookies lets the cookies that a host has set go back to it.
func (k *Keeper) NoteCookies(resp *http.Response, host string) {
	for _, c := range resp.Cookies() {
		k.noted.Put(digest.Of(c.Name+"="+c.Value, site(host)), struct{}{}, 0)
	}
}

func (k *Keeper) cookiesFrom(r *http.Request, host string) (kept []string) {
	for _, c := range r.Cookies() {
		if k.isNoted(c.Name+"="+c.Value, site(host)) {
			kept = append(kept, c.String())
		}
	}
	return kept
}
