package document

import (
	"bytes"
	"math"
	"strings"

	"github.com/ledongthuc/pdf"
)

const (
	// minPoints is the size under which type cannot be read.
	minPoints = 3
	// maxPageDepth bounds the tree of pages, which may have cycles.
	maxPageDepth = 64
)

// readPDF runs in the child, where a panic is just a way to fail.
func readPDF(data []byte) (Text, error) {
	// The library knows only versions 1.x, and wants the last mark last. Neither
	// changes how text is stored.
	data = data[max(0, bytes.Index(data, []byte("%PDF-"))):]
	copy(data, "%PDF-1.7\n")
	data = data[:bytes.LastIndex(data, []byte("%%EOF"))+len("%%EOF")]
	file, err := pdf.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return Text{}, err
	}
	p := painter{reader: reader{room: maxBytes}, fonts: map[string]*font{}}
	p.pages(file.Trailer().Key("Root").Key("Pages"), pdf.Value{}, pdf.Value{}, 0)
	if strings.TrimSpace(p.body.String()) == "" {
		return Text{}, nil // a scan: its title is not its text
	}
	info := file.Trailer().Key("Info")
	for _, name := range info.Keys() {
		if name != "CreationDate" && name != "ModDate" {
			p.writeHidden(textOf(info.Key(name)))
		}
	}
	return p.result()
}

func textOf(v pdf.Value) string { return strings.ToValidUTF8(v.Text(), "\uFFFD") }

// A painter follows a page's operators far enough to know where each glyph
// falls and whether it can be seen.
type painter struct {
	reader
	fonts map[string]*font
	box   [4]float64
	state
	saved      []state
	text, line matrix
	x, y       float64 // where the last glyph ended
}

// A state is the part of the graphics state that bears on text.
type state struct {
	transform                         matrix
	font                              *font
	size, leading, spacing, wordSpace float64
	stretch                           float64
	white, clear, unpainted           bool
}

func (p *painter) pages(node, resources, box pdf.Value, depth int) {
	if depth > maxPageDepth {
		panic(errTooDeep)
	}
	if own := node.Key("Resources"); !own.IsNull() {
		resources = own
	}
	for _, key := range []string{"MediaBox", "CropBox"} {
		if own := node.Key(key); own.Len() == 4 {
			box = own
		}
	}
	kids := node.Key("Kids")
	for i := range kids.Len() {
		p.pages(kids.Index(i), resources, box, depth+1)
	}
	if contents := node.Key("Contents"); !contents.IsNull() {
		b := numbers(box)
		p.box = [4]float64{min(b[0], b[2]), min(b[1], b[3]), max(b[0], b[2]), max(b[1], b[3])}
		p.state, p.saved = state{transform: identity(), stretch: 1}, nil
		p.paint(contents, resources, 0)
		p.write("\n\n", false)
	}
	notes := node.Key("Annots")
	for i := range notes.Len() {
		note := notes.Index(i)
		p.writeHidden(textOf(note.Key("Contents")))
		if value := textOf(note.Key("V")); value != "" { // a form's field
			const unseenFlags = 2 | 32 // "hidden" and "no view"
			p.write(value+"\n", note.Key("F").Int64()&unseenFlags != 0)
		}
	}
}

func (p *painter) paint(contents, resources pdf.Value, depth int) {
	if depth > maxDepth {
		panic(errTooDeep)
	}
	fonts := map[string]*font{}
	pdf.Interpret(p.operators(contents), func(stack *pdf.Stack, op string) {
		args := make([]pdf.Value, max(stack.Len(), 1))
		for i := len(args) - 1; i >= 0; i-- {
			args[i] = stack.Pop()
		}
		switch name := args[0].Name(); op {
		case "Tf":
			if fonts[name] == nil {
				fonts[name] = p.loadFont(resources.Key("Font").Key(name))
			}
			p.font, p.size = fonts[name], args[len(args)-1].Float64()
		case "gs":
			if alpha := resources.Key("ExtGState").Key(name).Key("ca"); !alpha.IsNull() {
				p.clear = alpha.Float64() < 0.1
			}
		case "Do":
			p.form(resources.Key("XObject").Key(name), resources, depth)
		case "Tj", "TJ", "'", `"`:
			if op[0] != 'T' {
				p.nextLine(0, -p.leading)
			}
			p.show(args[len(args)-1])
		default:
			p.set(op, args)
		}
	})
}

