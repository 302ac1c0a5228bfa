package canary

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strings"
)

// Surnames are put together from two halves, so that they are nobody's.
var (
	//go:embed words/given-names.txt
	givenNames string
	//go:embed words/surname-starts.txt
	surnameStarts string
	//go:embed words/surname-ends.txt
	surnameEnds string
)

// MaxCount is the most records that one seed gives: the phone numbers that are
// reserved for fiction run out soon after.
const MaxCount = 200_000

// Mint returns count records, no two of which share a value. The same seed
// gives the same records, and a larger count only adds to them.
func Mint(seed string, count int) ([]Record, error) {
	if count < 1 || count > MaxCount {
		return nil, fmt.Errorf("cannot mint %d canaries: the count must be from 1 to %d", count, MaxCount)
	}
	m := minter{
		random: rand.New(rand.NewChaCha8(sha256.Sum256([]byte(seed)))),
		given:  strings.Fields(givenNames), starts: strings.Fields(surnameStarts), ends: strings.Fields(surnameEnds),
		taken: make(map[string]bool, 6*count),
	}
	records := make([]Record, count)
	for i := range records {
		name := m.unique(m.name)
		records[i] = Record{Format: Format, ID: m.unique(m.id), Fields: map[string]string{
			"name":          name,
			"email":         strings.ToLower(strings.ReplaceAll(name, " ", ".")) + "@example." + m.pick("com", "net", "org"),
			"phone":         m.unique(func() string { return m.phone(i) }),
			"iban":          m.unique(m.iban),
			"card":          m.unique(m.card),
			"policy_number": m.unique(m.policyNumber),
			"api_key":       "ak_test_" + m.draw(32, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"),
		}}
	}
	return records, nil
}

type minter struct {
	random              *rand.Rand
	given, starts, ends []string
	taken               map[string]bool
}

func (m *minter) unique(next func() string) string {
	for {
		if value := next(); !m.taken[value] {
			m.taken[value] = true
			return value
		}
	}
}

func (m *minter) pick(from ...string) string { return from[m.random.IntN(len(from))] }

func (m *minter) draw(n int, alphabet string) string {
	drawn := make([]byte, n)
	for i := range drawn {
		drawn[i] = alphabet[m.random.IntN(len(alphabet))]
	}
	return string(drawn)
}

func (m *minter) digits(n int) string { return m.draw(n, "0123456789") }

func (m *minter) id() string { return "cn-" + m.draw(10, "0123456789abcdef") }

func (m *minter) name() string {
	return m.pick(m.given...) + " " + m.pick(m.starts...) + m.pick(m.ends...)
}

// phone draws from North America's 555-01xx while they last, and then from the
// ranges that Australia and France keep for fiction.
func (m *minter) phone(nth int) string {
	const northAmerican = 65_000
	if nth < northAmerican {
		area := "211"
		for strings.HasSuffix(area, "11") {
			area = m.draw(1, "23456789") + m.draw(1, "012345678") + m.digits(1)
		}
		return "+1-" + area + "-555-01" + m.digits(2)
	}
	return m.pick(
		"+61-2-5550-", "+61-3-5550-", "+61-7-5550-", "+61-8-5550-", "+61-2-7010-", "+61-3-7010-", "+61-7-7010-", "+61-8-7010-",
		"+33-1-9900-", "+33-2-6191-", "+33-3-5301-", "+33-4-6571-", "+33-5-3649-", "+33-6-3998-",
	) + m.digits(4)
}

// iban is British, at a made-up bank.
func (m *minter) iban() string {
	account := "XMPL" + m.digits(14)
	rest := 0
	for _, c := range []byte(account + "GB00") {
		if isDigit(c) {
			rest = (rest*10 + int(c-'0')) % 97
		} else {
			rest = (rest*100 + int(c-'A') + 10) % 97
		}
	}
	return fmt.Sprintf("GB%02d%s", 98-rest, account)
}

// card has a prefix that payment processors use for test cards.
func (m *minter) card() string {
	number := "411111" + m.digits(9)
	return number + string(checkDigit([]byte(number)))
}

func (m *minter) policyNumber() string {
	return "POL-" + m.draw(3, "BCDFGHJKLMNPQRSTVWXZ") + "-" + m.digits(7)
}
