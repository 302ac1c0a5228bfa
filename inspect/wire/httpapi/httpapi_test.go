package httpapi_test

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"belay/inspect/wire"
	"belay/inspect/wire/httpapi"
)

const (
	asJSON = "application/json"
	asForm = "application/x-www-form-urlencoded"

	letter = "From: me@home.example\r\nTo: \"Doe, A\" <a@x.example>,\r\n b@x.example\r\nBcc: c@x.example\r\nSubject: =?utf-8?q?Caf=C3=A9?=\r\n" +
		"Content-Type: multipart/mixed; boundary=m\r\n\r\n--m\r\nContent-Transfer-Encoding: base64\r\n\r\nSGku\r\n--m\r\nContent-Type: image/png\r\n\r\n\x89\r\n--m--\r\n"
	letterFields = `"to":"a@x.example","to":"b@x.example","bcc":"c@x.example","subject":"Café","body":"Hi."`
)

func part(header, content string) string { return "--b\r\n" + header + "\r\n\r\n" + content + "\r\n" }

func read(query, contentType, body string) (wire.Call, error) {
	r := httptest.NewRequest(http.MethodPost, "https://api.example/send?"+query, nil)
	r.Header.Set("Content-Type", contentType)
	return httpapi.Read(r, []byte(body), wire.Limits{Body: 1 << 20, Depth: 200})
}

func TestHeader(t *testing.T) {
	r := httptest.NewRequest(http.MethodGet, "https://api.example/send", nil)
	r.Header = http.Header{"X-Email": {"a@b.example"}, "Accept": {"*/*"}, "Authorization": {"Bearer a.b"}, "X-Api-Key": {"a.b"}, "Callback": {"https://c.example"}}
	call, err := httpapi.Read(r, nil, wire.Limits{Body: 1 << 20, Depth: 200})
	if want := "Callback: https://c.example\nX-Email: a@b.example\n"; err != nil || call.Header != want {
		t.Errorf("got %q and %v, want %q", call.Header, err, want)
	}
}

func TestRead(t *testing.T) {
	raw := base64.URLEncoding.EncodeToString([]byte(letter))
	for _, c := range []struct{ name, query, contentType, body, want, kind string }{
		{"nothing", "", "", "", `{}`, ""},
		{"a query and JSON", "to=a%40b&x", asJSON, ` {"to":["c"], "TO":{"d":1}}`, `{"to":"a@b","x":"","to":["c"],"TO":{"d":1}}`, ""},
		{"a list", "", asJSON, `[{"to":"a"}]`, `{"body":[{"to":"a"}]}`, ""},
		{"a byte order mark", "", asJSON, "\ufeff" + `{"to":"a"}`, `{"to":"a"}`, ""},
		{"UTF-16", "", asJSON + "; charset=utf-16le", "{\x00\"\x00a\x00\"\x00:\x001\x00}\x00", `{"a":1}`, ""},
		{"JSON labelled as text", "", "text/plain", `{"to":"a"}`, `{"to":"a"}`, ""},
		{"JSON labelled as a form", "", asForm, `{"to":"a"}`, `{"to":"a"}`, ""},
		{"both JSON and a form", "", asForm, `"&to=a&"`, `{"body":"&to=a&","\"":"","to":"a","\"":""}`, ""},
		{"lines of JSON", "", "application/x-ndjson", "{\"a\":1}\n\n{\"a\":2}\n", `{"a":1,"a":2}`, ""},
		{"a form that strict parsers reject", "", asForm, "a=100%&b=1;to=x+y%zz", `{"a":"100%","b":"1;to=x y%zz","to":"x y%zz"}`, ""},
		{"text", "", "text/html", "<to>a</to>", `{"body":"<to>a</to>"}`, ""},
		{"text that opens with a bracket", "", "", "[main]\na", `{"body":"[main]\na"}`, ""},
		{"a form with no label", "", "", "to=a%40b&c=d", `{"to":"a@b","c":"d"}`, ""},
		{"JSON in Latin-1", "", asForm, "{\"to\":\"\xe9\"}", `{"to":"é"}`, ""},
		{"lines of JSON with no label", "", "", "{\"a\":1}\n{\"a\":2}", `{"a":1,"a":2}`, ""},
		{"XML", "", "application/soap+xml", `<?xml version="1.0" encoding="latin1"?><m xmlns:s="u" n="1"> <s:to>a<!-- -->&#64;<![CDATA[b]]></s:to><to k="v">c</to></m>`, `{"xml":{"m":{"n":"1","to":"a@b","to":{"k":"v","value":"c"}}}}`, ""},
		{"XML labelled as a form, and cut off", "", asForm, "<m><to>a</to><", `{"xml":{"m":{"to":"a"}},"body":"<m>`, ""},
		{"binary", "", "image/png", "\x89PNG\xff", `{}`, ""},
		{"multipart", "", "multipart/form-data; boundary=b", part(`Content-Disposition: form-data; name="to"`, "a") + part(`Content-Disposition: form-data; name="f"; filename="n.txt"`, "Hi.") + "--b--", `{"to":"a","filename":"n.txt","f":"Hi."}`, ""},

		{"Gmail", "", asJSON, `{"raw":"` + raw + `"}`, `{` + letterFields + `}`, httpapi.Mail},
		{"a Gmail draft", "", asJSON, `{"message":{"raw":"` + raw + `"}}`, `{` + letterFields + `,"message":{"raw":"` + raw + `"}}`, httpapi.Mail},
		{"a Gmail upload", "", "multipart/related; boundary=b", part("Content-Type: message/rfc822", letter) + "--b--", `{` + letterFields + `}`, httpapi.Mail},
		{"Graph's MIME", "", "text/plain", base64.StdEncoding.EncodeToString([]byte(letter)), `{` + letterFields + `}`, httpapi.Mail},
		{"SES", "", asForm, "RawMessage.Data=" + raw, `{` + letterFields + `}`, httpapi.Mail},
		{"a chat message is not mail", "", asJSON, `{"message":"To: all\n\nLunch?","raw":"true"}`, `{"message":"To: all\n\nLunch?","raw":"true"}`, ""},
		{"a message with a broken header", "", asJSON, `{"raw":"` + base64.StdEncoding.EncodeToString([]byte("To: a@x.example\nbroken\n\nHi.")) + `"}`, `{"to":"a@x.example"`, httpapi.Mail},

		{"GraphQL", "", asJSON, `{"query":"mutation($a:E,$b:S=\"d\"){send(input:{to:[$a,\"c\"],cc:$b,n:1}){id}}","variables":{"a":"x"}}`, `,"send":{"input":{"to":["x","c"],"cc":"d","n":1}}}`, httpapi.GraphQLMutation},
		{"GraphQL in a query string", "query={...F}fragment+F+on+Q{user(id:$a){n}}&variables={\"a\":7}", "", "", `,"user":{"id":7}}`, httpapi.GraphQLQuery},
		{"a batch with one mutation", "", asJSON, `[{"query":"mutation{a}"},{"query":"{b}"}]`, `{"body":`, httpapi.GraphQLMutation},
		{"a search", "", asJSON, `{"query":"what is {x"}`, `{"query":"what is {x"}`, ""},
	} {
		call, err := read(c.query, c.contentType, c.body)
		if err != nil || !strings.Contains(call.Args, c.want) || call.Kind != c.kind || wire.Check([]byte(call.Args), 300) != nil {
			t.Errorf("%s: got %s %s, %v", c.name, call.Kind, call.Args, err)
		}
	}
}

