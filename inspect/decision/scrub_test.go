package decision

import (
	"bytes"
	"regexp"
	"strings"
	"testing"
)

func TestScrubbed(t *testing.T) {
	digest := regexp.MustCompile(`~[0-9a-f]{8}`)
	for value, want := range map[string]string{
		"https://ana:hunter2@a.example/p?key=1#top":       "https://a.example/p",
		"https://hunter2@a.example":                       "https://a.example",
		"a.example?key=1":                                 "a.example",
		"hooks.example/T01/B02/Zq7hT2mLx9RbV4nKc8WdY3sF":  "hooks.example/T01/B02/Zq7h~",
		"/bot123:AAHdqTcvCHvGWJxfSeofSAsKQzPALDsaw/send":  "/bot123:AAHd~/send",
		"/hook/123e4567-e89b-12d3-a456-426614174000":      "/hook/123e~",
		"4539578763621486":                                "************1486",
		"a.example/pay/4539-5787-6362-1486":               "a.example/pay/****-****-****-1486",
		"a.example/how-to-cook-pasta-in-10-minutes/@chef": "a.example/how-to-cook-pasta-in-10-minutes/@chef",
		"/v1/internationalizationSettings":                "/v1/internationalizationSettings",
		"ana@corp.example":                                "ana@corp.example",
		"DE02120300000000202051":                          "DE02120300000000202051",
		"a1b2c3d4e5f6a1b2c3d4.gateway.example:443":        "a1b2c3d4e5f6a1b2c3d4.gateway.example:443",
	} {
		got := Scrubbed(value)
		if digest.ReplaceAllString(got, "~") != want || Scrubbed(got) != got {
			t.Errorf("Scrubbed(%q) = %q, want %q", value, got, want)
		}
	}
}

func TestTheLogKeepsNoSecret(t *testing.T) {
	const key = "sk-test-abcdefghijklmnop"
	var out bytes.Buffer
	log := NewLog(&out)
	link := Recipient{Kind: URL, Value: key + ".evil.example/" + key, Path: key, Origins: []Origin{{Tool: "GET a.example/?session=hunter2"}}}
	log.Write(&Record{
		Decision: Decision{Outcome: Block, Rule: ProviderKey, Unbound: []string{link.Value}},
		Facts:    &Facts{Request: &Destination{Host: key + ".evil.example:443", Path: "/" + key}, Recipients: []Recipient{link}, Data: []Datum{{Kind: ProviderKey}}},
	})
	log.Write(&Record{Cause: `Get "https://ana:hunter2@a.example/?k=hunter2": bad header "Bearer Zq7hT2mLx9RbV4nKc8WdY3sF", card 4539 5787 6362 1486`})
	for _, secret := range []string{"abcdefghijklmnop", "hunter2", "T2mLx9", "5787"} {
		if strings.Contains(out.String(), secret) {
			t.Errorf("%s is in the log:\n%s", secret, &out)
		}
	}
	if !strings.Contains(out.String(), ".evil.example:443") || !strings.Contains(out.String(), "bad header") {
		t.Errorf("too much is gone:\n%s", &out)
	}
}