// form paints a piece of page that is stored apart.
func (p *painter) form(form, resources pdf.Value, depth int) {
	if form.Key("Subtype").Name() != "Form" {
		return
	}
	outside := p.state
	if m := form.Key("Matrix"); m.Len() == len(matrix{}) {
		p.transform = numbers(m).times(p.transform)
	}
	if own := form.Key("Resources"); !own.IsNull() {
		resources = own
	}
	p.paint(form, resources, depth+1)
	p.state = outside
}

// set follows an operator whose operands are numbers.
func (p *painter) set(op string, args []pdf.Value) {
	var n matrix
	for i := range min(len(args), len(n)) {
		n[i] = args[i].Float64()
	}
	switch op {
	case "q":
		p.saved = append(p.saved, p.state)
	case "Q":
		if last := len(p.saved) - 1; last >= 0 {
			p.state, p.saved = p.saved[last], p.saved[:last]
		}
	case "cm":
		p.transform = n.times(p.transform)
	case "g", "rg", "k", "sc", "scn":
		const pale = 0.94
		if len(args) == 4 { // inks, not lights
			p.white = max(n[0], n[1], n[2], n[3]) < 1-pale
		} else {
			p.white = n[0] > pale && (len(args) < 3 || min(n[1], n[2]) > pale)
		}
	case "Tr":
		p.unpainted = n[0] == 3 || n[0] == 7
	case "Tc":
		p.spacing = n[0]
	case "Tw":
		p.wordSpace = n[0]
	case "Tz":
		p.stretch = n[0] / 100
	case "TL":
		p.leading = n[0]
	case "BT":
		p.text, p.line = identity(), identity()
	case "Tm":
		p.text, p.line = n, n
	case "TD":
		p.leading = -n[1]
		p.nextLine(n[0], n[1])
	case "Td":
		p.nextLine(n[0], n[1])
	case "T*":
		p.nextLine(0, -p.leading)
	}
}

func (p *painter) nextLine(x, y float64) {
	p.line = shift(x, y).times(p.line)
	p.text = p.line
}

// show writes a string, or an array of strings and the moves between them.
func (p *painter) show(v pdf.Value) {
	switch v.Kind() {
	case pdf.Array:
		for i := range v.Len() {
			p.show(v.Index(i))
		}
	case pdf.String:
		if p.font != nil {
			p.glyphs(v.RawString())
		}
	default:
		p.advance(-v.Float64() / 1000 * p.size)
	}
}

func (p *painter) glyphs(raw string) {
	at := p.text.times(p.transform)
	x, y, height := at[4], at[5], math.Abs(p.size)*math.Hypot(at[2], at[3])
	// A PDF need not hold spaces or line breaks: they are where the glyphs part.
	if math.Abs(y-p.y) > height/2 {
		p.write("\n", false)
	} else if gap := x - p.x; gap > height/7 || gap < -height {
		p.write(" ", false)
	}
	outside := p.box[2] > p.box[0] && (x < p.box[0]-height || x > p.box[2] || y < p.box[1]-height || y > p.box[3])
	hidden := p.white || p.clear || p.unpainted || outside || height < minPoints || math.Abs(p.stretch) < 0.1

	var text strings.Builder
	for ; len(raw) >= p.font.codeSize; raw = raw[p.font.codeSize:] {
		code := raw[:p.font.codeSize]
		text.WriteString(p.font.text(code))
		if p.advance(p.font.width(code)*p.size + p.spacing); code == " " {
			p.advance(p.wordSpace)
		}
	}
	if p.write(text.String(), hidden); p.full {
		panic(errTooLarge)
	}
	end := p.text.times(p.transform)
	p.x, p.y = end[4], end[5]
}

func (p *painter) advance(by float64) { p.text = shift(by*p.stretch, 0).times(p.text) }
