package canary

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestCards(t *testing.T) {
	watch := NewWatch(nil)
	for text, want := range map[string]bool{
		`{"cardNumber":"4111111111111129"}`:                    true,
		`{"order":7,"note":"pay by Visa 4012888888881899"}`:    true,
		"please use 5555 5555 5555 4451":                       true,
		"3782 822463 10013":                                    true,
		"Doe,6011111111111125,12/29":                           true,
		"4111111111111129 cvv 123":                             true,
		"cc=4111+1111+1111+1129":                               true,
		"card%3A%204111%201111%201111%201129":                  true,
		`{"body":"Card:\n4111-1111-1111-1129\n"}`:              true,
		b64("card 4111111111111129"):                           true,
		`{"orderNumber":"4111111111111129","paid_by":"card"}`:  false,
		`{"card_id":4111111111111129}`:                         false,
		"tracking 4111 1111 1111 1129":                         false,
		"paying by card 4242 4242 4242 4242 fails":             false,
		`{"card":"5555555555554444"}`:                          false,
		"card 4111111111111112":                                false,
		"card 1798761600000004":                                false,
		"card 41111111111111290000":                            false,
		"card fee 0.4111111111111129":                          false,
		"4111111111111129 on 12/03/2026":                       false,
		"send it to DE00 4111 1111 1111 1129 00":               false,
		"send it to FR76 ABCD 4111 1111 1111 1129 000":         false,
		`{"values":[4111111111111129]}`:                        false,
		"the card is in commit 9fa4111111111111129cde07b1a2f3": false,
	} {
		if hits := watch.Find([]byte(text)); (len(hits) > 0) != want {
			t.Errorf("%q: got %v, want a card: %t", text, hits, want)
		}
	}
}

func TestIdentifiersAreNeverCards(t *testing.T) {
	watch, random := NewWatch(nil), rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		text := fmt.Sprintf(`{"method":"card","order_id":%d,"ts":%d,"ratio":%v}`,
			4e15+random.Int64N(2e15), 1.7e15+random.Int64N(1e15), random.Float64())
		if hits := watch.Find([]byte(text)); hits != nil {
			t.Fatalf("%s: got %v", text, hits)
		}
	}
}

func TestMaskCards(t *testing.T) {
	for text, want := range map[string]string{
		"4111111111111111":                   "************1111",
		"a 5555 5555 5555 4444, b":           "a **** **** **** 4444, b",
		"/pay/378282246310005/4111111111111": "/pay/***********0005/4111111111111",
		"order 4111111111111112":             "order 4111111111111112",
	} {
		if got := MaskCards(text); got != want {
			t.Errorf("MaskCards(%q) = %q, want %q", text, got, want)
		}
	}
}
