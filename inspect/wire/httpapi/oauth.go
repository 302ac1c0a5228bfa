package httpapi

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	oauthPath = regexp.MustCompile(`(?i)oauth|/(token|register|registration|clients|authorize|auth|par|device_?authorization)/?$`)
	// oauthName matches the parameters whose URLs only name a client, a server or a permission.
	oauthName = regexp.MustCompile(`^((post_logout_)?redirect_uris?|(client|logo|tos|policy)_uri|client_id|audience|resource|scope)$`)
)

// withoutOAuthNames leaves such URLs out of the arguments of a registration, an
// authorisation or a request for a token. The server sends nothing there: it is
// the client that follows a redirect, and that request is ruled on.
func withoutOAuthNames(path, args string) string {
	if !strings.Contains(args, "://") && !strings.Contains(args, `:\/`) || !oauthPath.MatchString(path) {
		return args
	}
	var kept []string
	isOAuth := false
	gjson.Parse(args).ForEach(func(key, value gjson.Result) bool {
		isOAuth = isOAuth || key.Str == "grant_type" || key.Str == "redirect_uris" || key.Str == "response_type"
		if !oauthName.MatchString(key.Str) || strings.Contains(value.String(), "@") {
			kept = append(kept, key.Raw+":"+value.Raw)
		}
		return true
	})
	if !isOAuth {
		return args
	}
	return "{" + strings.Join(kept, ",") + "}"
}
