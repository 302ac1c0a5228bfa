package canary

import (
	"bytes"
	_ "embed" // for the tables
	"encoding/binary"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"sync"
)

//go:embed words/formats.txt
var formatTable string

//go:embed words/examples.txt
var exampleTable string

// A TokenFormat is a well-known kind of secret, with one of its prefixes.
type TokenFormat struct {
	Name, Prefix string
	// Domains are those of the service that takes it. "*" stands for any.
	Domains []string

	check string
	// exact and anyCase match what follows the prefix.
	exact, anyCase func() *regexp.Regexp
}

// A formatIndex finds formats by their first three bytes.
type formatIndex struct {
	slots    [1 << 13]uint8 // one more than the index in groups
	groups   [][]*TokenFormat
	examples []string
}

var formats = sync.OnceValue(func() *formatIndex {
	x := &formatIndex{examples: slices.DeleteFunc(strings.Split(strings.ToLower(exampleTable), "\n"), isComment)}
	for _, line := range slices.DeleteFunc(strings.Split(formatTable, "\n"), isComment) {
		column := strings.Fields(line)
		compile := func(flags string) func() *regexp.Regexp {
			return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(flags + "^" + column[2]) })
		}
		exact, anyCase := compile(""), compile("(?i)")
		for prefix := range strings.SplitSeq(column[1], ",") {
			slot := &x.slots[slotAt([]byte(prefix+" "))]
			if *slot == 0 {
				x.groups = append(x.groups, nil)
				*slot = uint8(len(x.groups))
			}
			x.groups[*slot-1] = append(x.groups[*slot-1], &TokenFormat{column[0], prefix, strings.Split(column[4], ","), column[3], exact, anyCase})
		}
	}
	return x
})

func isComment(line string) bool { return line == "" || line[0] == '#' }

func slotAt(text []byte) uint32 {
	return (binary.LittleEndian.Uint32(text) | 0x202020) * (0x9e3779b1 << 8 & (1<<32 - 1)) >> 19
}

// shortestToken is the length of the shortest secret in any format.
const shortestToken = 20

// FormatOf returns the format that the whole of value has, or nil.
func FormatOf(value string) (format *TokenFormat) {
	formats().find([]byte(value), func(f *TokenFormat, start, end int) {
		if start == 0 && end == len(value) {
			format = f
		}
	})
	return format
}

// PrefixOf returns the well-known prefix that value starts with, if any.
func PrefixOf(value string) string {
	if x := formats(); len(value) >= shortestToken {
		if slot := x.slots[slotAt([]byte(value[:4]))]; slot != 0 {
			for _, f := range x.groups[slot-1] {
				if strings.HasPrefix(value, f.Prefix) {
					return f.Prefix
				}
			}
		}
	}
	return ""
}

// find calls found with each secret that stands in text.
func (x *formatIndex) find(text []byte, found func(f *TokenFormat, start, end int)) {
	for i := x.candidate(text, 0); i >= 0; i = x.candidate(text, i+1) {
		for _, f := range x.groups[x.slots[slotAt(text[i:])]-1] {
			// A short prefix also turns up inside words and encoded data.
			if !bytes.EqualFold(text[i:i+len(f.Prefix)], []byte(f.Prefix)) ||
				i > 0 && isAlphanumeric(text[i-1]) && len(f.Prefix) < 7 && f.check != "crc" {
				continue
			}
			size, secret := f.measure(text[i:])
			if secret {
				found(f, i, i+size)
			}
			if size > 0 {
				i += size - 1
				break
			}
		}
	}
}

func (x *formatIndex) candidate(text []byte, from int) int {
	for i := from; i+shortestToken <= len(text); i++ {
		if x.slots[slotAt(text[i:i+4])] != 0 {
			return i
		}
	}
	return -1
}

// longestToken bounds what one match costs, and is over the size of a large private key.
const longestToken = 16 << 10

