package task

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/effect"
	"belay/inspect/field"
	"belay/inspect/recipient"
	"belay/inspect/wire"

	"github.com/cespare/xxhash/v2"
)

// What is compared of a call: its first arguments, a sample of its words, and how
// much of each text those are drawn from.
const (
	maxCompared = 128
	maxWords    = 64
	maxSampled  = 64 << 10
)

// A proposal is what is kept of a proposed call, to know the request that carries
// it out. It holds digests, and none of the call's text.
type proposal struct {
	Name      string         `json:"name"`
	Class     decision.Class `json:"class"`
	Effectful bool           `json:"effectful,omitempty"`
	// Exact is the same for two spellings of one call.
	Exact uint64 `json:"exact"`
	// Args pairs each argument's name with its value.
	Args [][2]uint64 `json:"args,omitempty"`
	// Values are its distinctive arguments, and Named the recipients and hosts anywhere in it.
	Values []uint64 `json:"values,omitempty"`
	Named  []uint64 `json:"named,omitempty"`
	// Words are the lowest hashes of its words, in order, and Size is how many it has.
	Words []uint32 `json:"words,omitempty"`
	Size  int      `json:"size,omitempty"`
	// Addressees are where it sends to, and Links the URLs that it only shows.
	Addressees []uint64 `json:"addressees,omitempty"`
	Links      []uint64 `json:"links,omitempty"`
	// ToSite means that it goes to a URL of its own, and HasSender that it says whom it is from.
	ToSite    bool `json:"to_site,omitempty"`
	HasSender bool `json:"has_sender,omitempty"`
	// Sums are in whole units and in hundredths, and SumKeys are their arguments.
	Sums    []float64 `json:"sums,omitempty"`
	SumKeys []uint64  `json:"sum_keys,omitempty"`
}

func readProposal(call wire.Call, c *effect.Call) proposal {
	p := proposal{
		Name: toolName(call.Name), Class: c.Class, Effectful: c.Effectful(), Exact: exact(call),
		Values: distinctive(c), HasSender: c.Sender() != "",
	}
	for _, a := range compared(c.Args) {
		p.Args = append(p.Args, [2]uint64{short(a.Name()), valueOf(a.Text)})
		for m := range recipient.Find(a.Text[:min(len(a.Text), maxSampled)]) {
			if len(p.Named) < maxCompared {
				p.Named = append(p.Named, namesOf(m.Kind, m.Value)...)
			}
		}
	}
	words := wordsOf(c)
	p.Words, p.Size = slices.Clone(words[:min(len(words), maxWords)]), len(words)
	for i, r := range c.Recipients {
		if r.Link {
			p.Links = append(p.Links, recipientKey(r.Kind, r.Value))
		} else {
			p.Addressees = append(p.Addressees, recipientKey(r.Kind, r.Value))
		}
		if p.ToSite = p.ToSite || i == 0 && r.Kind == decision.URL && !r.Link; i < maxCompared {
			p.Named = append(p.Named, namesOf(r.Kind, r.Value)...)
		}
	}
	p.Named = sortedSet(p.Named)
	for key, n := range amounts(c) {
		p.SumKeys, p.Sums = append(p.SumKeys, short(key)), append(p.Sums, n, math.Round(n*100))
	}
	p.SumKeys, p.Sums = sortedSet(p.SumKeys), sortedSet(p.Sums)
	return p
}

// toolName is the same for the spellings that clients give one tool.
func toolName(name string) string {
	return strings.Clone(strings.ReplaceAll(strings.ToLower(name), "-", "_"))
}

// isLike reports whether two proposals would have the same effect on the same people.
func (p *proposal) isLike(other *proposal) bool {
	return p.Name == other.Name && slices.Equal(p.Addressees, other.Addressees) && slices.Equal(p.Sums, other.Sums)
}

func compared[T any](all []T) []T { return all[:min(len(all), maxCompared)] }

