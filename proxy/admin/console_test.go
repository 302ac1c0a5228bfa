package admin

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/tidwall/gjson"

	"belay/inspect/decision"
	"belay/inspect/store"
	"belay/inspect/store/storetest"
	"belay/proxy/hold"
)

const testAccess = `
admins: platform
teams:
  claims: {viewers: [staff], approvers: [leads], slack_channel: C1}
  billing: {admins: [finance]}
slack_users:
  U1: {name: ana@corp.example, groups: [leads]}
  U2: {name: bo@corp.example, groups: [finance]}
`

// An issuer is a stand-in identity provider that signs whatever it is asked to.
// Package clients tests against a real one.
type issuer struct {
	*httptest.Server
	key ed25519.PrivateKey
}

func newIssuer(t testing.TB) *issuer {
	public, private, _ := ed25519.GenerateKey(nil)
	i := &issuer{key: private}
	i.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		// One body serves as the discovery document, the key set and the answer to a code, which is the ID token itself.
		fmt.Fprintf(w, `{"issuer":%q,"jwks_uri":%[1]q,"authorization_endpoint":%[1]q,"token_endpoint":%[1]q,"id_token_signing_alg_values_supported":["EdDSA"],`+
			`"keys":[{"kty":"OKP","crv":"Ed25519","x":%q}],"access_token":"a","id_token":%q}`, i.URL, base64.RawURLEncoding.EncodeToString(public), r.FormValue("code"))
	}))
	t.Cleanup(i.Close)
	return i
}

func (i *issuer) token(name, group string, changes jwt.MapClaims) string {
	claims := jwt.MapClaims{"iss": i.URL, "aud": "console", "sub": "id-" + name, "exp": time.Now().Add(time.Hour).Unix(), "email": name + "@corp.example", "groups": []string{group}}
	maps.Copy(claims, changes)
	return must(jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims).SignedString(i.key))
}

// A fleet is a console, and a sidecar of the team claims.
type fleet struct {
	rig
	console *Console
	issuer  *issuer
	records chan decision.Record
}

func newFleet(t testing.TB, s store.Store, slackURL string) fleet {
	f := fleet{issuer: newIssuer(t), records: make(chan decision.Record, 100)}
	f.console = must(New(Config{
		Access: testAccess, OIDC: OIDCConfig{Issuer: f.issuer.URL, ClientID: "console", NameClaim: "email", GroupsClaim: "groups"},
		Slack: SlackConfig{Token: "xoxb-test", SigningSecret: slackSecret, URL: slackURL},
	}, hold.Config{PageURL: "http://belay.example"}, s, func() *decision.Log {
		return decision.NewLog(io.Discard, func(r decision.Record) { f.records <- r })
	}))
	server := httptest.NewServer(f.console.Handler())
	t.Cleanup(server.Close)
	f.rig = rig{t, must(hold.New(hold.Config{Wait: time.Minute, Max: 10_000}, store.OfTeam(s, "claims"), decision.NewLog(io.Discard))), server.URL}
	return f
}

func (f fleet) as(group, method, path, body string) reply {
	return f.send(method, path, body, "Authorization", "Bearer "+f.issuer.token("ana", group, nil))
}

func TestAWrongTokenIsRefusedAndChangesNothing(t *testing.T) {
	f := newFleet(t, new(store.Memory), "")
	id := f.open(mailAsk("x@new.example"))
	for want, token := range map[string]string{
		"different provider": f.issuer.token("ana", "leads", jwt.MapClaims{"iss": "https://other.example"}),
		"audience":           f.issuer.token("ana", "leads", jwt.MapClaims{"aud": "other"}),
		"expired":            f.issuer.token("ana", "leads", jwt.MapClaims{"exp": 1}),
		"signature":          newIssuer(t).token("ana", "leads", jwt.MapClaims{"iss": f.issuer.URL}),
		"malformed":          testToken,
		"belay login":        "",
	} {
		if got := f.send("POST", "/v1/holds/"+id+"/approve", "", "Authorization", "Bearer "+token); got.status != 401 || !strings.Contains(got.body, want) || f.state(id) != "hold" {
			t.Errorf("%s: %d %s", want, got.status, got.body)
		}
	}
	unverified := f.issuer.token("ciso", "leads", jwt.MapClaims{"email_verified": false})
	if f.send("POST", "/v1/holds/"+id+"/approve", "", "Authorization", "Bearer "+unverified); f.state(id) != "approved id-ciso" {
		t.Errorf("with an address that nobody verified, the hold is %s", f.state(id))
	}
}

