package document

import (
	"bytes"
	"crypto/aes"
	"fmt"
	"regexp"

	"github.com/ledongthuc/pdf"
)

// operators returns a page's or a form's streams as one, without the pictures
// that are set inline, whose bytes the library would take for operators.
func (p *painter) operators(contents pdf.Value) pdf.Value {
	var all []byte
	for i := range max(contents.Len(), 1) {
		stream := contents
		if contents.Kind() == pdf.Array {
			stream = contents.Index(i)
		}
		if stream.Kind() != pdf.Stream {
			continue
		}
		data, err := p.unpack(stream.Reader())
		if err != nil {
			panic(err)
		}
		// The library leaves AES's padding, which would spoil the last operator.
		data = bytes.TrimRightFunc(data, func(r rune) bool { return r <= aes.BlockSize })
		all = append(append(all, data...), '\n')
	}
	if bytes.Contains(all, []byte("EI")) && bytes.Contains(all, []byte("BI")) {
		showsText := regexp.MustCompile(`[)>\]]\s*T[jJ]\s`)
		all = regexp.MustCompile(`(?s)\bBI\s*/[^()]*?\bID\s.*?EI\s+(Q|$)`).ReplaceAllFunc(all, func(picture []byte) []byte {
			if showsText.Match(picture) {
				return picture
			}
			return picture[bytes.LastIndex(picture, []byte("EI")):]
		})
	}
	return asValue(fmt.Appendf(nil, "<</Length %d>>\nstream\n%s\nendstream", len(all), all))
}

// asValue wraps an object's source in a PDF, since the library reads nothing else.
func asValue(object []byte) pdf.Value {
	const head = "%PDF-1.7\n"
	file := fmt.Appendf([]byte(head), "1 0 obj\n%s\nendobj\n", object)
	file = fmt.Appendf(file, "xref\n1 1\n%010d 00000 n \ntrailer\n<</Size 2/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF", len(head), len(file))
	wrapped, err := pdf.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		panic(err)
	}
	return wrapped.Trailer().Key("Root")
}
