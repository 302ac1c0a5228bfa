package command

import (
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// namesHost reports whether the text of a configuration file has another machine's name or address as a value.
func (r *Report) namesHost(text string) bool {
	for end := 0; end < len(text); end++ {
		start := end
		for end < len(text) && (isNameByte(text[end]) || text[end] == '.' || text[end] == '-') {
			end++
		}
		name, before, after := strings.ToLower(strings.Trim(text[start:end], ".-")), text[max(0, start-48):start], text[end:]
		inURL := strings.HasSuffix(before, "://")
		switch {
		case name == "", len(name) > 253, !inURL && !strings.Contains(name, "."):
		case strings.HasPrefix(after, `":`), strings.HasPrefix(after, "="), strings.HasPrefix(after, " ="): // a key
		case inURL && among(before, []string{"*xmlns*", "*schemaLocation*", "*$schema*", "*DTD*"}):
		case (inURL || isHostName(name)) && !r.isLocal(name):
			return true
		}
	}
	return false
}

// isHostName tells db.example.com and 10.0.0.7 from main.py, java.util.List and 1.2.3.
func isHostName(name string) bool {
	if _, err := netip.ParseAddr(name); err == nil {
		return true
	}
	ending := name[strings.LastIndexByte(name, '.')+1:]
	_, public := publicsuffix.PublicSuffix(ending)
	private := slices.Contains([]string{"example", "test", "internal", "local", "lan", "corp", "svc", "onion"}, ending)
	return (public || private) && (strings.Count(name, ".") > 1 || !IsSource(name))
}