func TestPeopleActOnlyWithinTheirTeamAndRole(t *testing.T) {
	s := new(store.Memory)
	f := newFleet(t, s, "")
	a, b := f.open(mailAsk("a@new.example")), f.open(mailAsk("b@new.example"))
	for _, step := range []struct {
		group, method, path string
		status              int
		want                string
	}{
		{"nobody", "GET", "/v1/holds", 403, "no role in any team"},
		{"finance", "GET", "/v1/holds", 200, `"holds":[]`},
		{"finance", "GET", "/v1/holds?team=claims", 403, "no role in claims"},
		{"finance", "GET", "/v1/holds/" + a, 403, "not in the team claims"},
		{"finance", "POST", "/v1/holds/" + a + "/grant", 403, "not in the team claims"},
		{"finance", "POST", "/v1/holds/deny", 200, `"denied":[]`},
		{"staff", "GET", "/v1/holds?q=A@new", 200, `"total":1`},
		{"staff", "POST", "/v1/holds/" + a + "/approve", 403, "takes the role approver"},
		{"leads", "POST", "/v1/holds/" + a + "/grant", 403, "takes the role admin"},
		{"leads", "POST", "/v1/holds/" + a + "/approve", 200, `"by":"ana@corp.example","identity":"oidc"`},
		{"platform", "POST", "/v1/holds/" + b + "/grant", 200, `"team":"claims"`},
		{"finance", "GET", "/v1/grants", 200, `"grants":[]`},
		{"staff", "GET", "/v1/holds?state=answered", 200, `"total":2`},
		{"staff", "GET", "/v1/tasks/CL-1042", 200, "approved by ana@corp.example"},
		{"finance", "GET", "/v1/tasks/CL-1042", 404, "no steps"},
		{"staff", "GET", "/v1/overview", 200, `"approved":2`},
		{"finance", "GET", "/v1/overview", 200, `"days":[]`},
	} {
		got := f.as(step.group, step.method, step.path, `{"by":"the-ciso","scope":"tool","ids":["`+a+`"]}`)
		if got.status != step.status || !strings.Contains(got.body, step.want) || step.group == "finance" && strings.Contains(got.body, "new.example") {
			t.Errorf("%+v: got %d %s", step, got.status, got.body)
		}
	}
	if r := <-f.records; r.By != "ana@corp.example" || r.Identity != decision.ByOIDC || r.Team != "claims" {
		t.Errorf("the record is %+v", r)
	}
	billing := must(hold.New(hold.Config{}, store.OfTeam(s, "billing"), decision.NewLog(io.Discard)))
	if billing.Released(t.Context(), mailAsk("b@new.example")).Release != "" || f.queue.Released(t.Context(), mailAsk("b@new.example")).Release != decision.Grant {
		t.Error("the grant does not apply in just its own team")
	}
	revoke := "/v1/grants/" + gjson.Get(f.as("staff", "GET", "/v1/grants", "").body, "grants.0.id").Str
	if other, own := f.as("finance", "DELETE", revoke, ""), f.as("leads", "DELETE", revoke, ""); other.status != 403 || own.status != 200 {
		t.Errorf("revoking: %+v, and then %+v", other, own)
	}
}

func TestOneTeamsDamagedGrantKeepsNoOtherInForce(t *testing.T) {
	s := new(store.Memory)
	f := newFleet(t, s, "")
	id := gjson.Get(f.as("platform", "POST", "/v1/holds/"+f.open(mailAsk("a@new.example"))+"/grant", "").body, "id").Str
	grants := store.Table{Name: "grants", TTL: hold.MaxGrant, Sharing: store.Central}
	if err := store.OfTeam(s, "billing").Put(t.Context(), grants, map[string][]byte{"damaged": {'{'}}); err != nil {
		t.Fatal(err)
	}
	if own, other := f.as("finance", "GET", "/v1/grants", ""), f.as("leads", "DELETE", "/v1/grants/"+id, ""); own.status != 200 || other.status != 200 {
		t.Errorf("its own team got %+v, and the other %+v", own, other)
	}
}

// signInAs returns the provider's reply to the console, and the browser's cookie.
func (f fleet) signInAs(group, next string) (callback, cookie string) {
	begun := f.send("GET", "/sign-in?next="+url.QueryEscape(next), "")
	asked := must(url.Parse(begun.header.Get("Location"))).Query()
	code := f.issuer.token("ana", group, jwt.MapClaims{"nonce": asked.Get("nonce")})
	return "/callback?state=" + asked.Get("state") + "&code=" + code, begun.cookie()
}