// measure returns the length of the token that text starts with, and whether it is a real one.
func (f *TokenFormat) measure(text []byte) (size int, secret bool) {
	n := len(f.Prefix)
	rest := text[n:min(len(text), longestToken)]
	if string(text[:n]) == f.Prefix || f.check == "label" {
		if m := f.exact().FindSubmatchIndex(rest); m != nil {
			if len(m) > 2 && m[2] >= 0 {
				return n + m[1], false
			}
			if body := rest[:m[1]]; f.passes(body, rest[m[1]:]) {
				return n + len(body), true
			}
			size = n + m[1]
		}
	}
	if inHost := f.measureInHost(rest); inHost > 0 {
		return n + inHost, true
	}
	return size, false
}

func (f *TokenFormat) passes(body, after []byte) bool {
	switch f.check {
	case "none":
		return true
	case "crc":
		cut := len(body) - 6
		return string(body[cut:]) == CheckDigits(body[:cut])
	}
	return (len(after) == 0 || !isAlphanumeric(after[0])) && !isFiller(body)
}

// CheckDigits returns the six characters that end a token of GitHub or npm, given its random ones.
func CheckDigits(random []byte) string {
	const base62 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	var digits [6]byte
	for i, sum := 5, crc32.ChecksumIEEE(random); i >= 0; i, sum = i-1, sum/62 {
		digits[i] = base62[sum%62]
	}
	return string(digits[:])
}

var hostName = regexp.MustCompile(`^[a-z0-9_-]{12,63}(?:\.[a-z0-9_-]{1,63}){0,8}\.[a-z]{2,}\b`)

// measureInHost looks for the token at the start of a host name, where it has lost its
// case, and with that its check digits, and may be cut into labels.
func (f *TokenFormat) measureInHost(rest []byte) int {
	host := hostName.Find(rest)
	if host == nil {
		return 0
	}
	if body := f.anyCase().Find(host); len(body) > 0 && len(body) < len(host) && !isAlphanumeric(host[len(body)]) && isNoise(body) {
		return len(body)
	}
	const shortestCut = 24
	var joined []byte
	cuts := 0
	for label := range bytes.SplitSeq(host, []byte(".")) {
		if len(label) < shortestCut && (joined != nil || len(label)+len(f.Prefix) < shortestCut+4) {
			joined = append(append(joined, label...), '.')
		} else {
			joined, cuts = append(joined, label...), cuts+1
		}
	}
	if body := f.anyCase().Find(joined); len(body) > bytes.IndexByte(host, '.') && cuts > 0 && isNoise(body) {
		return min(len(host), len(body)+cuts)
	}
	return 0
}

// isNoise tells random lower-case text from a name that is made of words.
func isNoise(text []byte) bool { return hasOddLetters(text) && !isFiller(text) }

func hasOddLetters(text []byte) bool {
	odd := 0
	for _, c := range text {
		if isDigit(c) || strings.IndexByte("bfjkqvwxyz", c) >= 0 {
			odd++
		}
	}
	return 5*odd >= len(text) && 6*bytes.Count(text, []byte("-")) < len(text)
}

// isFiller reports whether a token is an example: it says so, is words, repeats a character, or counts up.
func isFiller(body []byte) bool {
	same, rising := 0, 0
	for i := 1; i < len(body); i++ {
		same, rising = same+1, rising+1
		if body[i] != body[i-1] {
			same = 0
		}
		if body[i] != body[i-1]+1 {
			rising = 0
		}
		// A macaroon or a protobuf has zeros in it, which base64 spells as A.
		if same >= 7 && body[i] != 'A' || same >= 15 || rising >= 7 {
			return true
		}
	}
	return len(bytes.Trim(body, "abcdefghijklmnopqrstuvwxyz_-")) == 0 && bytes.ContainsAny(body, "_-") && !hasOddLetters(body) || IsExample(string(body))
}

// IsExample reports whether a value is a published example, or a blank to fill in.
func IsExample(value string) bool {
	value = strings.ToLower(value)
	return slices.ContainsFunc(formats().examples, func(mark string) bool { return strings.Contains(value, mark) })
}

func isAlphanumeric(c byte) bool { return isDigit(c) || isLetter(c) }
