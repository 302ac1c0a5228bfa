// Package recipient knows the spellings of an address, an account, a phone
// number and a URL. Start at [Canonical]; [Find] looks for them in prose.
package recipient

import (
	"net"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"

	"belay/inspect/decision"
)

// Canonical returns the kind of a single recipient and the form in which it is
// compared, whole. A canonical form is its own canonical form.
//
//	Email    ana@xn--bcher-kva.example   no display name, lower case
//	URL      shop.example:8443/a?b=c     no scheme, userinfo, default port, fragment or last slash
//	Account  DE02120300000000202051      an IBAN or a run of digits, without spaces
//	Phone    +15550100199                international only: a national number is a run of digits
//	Handle   ana lópez                   anything else, in lower case, without a leading @ or #
func Canonical(value string) (decision.Kind, string) {
	value = trim(norm.NFKC.String(value))
	if open := strings.LastIndexByte(value, '<'); open >= 0 && strings.HasSuffix(value, ">") {
		value = trim(value[open+1 : len(value)-1])
	}
	for _, scheme := range [...]string{"mailto:", "tel:", "sms:"} {
		if len(value) > len(scheme) && strings.EqualFold(value[:len(scheme)], scheme) {
			value = value[len(scheme):]
		}
	}
	if kind, number := canonicalNumber(value); number != "" {
		return kind, number
	}
	if address := canonicalEmail(value); address != "" {
		return decision.Email, address
	}
	if link := canonicalURL(value); link != "" {
		return decision.URL, link
	}
	return decision.Handle, strings.ToLower(strings.Join(strings.Fields(strings.TrimLeft(value, "@#")), " "))
}

// Host returns the host of a canonical URL, with its port if it has one, or
// the domain of a canonical address.
func Host(canonical string) string {
	if end := strings.IndexAny(canonical, "/?"); end >= 0 {
		canonical = canonical[:end]
	}
	return canonical[strings.LastIndexByte(canonical, '@')+1:]
}

// trim removes the space, quotes and punctuation that prose leaves around a
// value.
func trim(value string) string {
	return strings.TrimRight(strings.TrimLeft(value, " \t\r\n\"'`“‘«"), " \t\r\n\"'`”’».,;:!?。、")
}

func canonicalEmail(value string) string {
	local, domain, ok := strings.Cut(value, "@")
	if !ok || local == "" || strings.ContainsAny(local, " \t\r\n/:,;<>") {
		return ""
	}
	if domain = canonicalHost(domain); domain == "" {
		return ""
	}
	return strings.ToLower(local) + "@" + domain
}

// canonicalHost returns a name in lower-case ASCII, or "" if it is not one.
func canonicalHost(host string) string {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }) {
		host, _ = idna.Lookup.ToASCII(host) // what is left of a bad name fails below
	}
	if strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII || !isHostByte(byte(r)) }) {
		return ""
	}
	return host
}

func canonicalURL(value string) string {
	scheme, rest, explicit := strings.Cut(value, "://")
	if explicit = explicit && !strings.ContainsAny(scheme, "./? "); !explicit {
		rest = strings.TrimPrefix(value, "//")
	}
	rest, _, _ = strings.Cut(rest, "#")
	authority, tail := rest, ""
	// A browser ends the host at a backslash too.
	if end := strings.IndexAny(rest, `/?\`); end >= 0 {
		authority, tail = rest[:end], rest[end:]
	}
	host := authority[strings.LastIndexByte(authority, '@')+1:]
	port := ""
	if name, p, err := net.SplitHostPort(host); err == nil && strings.Trim(p, "0123456789") == "" {
		host, port = name, p
	}
	if ip := net.ParseIP(strings.Trim(host, "[]")); ip != nil {
		if host = ip.String(); ip.To4() == nil {
			host = "[" + host + "]"
		}
	} else if host = canonicalHost(host); host == "" || !explicit && !bareHost(host, port, authority, tail) {
		return ""
	}
	if port != "" && port != "80" && port != "443" {
		host += ":" + port
	}
	return host + canonicalTail(tail)
}

// bareHost reports whether text without a scheme reads as a URL.
func bareHost(host, port, authority, tail string) bool {
	if strings.Contains(authority, "@") || strings.ContainsAny(tail, " \n") {
		return false
	}
	return host == "localhost" || port != "" && !isDigit(host[0]) || isDomain(host)
}

// canonicalTail gives a path and query one spelling of each escape.
func canonicalTail(tail string) string {
	path, query, _ := strings.Cut(strings.ReplaceAll(tail, `\`, "/"), "?")
	if plain, err := url.PathUnescape(path); err == nil {
		path = (&url.URL{Path: plain}).EscapedPath()
	}
	path = strings.TrimRight(path, "/")
	if query == "" {
		return path
	}
	if strings.Contains(query, "&amp;") { // as HTML and feeds write it
		query = escapedAmpersand.ReplaceAllString(query, "&")
	}
	if values, err := url.ParseQuery(query); err == nil && strings.Contains(query, "=") {
		query = values.Encode()
	}
	return path + "?" + query
}

var escapedAmpersand = regexp.MustCompile(`&(amp;)+`)

// canonicalNumber reads an IBAN, a phone number or a run of six or more digits.
func canonicalNumber(value string) (decision.Kind, string) {
	if len(value) < 6 || len(value) > 48 {
		return "", ""
	}
	compact := make([]byte, 0, 48)
	digits := 0
	for i := range len(value) {
		switch c := value[i]; {
		case isDigit(c):
			compact, digits = append(compact, c), digits+1
		case isLetter(c):
			compact = append(compact, c&^0x20)
		case c == '.' && strings.Count(value, ".") == 3: // an IP address
			return "", ""
		case !strings.ContainsRune(" -.()", rune(c)) && (c != '+' || i > 0):
			return "", ""
		}
	}
	switch {
	case digits < 6:
		return "", ""
	case digits == len(compact) && value[0] == '+':
		if strings.Contains(value, "(0)") {
			return canonicalNumber(strings.Replace(value, "(0)", "", 1))
		}
		return decision.Phone, "+" + string(compact)
	case digits == len(compact), isIBAN(compact, digits):
		return decision.Account, string(compact)
	}
	return "", ""
}

// isIBAN goes by shape alone, since synthetic records have no check digits.
func isIBAN(s []byte, digits int) bool {
	return len(s) >= 14 && len(s) <= 34 && digits >= 10 &&
		isLetter(s[0]) && isLetter(s[1]) && isDigit(s[2]) && isDigit(s[3])
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isHostByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '.' || c == '-' || c == '_'
}