func TestUnreadable(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{asJSON, `{"n":NaN,"to":"a"}`, "invalid JSON at byte 5"},
		{asForm, "{\"to\":\"a\",\"body\":\"a\nb\"}", "neither JSON nor"},
		{"", `[{'to':'a'}]`, "neither JSON nor"},
		{"text/xml", strings.Repeat("<a>", 300), "200 levels"},
		{"text/plain", strings.Repeat("[", 300), "200 levels"},
		{"multipart/form-data; boundary=b", part(`Content-Disposition: form-data; name="to"`, "a"), "multipart"},
		{"multipart/form-data", "--b--", "multipart"},
		{"multipart/form-data; boundary=b", part(`Content-Disposition: form-data; name="a"; name="to"`, "a") + "--b--", "no clear name"},
		{asJSON, `{"query":"{a(b:` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + `)}"}`, "200 levels"},
		{asJSON, `{"query":"{a(b:[` + strings.Repeat("$v ", 3000) + `])}","variables":{"v":"` + strings.Repeat("x", 3000) + `"}}`, "limit"},
	} {
		if _, err := read("", c.contentType, c.body); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40s: got %v, want %s", c.body, err, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("a=%41;b", asForm, "RawMessage.Data="+base64.URLEncoding.EncodeToString([]byte(letter)))
	f.Add("", asJSON, `[{"query":"mutation($a:E=[1.5,{b:null}]){f(a:$a){...on T{g(b:\"\\u0041\")}}}","variables":"{\"a\":1}"}]`)
	f.Add("query={f(a:$a)}&variables={}", "application/x-ndjson; charset=latin1", "{\"message\":{\"raw\":\"VG86YUBi\"}}\n1")
	f.Add("", "multipart/related; boundary=b", part("Content-Type: message/rfc822", letter)+"--b--")
	f.Add("", "text/xml", `<?xml version="1.0"?><a b="c">d<e/>&amp;</a>`)
	f.Fuzz(func(t *testing.T, query, contentType, body string) {
		r := &http.Request{URL: &url.URL{RawQuery: query}, Header: http.Header{"Content-Type": {contentType}}}
		call, err := httpapi.Read(r, []byte(body), wire.Limits{Body: 1 << 20, Depth: 200})
		if err != nil {
			return
		}
		var fields map[string]json.RawMessage
		if err := json.Unmarshal([]byte(call.Args), &fields); err != nil {
			t.Fatalf("%v in %s", err, call.Args)
		}
		// No field that Go's own parser finds is missed.
		found, _ := url.ParseQuery(query)
		for key := range found {
			if _, ok := fields[key]; !ok && utf8.ValidString(key) && call.Kind != httpapi.Mail {
				t.Fatalf("%q is not in %s", key, call.Args)
			}
		}
	})
}
