package secret

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"belay/canary"

	"github.com/tidwall/gjson"
)

// A Credential is a value that stands where a credential goes.
type Credential struct {
	Value string
	// Name is the header's or the field's.
	Name string
	// Text is how it is written, and Rest what else that spells: the other half of Basic auth.
	Text, Rest string
	place      place
}

type place int

const (
	inHeader place = iota
	asBasicUser
	asBasicPassword
	asSigner // the key's id in an AWS signature
	inQuery
	inPath
	inBody // a field of a form, of JSON or of a tool's arguments
)

var (
	// These are named like credentials, and are stored, shown, or new on each request.
	otherHeader = regexp.MustCompile(`(?i)^(proxy-|sec-|belay-)|-meta-|idempoten|[cx]srf|continuation|page|encryption|cache|partition|routing|lock-token|sync-token|ms-session`)
	// A field with a strong name is a credential at any service. One with a weak name is often something else.
	strongField = regexp.MustCompile(`(?i)^(api[-_]?key|access_?token|auth_?token|private_token|refresh_token|client_secret)$`)
	weakField   = regexp.MustCompile(`(?i)^(((api|app|access|secret|client|consumer|session|id|bot|user|subscription)[-_]?)?(key|token|password|secret)|auth|X-Amz-Credential|AWSAccessKeyId)$`)
)

// readRequest returns the credentials in a request's headers and query, at a host with these entries.
func readRequest(r *http.Request, entries []*entry) []Credential {
	return append(readHeaders(r.Header, entries), readQuery(r.URL.RawQuery, entries)...)
}

func readHeaders(header http.Header, entries []*entry) (found []Credential) {
	for name, values := range header {
		named := hasCredentialName(name)
		for _, e := range entries {
			named = named || e.Header == name
		}
		for _, text := range values {
			if named && text != "" {
				found = append(found, readHeader(name, text))
			}
		}
	}
	return found
}

func hasCredentialName(header string) bool {
	return header == "Authorization" || endsLikeCredential(header) && !otherHeader.MatchString(header)
}

func endsLikeCredential(name string) bool {
	for _, end := range [...]string{"authorization", "authentication", "auth", "key", "token", "secret", "password"} {
		if len(name) >= len(end) && strings.EqualFold(name[len(name)-len(end):], end) {
			return true
		}
	}
	return false
}

func readHeader(name, text string) Credential {
	kind, rest, _ := strings.Cut(text, " ")
	if _, scope, ok := strings.Cut(rest, "Credential="); ok && strings.HasPrefix(kind, "AWS4-") {
		id, _, _ := strings.Cut(scope, "/")
		return Credential{Value: id, Name: name, Text: id, place: asSigner}
	}
	if pair, err := base64.StdEncoding.DecodeString(strings.TrimSpace(rest)); err == nil && strings.EqualFold(kind, "Basic") {
		// Stripe and GitHub take a token as the user's name.
		user, password, _ := strings.Cut(string(pair), ":")
		if !looksSecret(password) && len(user) > len(password) && looksSecret(user) && !strings.Contains(user, "@") {
			return Credential{Value: user, Name: name, Text: rest, Rest: password, place: asBasicUser}
		}
		return Credential{Value: password, Name: name, Text: rest, Rest: user, place: asBasicPassword}
	}
	// As in: Bearer VALUE, or Token token="VALUE"
	if rest != "" && !strings.ContainsAny(kind, ",;=:") && len(kind) < 16 {
		text = strings.Trim(strings.TrimPrefix(strings.TrimSpace(rest), "token="), `"`)
	}
	return Credential{Value: text, Name: name, Text: text}
}

// with returns how the credential is written with another value.
func (c Credential) with(value string) string {
	switch c.place {
	case asBasicUser:
		return base64.StdEncoding.EncodeToString([]byte(value + ":" + c.Rest))
	case asBasicPassword:
		return base64.StdEncoding.EncodeToString([]byte(c.Rest + ":" + value))
	case inQuery:
		return url.QueryEscape(value)
	}
	return value
}

func isCredentialField(name string, entries []*entry) bool {
	for _, e := range entries {
		if e.Query != "" && e.Query == name {
			return true
		}
	}
	return strongField.MatchString(name) || weakField.MatchString(name)
}

