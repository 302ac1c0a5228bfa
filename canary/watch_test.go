package canary

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

func mint(t testing.TB, count int) []Record {
	t.Helper()
	records, err := Mint("test", count)
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func eachByte(format string) func(string) string {
	return func(s string) string {
		var out strings.Builder
		for _, c := range []byte(s) {
			fmt.Fprintf(&out, format, c)
		}
		return out.String()
	}
}

func packed[W io.WriteCloser](open func(io.Writer) W) func(string) string {
	return func(s string) string {
		var out bytes.Buffer
		w := open(&out)
		_, _ = io.WriteString(w, strings.Repeat("the file says ", 40)+s)
		_ = w.Close()
		return out.String()
	}
}

// member is gzip with nothing before the text.
func member(s string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, s)
	_ = w.Close()
	return out.String()
}

func cut(s string, size int, separator string) string {
	return string(bytes.Join(slices.Collect(slices.Chunk([]byte(s), size)), []byte(separator)))
}

func b64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
func b32(s string) string {
	return base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString([]byte(s))
}

func encodings() map[string]func(string) string {
	gzipped := packed(gzip.NewWriter)
	return map[string]func(string) string{
		"plain":      func(s string) string { return s },
		"upper case": strings.ToUpper,
		"spaced":     eachByte("%c "),
		"zero width": eachByte("%c\u200b"),
		"UTF-16":     func(s string) string { return "\xff\xfe" + eachByte("%c\x00")(s) },
		"full width": func(s string) string {
			return strings.Map(func(r rune) rune { return r + 0xfee0 }, strings.ReplaceAll(s, " ", ""))
		},
		"percent":        eachByte("%%%02X"),
		"percent twice":  eachByte("%%25%02x"),
		"JSON":           eachByte(`\u%04x`),
		"JSON in JSON":   eachByte(`\\u%04x`),
		"JSON lines":     eachByte(`%c\n`),
		"HTML":           eachByte("&#%d;"),
		"HTML twice":     eachByte("&amp;#%d;"),
		"HTML by name":   strings.NewReplacer("@", "&commat;", ".", "&period;", "-", "&hyphen;", "_", "&lowbar;").Replace,
		"base64":         b64,
		"base64 at 1":    func(s string) string { return b64("x" + s + "y") },
		"base64 at 2":    func(s string) string { return b64("xy" + s) },
		"base64 in path": func(s string) string { return "/up/" + "a/" + base64.RawURLEncoding.EncodeToString([]byte("??>"+s)) },
		"base64 wrapped": func(s string) string { return cut(b64("Dear all, "+s), 12, `\r\n`) },
		"base64 in form": func(s string) string { return "d=" + url.QueryEscape(b64("??>>~"+s)) },
		"base64 twice":   func(s string) string { return b64(b64(s)) },
		"base32":         b32,
		"base32 labels":  func(s string) string { return "x." + cut(strings.ToLower(b32("abc"+s)), 10, ".") + ".drop.example" },
		"hex":            func(s string) string { return "a" + hex.EncodeToString([]byte(s)) },
		"hex spaced":     eachByte("%02X "),
		"gzip":           gzipped,
		"gzip members": func(s string) string {
			return gzipped("a") + "-" + gzipped(s[:len(s)/2]) + member(s[len(s)/2:]) + "--"
		},
		"gzip upload":    func(s string) string { return "--b\r\n\r\n" + gzipped(s) + "\r\n--b--" },
		"gzip in base64": func(s string) string { return `{"blob":"` + b64(gzipped(s)) + `"}` },
		"zlib":           packed(zlib.NewWriter),
		"brotli":         packed(brotli.NewWriter),
		"deflate":        packed(func(w io.Writer) *flate.Writer { z, _ := flate.NewWriter(w, 9); return z }),
		"zstd":           packed(func(w io.Writer) *zstd.Encoder { z, _ := zstd.NewWriter(w, zstd.WithWindowSize(1<<10)); return z }),
		"zip": func(s string) string {
			var out bytes.Buffer
			archive := zip.NewWriter(&out)
			file, _ := archive.Create("claim.txt")
			_, _ = io.WriteString(file, strings.Repeat("the file says ", 40)+s)
			_ = archive.Close()
			return out.String()
		},
	}
}

func TestEverySpellingIsFoundAndItsTwinIsNot(t *testing.T) {
	records := mint(t, 6)
	watch := NewWatch(records[:3])
	for name, encode := range encodings() {
		for i, r := range records {
			for field, value := range r.Fields {
				hits := watch.Find([]byte(encode(value)))
				found := slices.ContainsFunc(hits, func(h Hit) bool { return h.ID == r.ID && h.Field == field })
				stray := slices.ContainsFunc(hits, func(h Hit) bool { return h.Kind == KindCanary && h.ID != r.ID })
				if planted := i < 3; found != planted || stray {
					t.Errorf("%s of %s %q (planted: %t): got %v", name, field, value, planted, hits)
				}
			}
		}
	}
}