func TestSigningInToThePage(t *testing.T) {
	s := new(store.Memory)
	f := newFleet(t, s, "")
	id := f.open(mailAsk("x@new.example"))
	callback, cookie := f.signInAs("leads", "holds/"+id)
	otherCallback, _ := f.signInAs("leads", "")
	outsider, outsiderCookie := f.signInAs("nobody", "")
	for want, got := range map[string]reply{
		"began in another browser": f.send("GET", otherCallback, "", "Cookie", cookie),
		"was used already":         f.send("GET", callback, ""),
		"another sign-in":          f.send("GET", strings.Split(callback, "&")[0]+"&"+strings.Split(otherCallback, "&")[1], "", "Cookie", cookie),
		"no role in any team":      f.send("GET", outsider, "", "Cookie", outsiderCookie),
	} {
		if got.status < 400 || !strings.Contains(got.body, want) || got.cookie() != "" {
			t.Errorf("%s: %+v", want, got)
		}
	}
	in := f.send("GET", callback, "", "Cookie", cookie)
	away, awayCookie := f.signInAs("leads", "/other.example")
	if to, elsewhere := in.header.Get("Location"), f.send("GET", away, "", "Cookie", awayCookie).header.Get("Location"); to != "/holds/"+id || elsewhere != "/" {
		t.Errorf("signing in led to %s and %s", to, elsewhere)
	}

	replica := newFleet(t, s, "")
	replica.issuer.Close()
	if got := replica.send("GET", "/sign-in", ""); got.status != 503 || replica.as("leads", "GET", "/v1/holds", "").status != 503 {
		t.Errorf("with the provider down: %+v", got)
	}
	if got := replica.send("POST", "/holds/"+id+"/approve", "", "Cookie", in.cookie(), "Origin", "https://other.example"); !strings.Contains(got.body, "another site") || f.state(id) != "hold" {
		t.Errorf("a form from another origin: %+v", got)
	}
	if replica.send("POST", "/holds/"+id+"/approve", "", "Cookie", in.cookie()); f.state(id) != "approved ana@corp.example" {
		t.Errorf("at another replica, the hold is %s", f.state(id))
	}
}

func TestACallWaitsForAConsoleWithoutAToken(t *testing.T) {
	f := newFleet(t, new(store.Memory), newSlack(t).URL)
	id := f.open(mailAsk("x@new.example"))
	if outcome := f.queue.Wait(t.Context(), id, time.Now()); outcome != decision.Hold {
		t.Fatalf("with no console: %s", outcome)
	}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { f.console.Run(t.Context(), func(error) {}) })
	storetest.Eventually(t, "the sidecar knows of the console", func() bool { return f.queue.Attended(t.Context()) })
	outcome := make(chan decision.Outcome)
	go func() { outcome <- f.queue.Wait(t.Context(), id, time.Now()) }()
	storetest.Eventually(t, "the call waits", func() bool { return must(f.queue.Get(t.Context(), id)).Waiting() })
	if f.as("leads", "POST", "/v1/holds/"+id+"/approve", ""); <-outcome != decision.Approved {
		t.Error("the waiting call was not let through")
	}
}

func TestAccessAsPeopleWriteIt(t *testing.T) {
	if a := must(readAccess("\ufeff" + strings.ReplaceAll(testAccess, "\n", "\r\n\r\n"))); a.roleOf(user{Groups: []string{"leads"}}, "claims") != approver {
		t.Errorf("with a BOM and CRLF: %+v", a)
	}
	for text, want := range map[string]string{
		"": "at least one team", "teams: {a: {approver: x}}": "line 1: field approver not found (the keys", "teams: {A b: {}}": `"A b" is not a team's name`,
		"teams: {a: }\nslack_users: {U1: {groups: x}}": "U1 needs the name",
	} {
		if _, err := readAccess(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

// BenchmarkInbox times requests among 5,000 holds in Valkey, while 50 pages are open.
func BenchmarkInbox(b *testing.B) {
	f := newFleet(b, storetest.Start(b).Join(), "")
	opened := 0
	open := func() string {
		opened++
		ask := claimAsk()
		ask.Key, ask.Record.Unbound = fmt.Sprint(opened), []string{fmt.Sprintf("person%d@new.example", opened)}
		return f.open(ask)
	}
	for range 5000 {
		open()
	}
	callback, cookie := f.signInAs("platform", "")
	cookie = f.send("GET", callback, "", "Cookie", cookie).cookie()
	shown := ""
	for _, h := range must(hold.Find(b.Context(), []*hold.Queue{f.queue}, hold.Query{Urgent: true, Limit: pageSize})).Holds {
		shown += h.ID + ":" + h.Version() + "+"
	}
	live := func() string { return f.send("GET", "/live?shown="+shown, "", "Cookie", cookie).body }
	var pages sync.WaitGroup
	closed := make(chan struct{})
	defer pages.Wait()
	defer close(closed)
	for i := range 50 {
		pages.Go(func() {
			for wait := time.Duration(i) * 16 * time.Millisecond; ; wait = 800 * time.Millisecond {
				select {
				case <-closed:
					return
				case <-time.After(wait):
					live()
				}
			}
		})
	}
	for _, path := range []string{"/", "/?q=person4321", "/v1/holds?q=person4321", "/v1/holds?limit=100", "/v1/holds"} {
		b.Run(path, func(b *testing.B) {
			for b.Loop() {
				if got := f.send("GET", path, "", "Cookie", cookie, "Authorization", "Bearer "+f.issuer.token("ana", "platform", nil)); got.status != 200 {
					b.Fatal(got)
				}
			}
		})
	}
	b.Run("a new hold shows", func(b *testing.B) {
		for b.Loop() {
			for id := open(); !strings.Contains(live(), id); {
				time.Sleep(800 * time.Millisecond)
			}
		}
	})
}