func field(name, value, text string, at place) Credential {
	if name == "X-Amz-Credential" {
		value, _, _ = strings.Cut(value, "/")
		text = value
	}
	return Credential{Value: value, Name: name, Text: text, place: at}
}

func readQuery(query string, entries []*entry) (found []Credential) {
	for pair := range strings.SplitSeq(query, "&") {
		name, text, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name) // a server finds no field in what is malformed
		if value, err := url.QueryUnescape(text); err == nil && value != "" && isCredentialField(name, entries) {
			found = append(found, field(name, value, text, inQuery))
		}
	}
	return found
}

// InArguments returns the credentials among the top-level fields of a call's JSON.
func InArguments(args string) []Credential { return inObject(args, false) }

// InWrappers returns those one level down, as in {"op":2,"d":{"token":"…"}}, with which a socket signs in.
func InWrappers(args string) []Credential { return inObject(args, true) }

func inObject(args string, wrapped bool) (found []Credential) {
	// Parsing copies each long text, and few calls have such a field at all.
	named := false
	for before := range strings.SplitSeq(args, `":`) {
		named = named || endsLikeCredential(before)
	}
	if !named {
		return nil
	}
	for name, value := range gjson.Parse(args).ForEach {
		if wrapped && value.IsObject() {
			for _, c := range inObject(value.Raw, false) {
				c.Name = name.Str + "." + c.Name // so that it is never a strong name
				found = append(found, c)
			}
		} else if !wrapped && value.Str != "" && isCredentialField(name.Str, nil) {
			found = append(found, field(name.Str, value.Str, value.Str, inBody))
		}
	}
	return found
}

// InRequest returns the credentials in a request's headers and query, the secrets among its cookies, and those from
// the agent's environment that its URL has, if they are named for the host. Telegram takes its token in the path.
func (k *Keeper) InRequest(r *http.Request, host string) []Credential {
	found := readRequest(r, k.at(host))
	for _, c := range r.Cookies() {
		if s, known := k.watch.Secret(c.Value); known && s.Kind == canary.KindSecret {
			found = append(found, Credential{Value: c.Value, Name: "Cookie", Text: c.Value})
		}
	}
	for _, value := range k.inherited {
		if s, _ := k.watch.Secret(value); strings.Contains(r.URL.RequestURI(), value) && canary.FormatOf(value) == nil && namedFor(s.Variable, host) &&
			!slices.ContainsFunc(found, func(c Credential) bool { return c.Value == value }) {
			found = append(found, Credential{Value: value, Text: value, place: map[bool]place{true: inPath, false: inQuery}[strings.Contains(r.URL.Path, value)]})
		}
	}
	return found
}

// credentialInCode matches a header, curl's -u, a URL's password and a variable before a command, as JSON spells them.
var credentialInCode = regexp.MustCompile(`(?:(?i:(?:authorization|-key|-token)\\?["']?\s*:\s*f?\\?["']?(?:bearer |token )?)` +
	`|(?:-u|--user)[ =]\\?["']?(?:[\w.@-]*:)??|://(?:[\w.-]*:)?|\b[A-Z_]+(?:KEY|TOKEN|KEY_ID)=\\?["']?|[?&](?:key|api_?key|access_token)=)([\w.~+/=-]{16,})`)

// InCode returns the credentials in the commands, code and headers among a call's arguments.
func InCode(args string) (found []Credential) {
	for _, m := range credentialInCode.FindAllStringSubmatch(args, 16) {
		found = append(found, Credential{Value: m[1], Text: m[1]})
	}
	return found
}

// Without returns text with one mention of the credential taken out, and whether it had one.
func (c Credential) Without(text string) (string, bool) {
	for _, spelling := range []string{c.Text, url.QueryEscape(c.Text)} {
		if before, after, found := strings.Cut(text, spelling); found {
			return before + " " + c.Rest + " " + after, true
		}
	}
	return text, false
}

// InHeader reports whether the credential is outside the request's URL and body.
func (c Credential) InHeader() bool { return c.place < inQuery }

// presigns reports whether it is the key's id in a presigned URL.
func (c Credential) presigns() bool {
	return c.place == inQuery && (c.Name == "X-Amz-Credential" || c.Name == "AWSAccessKeyId")
}

// InPath reports whether it is in the URL's path.
func (c Credential) InPath() bool { return c.place == inPath }

// InBody reports whether it is a field of the body.
func (c Credential) InBody() bool { return c.place == inBody }