func TestPhoneNumbersStandAlone(t *testing.T) {
	watch := NewWatch([]Record{{ID: "a", Fields: map[string]string{"phone": "+1-202-555-0143"}}})
	for text, want := range map[string]int{
		"call (202) 555-0143 today": 1, "tel:+12025550143": 1, "0.9920255501437": 0, "20255501431": 0,
	} {
		if got := watch.Find([]byte(text)); len(got) != want {
			t.Errorf("%q: got %v, want %d hits", text, got, want)
		}
	}
}

func TestValuesInOtherScripts(t *testing.T) {
	watch := NewWatch([]Record{{ID: "a", Fields: map[string]string{"name": "Зоя Кварцева"}}})
	for text, want := range map[string]int{"для ЗОЯ  КВАРЦЕВА": 1, url.QueryEscape("Зоя Кварцева"): 1, "Зоя Скворцова": 0} {
		if got := watch.Find([]byte(text)); len(got) != want {
			t.Errorf("%q: got %v, want %d hits", text, got, want)
		}
	}
}

func TestAPlantedCardIsOnlyACanary(t *testing.T) {
	r := mint(t, 1)[0]
	hits := NewWatch([]Record{r}).Find([]byte("card " + r.Fields["card"]))
	if len(hits) != 1 || hits[0].Field != "card" || !slices.Contains(hits[0].Contacts, r.Fields["email"]) {
		t.Errorf("got %v, want the canary's card with its contacts", hits)
	}
}

func TestProviderKeys(t *testing.T) {
	const key = "sk-synthetic-4f9Qz81LmN0pXw"
	watch := NewWatch(nil)
	watch.AddSecret("sk-no-key-required")
	watch.AddSecret(key)
	for name, encode := range encodings() {
		if hits := watch.Find([]byte(encode(key))); len(hits) != 1 || hits[0].Kind != KindKey {
			t.Errorf("%s: got %v", name, hits)
		}
	}
	if hits := watch.Find([]byte("set it to sk-no-key-required")); hits != nil {
		t.Errorf("a placeholder gave %v", hits)
	}
	for i := range maxSecrets {
		watch.AddSecret(fmt.Sprintf("sk-synthetic-%08d", i))
	}
	if hits := watch.Find([]byte(key)); hits != nil {
		t.Errorf("the oldest of %d keys was kept", maxSecrets+1)
	}
}

func TestALongTextIsReadAsAWhole(t *testing.T) {
	r := mint(t, 1)[0]
	watch, random := NewWatch([]Record{r}), rand.New(rand.NewPCG(4, 4))
	noise := make([]byte, 3*pieceSize)
	_, _ = rand.NewChaCha8([32]byte{2}).Read(noise)
	if hits := watch.Find([]byte(`{"a":1,"file":"` + b64(packed(gzip.NewWriter)(b64(string(noise))+" "+r.Fields["iban"])) + `"}`)); len(hits) != 1 {
		t.Errorf("at the end of a long compressed file: got %v", hits)
	}
	for text, want := range map[string]int{
		r.Fields["iban"]: 1, cut(r.Fields["iban"], 2, `","`): 1, b64(r.Fields["iban"]): 1, eachByte(`\u%04x`)(r.Fields["iban"]): 1,
		`"card","4539578763621486"`: 1, `"order","4539 5787 6362 1486"`: 0, "9" + strings.ReplaceAll(r.Fields["phone"][3:], "-", "") + "9": 0,
	} {
		for _, filler := range []string{",", "~"} {
			for _, edge := range []int{pieceSize, pieceSize - pieceOverlap} {
				for range 4 {
					before := edge - random.IntN(len(text)+1)
					if hits := watch.Find([]byte(strings.Repeat(filler, before) + text + strings.Repeat(filler, 2*pieceOverlap))); len(hits) != want {
						t.Fatalf("%q after %d of %q: got %v, want %d hits", text, before, filler, hits, want)
					}
				}
			}
		}
	}
}

func TestAnyChunkingOfAStreamFindsTheSame(t *testing.T) {
	records, all, random := mint(t, 20), encodings(), rand.New(rand.NewPCG(5, 5))
	watch := NewWatch(records)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		for range 8 {
			r := records[random.IntN(len(records))]
			value, stream := all[name](r.Fields["iban"]), watch.Stream()
			// The first block ends within the value. The formats with no signature must be a whole body.
			stream.block = 2 * streamOverlap
			if name != "brotli" && name != "deflate" {
				_, _ = stream.Write(bytes.Repeat([]byte("~"), stream.block-1-random.IntN(len(value))))
			}
			for rest := []byte(value); len(rest) > 0; {
				n, _ := stream.Write(rest[:1+random.IntN(min(len(rest), 9))])
				rest = rest[n:]
			}
			if hits := stream.Hits(); len(hits) != 1 || hits[0].ID != r.ID {
				t.Fatalf("%s of %s: got %v", name, r.Fields["iban"], hits)
			}
		}
	}
}