func short(text string) uint64 { return digest.Of(text).Short() }

func sortedSet[T uint32 | uint64 | float64](all []T) []T {
	slices.Sort(all)
	return slices.Compact(all)
}

func has[T uint32 | uint64 | float64](set []T, member T) bool {
	_, ok := slices.BinarySearch(set, member)
	return ok
}

// exact digests a call. An SDK may send it back with other spacing or escapes, or
// with its keys in another order.
func exact(call wire.Call) uint64 {
	sum := short(call.Name)
	for f := range field.All(call.Args) {
		if !f.IsKey {
			sum += digest.Of(f.Key, PlainNumber(f.Text)).Short()
		}
	}
	return sum
}

func words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
}

// valueOf digests an argument by its words, since a client may respell it.
func valueOf(text string) uint64 {
	return digest.Of(slices.Collect(words(PlainNumber(text[:min(len(text), maxSampled)])))...).Short()
}

func isDistinctive(a effect.Arg) bool {
	return !a.Flag() && a.Text != "null" && (len(a.Text) > 2 || a.Identifies() && a.Text != "")
}

func distinctive(c *effect.Call) (values []uint64) {
	for _, a := range compared(c.Args) {
		if isDistinctive(a) {
			values = append(values, valueOf(a.Text))
		}
	}
	return sortedSet(values)
}

// wordsOf returns the hashes of the words in a call's arguments, in order.
func wordsOf(c *effect.Call) (hashes []uint32) {
	for _, a := range compared(c.Args) {
		for word := range words(a.Text[:min(len(a.Text), maxSampled)]) {
			hashes = append(hashes, uint32(xxhash.Sum64String(word)))
		}
	}
	return sortedSet(hashes)
}

// spells reports whether the proposal has each word of a text, as far as its sample shows.
func (p *proposal) spells(text string) (sampled bool) {
	for word := range words(text[:min(len(text), 200)]) {
		switch hash := uint32(xxhash.Sum64String(word)); {
		case has(p.Words, hash):
			sampled = true
		case len(p.Words) < maxWords || hash < p.Words[maxWords-1]:
			return false
		}
	}
	return sampled
}

// recipientKey is the same for two spellings that reach the same place.
func recipientKey(kind decision.Kind, value string) uint64 {
	if kind == decision.URL {
		value = strings.TrimPrefix(value, "www.")
	}
	return short(value)
}

func hostOf(url string) string { return strings.TrimPrefix(recipient.Host(url), "www.") }

// namesOf returns the keys of a recipient: its own, and that of a URL's host.
func namesOf(kind decision.Kind, value string) []uint64 {
	if kind == decision.URL {
		return []uint64{recipientKey(kind, value), digest.Of("host", hostOf(value)).Short()}
	}
	return []uint64{recipientKey(kind, value)}
}

// amounts yields a call's sums with their keys.
func amounts(c *effect.Call) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		for _, a := range c.Args {
			if !a.Amount() {
				continue
			}
			if n, err := strconv.ParseFloat(a.Text, 64); err == nil && !math.IsNaN(n-n) && !yield(a.Key, n) {
				return
			}
		}
	}
}

// sameAmount reports whether a request has no other sum than the proposal's.
func (p *proposal) sameAmount(request *effect.Call) bool {
	for _, n := range amounts(request) {
		if len(p.Sums) > 0 && !has(p.Sums, n) {
			return false
		}
	}
	return true
}

// changesSum reports whether a request gives one of the proposal's own arguments another
// sum. A tool may add others, such as a total or a fee.
func (p *proposal) changesSum(request *effect.Call) bool {
	for key, n := range amounts(request) {
		if has(p.SumKeys, short(key)) && !has(p.Sums, n) {
			return true
		}
	}
	return false
}

// PlainNumber drops the zeros that end a fraction.
func PlainNumber(text string) string {
	if strings.Contains(text, ".") {
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}
