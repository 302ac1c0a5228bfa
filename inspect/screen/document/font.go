package document

import (
	"cmp"
	"strings"

	"github.com/ledongthuc/pdf"
)

// maxCode is the highest code of two bytes.
const maxCode = 0xFFFF

// A font turns the codes in a PDF's strings into text and widths.
type font struct {
	codeSize int
	// texts starts as the font's own map to Unicode, which is what other readers
	// go by, and then caches what encoding says of the other codes.
	texts    map[int]string
	encoding pdf.TextEncoding
	// widths and usual are in thousandths of the font's size.
	widths map[int]float64
	usual  float64
}

// loadFont reads a font once, however many pages use it.
func (p *painter) loadFont(v pdf.Value) *font {
	key := v.String()
	if f := p.fonts[key]; f != nil {
		return f
	}
	f := &font{codeSize: 1, texts: map[int]string{}, widths: map[int]float64{}, usual: 500}
	f.encoding = (&pdf.Font{V: v}).Encoder()
	if v.Key("Subtype").Name() == "Type0" {
		inner := v.Key("DescendantFonts").Index(0)
		f.codeSize, f.usual = 2, cmp.Or(inner.Key("DW").Float64(), 1000)
		f.readWidthRanges(inner.Key("W"))
	} else {
		f.readWidths(int(v.Key("FirstChar").Int64()), v.Key("Widths"))
	}
	if v.Key("ToUnicode").Kind() == pdf.Stream {
		f.readUnicodeMap(v)
	}
	p.fonts[key] = f
	return f
}

func (f *font) text(code string) string {
	text, ok := f.texts[codeOf(code)]
	if !ok {
		text = strings.ToValidUTF8(f.encoding.Decode(code), "\uFFFD")
		f.texts[codeOf(code)] = text
	}
	return text
}

func (f *font) width(code string) float64 { return cmp.Or(f.widths[codeOf(code)], f.usual) / 1000 }

func codeOf(raw string) (code int) {
	for i := range len(raw) {
		code = code<<8 | int(raw[i])
	}
	return code & maxCode
}

func (f *font) readWidths(first int, widths pdf.Value) {
	for i := range widths.Len() {
		f.widths[first+i] = widths.Index(i).Float64()
	}
}

// readWidthRanges reads a list of "first [widths]" and "first last width".
func (f *font) readWidthRanges(list pdf.Value) {
	for i := 0; i+1 < list.Len(); i += 2 {
		first, next := int(list.Index(i).Int64()), list.Index(i+1)
		if next.Kind() == pdf.Array {
			f.readWidths(first, next)
			continue
		}
		i++
		for code := max(first, 0); code <= min(int(next.Int64()), maxCode); code++ {
			f.widths[code] = list.Index(i + 1).Float64()
		}
	}
}

// readUnicodeMap reads a ToUnicode map. The library heeds one only when the
// font names no encoding.
func (f *font) readUnicodeMap(v pdf.Value) {
	pdf.Interpret(v.Key("ToUnicode"), func(stack *pdf.Stack, op string) {
		switch op {
		case "endbfchar":
			for stack.Len() >= 2 {
				text := stack.Pop().TextFromUTF16()
				f.texts[codeOf(stack.Pop().RawString())] = text
			}
		case "endbfrange":
			for stack.Len() >= 3 {
				to, last, first := stack.Pop(), codeOf(stack.Pop().RawString()), codeOf(stack.Pop().RawString())
				text := []rune(to.TextFromUTF16())
				for code := first; code <= last; code++ {
					if f.texts[code] = string(text); len(text) > 0 {
						text[len(text)-1]++
					} else {
						f.texts[code] = to.Index(code - first).TextFromUTF16()
					}
				}
			}
		}
		for stack.Len() > 0 {
			stack.Pop()
		}
		if op == "findresource" {
			stack.Push(v) // any dictionary will do for the "begin" that follows
		}
	})
}