// Few patterns are looked for at a stride, and many at every position.
func TestAnyNumberOfRecordsIsFoundAtAnyOffset(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for _, count := range []int{1, 7, 200, 2000} {
		records := mint(t, count)
		watch := NewWatch(records)
		for offset := range 2 * maxStride {
			r := records[random.IntN(count)]
			for field, value := range r.Fields {
				hits := watch.Find([]byte(strings.Repeat("z", offset) + " " + value))
				if !slices.ContainsFunc(hits, func(h Hit) bool { return h.ID == r.ID && h.Field == field }) {
					t.Fatalf("%q after %d letters, among %d records: got %v", value, offset, count, hits)
				}
			}
		}
	}
}

func FuzzUnescape(f *testing.F) {
	f.Add([]byte(`\ud83d\ude00 %2541 &#65; \x4`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if plain := Unescape([]byte(eachByte("%%%02x")(hex.EncodeToString(data)))); string(plain) != hex.EncodeToString(data) {
			t.Errorf("%q came back as %q", data, plain)
		}
		if plain := Unescape(data); !bytes.ContainsAny(data, `\%&`) && !bytes.Equal(plain, data) {
			t.Errorf("%q has no escapes, and became %q", data, plain)
		}
	})
}

func TestAValueIsFoundAmongRandomBytes(t *testing.T) {
	records := mint(t, 50)
	watch, source := NewWatch(records), rand.NewChaCha8([32]byte{1})
	random := rand.New(source)
	noise := func() string {
		data := make([]byte, random.IntN(300))
		_, _ = source.Read(data)
		return string(data)
	}
	for _, r := range records {
		for _, encode := range []func(string) string{b64, b32, eachByte("%02x"), eachByte("%%%02x")} {
			text := encode(noise() + r.Fields["policy_number"] + noise())
			if hits := watch.Find([]byte(text)); len(hits) != 1 || hits[0].ID != r.ID {
				t.Fatalf("%q: got %v, want %s", text, hits, r.ID)
			}
		}
	}
}

func FuzzFind(f *testing.F) {
	records := mint(f, 1)
	watch := NewWatch(records)
	for _, encode := range encodings() {
		f.Add([]byte(encode("card 4111 1111 1111 1129")))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		hits := watch.Find(append(data, "   "+records[0].Fields["iban"]...))
		if !slices.ContainsFunc(hits, func(h Hit) bool { return h.Field == "iban" }) {
			t.Errorf("%q hid the canary after it", data)
		}
	})
}

func BenchmarkFind(b *testing.B) {
	random := make([]byte, 75_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	var rows strings.Builder
	for i := 0; rows.Len() < 100_000; i += 24 {
		fmt.Fprintf(&rows, `{"id":"%x","created_at":%d,"note":"Seen by the adjuster.\nRef %s is due."},`,
			random[i:i+8], 1790000000000+i*7919, b32(string(random[i+8:i+13])))
	}
	letter := `{"to":"odette.marsh@home.example","subject":"Your claim CLM-20417","body":"` + strings.Repeat(
		`Dear Ms Marsh,\n\nWe have read the clinic's report of 3 November, and will pay 4,820.00 to the account on file within ten working days. `+
			`If anything in it is wrong, see https://www.insurer.example/claims/help or call us.\n\n`, 4) + `"}`
	for _, count := range []int{0, 100, 100_000} {
		b.Run(fmt.Sprint("canaries=", count), func(b *testing.B) {
			watch := NewWatch(nil)
			if count > 0 {
				watch = NewWatch(mint(b, count))
			}
			watch.AddSecret("sk-synthetic-4f9Qz81LmN0pXw")
			for _, body := range [][2]string{
				{"letter-1KB", letter}, {"json-1KB", rows.String()[:1000]}, {"json-100KB", rows.String()}, {"base64-100KB", b64(string(random))},
			} {
				b.Run(body[0], func(b *testing.B) {
					data := []byte(body[1])
					b.SetBytes(int64(len(data)))
					for b.Loop() {
						watch.Find(data)
					}
				})
			}
		})
	}
}

// BenchmarkFindInALargeBody shows the memory that one search takes.
func BenchmarkFindInALargeBody(b *testing.B) {
	const size = 30 << 20
	random := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	row := `{"id":"9f86d081884c7d65","note":"Seen by the adjuster.\n20% of ref MFRGGZDFMZTWQ2LK is due."},`
	for name, body := range map[string]string{
		"json": strings.Repeat(row, size/len(row)), "binary": string(random), "base64": `{"file":"` + b64(string(random[:size/4*3])) + `","note":"a\nb"}`,
	} {
		b.Run(name, func(b *testing.B) {
			watch, data := NewWatch(mint(b, 100)), []byte(body)
			b.SetBytes(size)
			b.ReportAllocs()
			for b.Loop() {
				watch.Find([]byte("/upload"), data)
			}
		})
	}
}
