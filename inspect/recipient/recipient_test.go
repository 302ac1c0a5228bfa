package recipient

import (
	"net/url"
	"strings"
	"testing"

	"belay/inspect/decision"
)

func TestCanonical(t *testing.T) {
	for raw, want := range map[string]string{
		`"Novak, Jana" <Jana@Corp.Example>`:     "email jana@corp.example",
		"mailto:ana@Bücher.example.":            "email ana@xn--bcher-kva.example",
		"ａｎａ@corp.example":                      "email ana@corp.example",
		"de02 1203 0000 0000 2020 51":           "account DE02120300000000202051",
		"+44 (0)20 7946-0000":                   "phone +442079460000",
		"HTTPS://Shop.Example:443/a/?b=2&a=1#c": "url shop.example/a?a=1&b=2",
		"https://shop.example@other.example/":   "url other.example",
		`https://other.example\@shop.example`:   "url other.example/@shop.example",
		"http://[::1]:8080/":                    "url [::1]:8080",
		"#General":                              "handle general",
		"ana@corp.example.other.example":        "email ana@corp.example.other.example",
	} {
		if kind, value := Canonical(raw); string(kind)+" "+value != want {
			t.Errorf("%q: got %s %s, want %s", raw, kind, value, want)
		}
	}
}

func TestFind(t *testing.T) {
	for text, want := range map[string]string{
		"Write to Ana@corp.example, or (see https://corp.example/a_(b)).": "ana@corp.example corp.example/a_%28b%29",
		"Pay NL91 ABNA 0417 1643 00 by Friday":                            "NL91ABNA0417164300",
		"Open www.shop.example.Then pay.":                                 "www.shop.example",
		`Sources:\nwww.shop.example`:                                      "www.shop.example",
		"请发给ana@corp.example谢谢":                                           "ana@corp.example",
		"xana@corp.example":                                               "xana@corp.example",
		"Mail him...o'neil@corp.example, or ana@corp.example's inbox":     "o'neil@corp.example ana@corp.example",
		`<a href="https://shop.example/p?a=1&amp;b=2">`:                   "shop.example/p?a=1&b=2",
		"It costs 12.50, e.g. in 2027.":                                   "",
	} {
		var got []string
		for m := range Find(text) {
			got = append(got, m.Value)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// FuzzCanonical checks that matches are in bounds, and that belay and net/url read
// the same host from a URL.
func FuzzCanonical(f *testing.F) {
	for _, seed := range []string{"a@b.example", "https://u:p@Host.example:8443/x?y#z", "http://a.example#@b.example", "DE02 1203 0000 0000 2020 51", "a.co.The x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for m := range Find(text) {
			if m.Start < 0 || m.End <= m.Start || m.End > len(text) {
				t.Fatalf("%+v is out of bounds", m)
			}
		}
		kind, value := Canonical(text)
		u, err := url.Parse(text)
		if err != nil || kind != decision.URL || u.Scheme != "https" || !strings.HasSuffix(u.Host, ".example") || strings.Trim(u.Host, "abcdefghijklmnopqrstuvwxyz.") != "" {
			return
		}
		if Host(value) != u.Host {
			t.Fatalf("belay reads %s, and net/url %s", Host(value), u.Host)
		}
	})
}
