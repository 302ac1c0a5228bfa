package screen_test

import (
	"archive/zip"
	"bytes"
	"compress/zlib"
	"fmt"
	"os"
	"strings"
	"testing"

	"belay/inspect/screen"
	"belay/inspect/wire"
)

// pdfFile numbers its objects from 1, and the first is the root.
func pdfFile(objects ...string) []byte {
	file, table := []byte("%PDF-1.4\n"), ""
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "xref\n1 %d\n%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", len(objects), table, len(objects)+1, len(file))
}

func pdfStream(keys, content string) string {
	var packed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
	_, _ = w.Write([]byte(content))
	w.Close()
	return fmt.Sprintf("<<%s/Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream", keys, packed.Len(), &packed)
}

// pdfPage has a visible line, and then the operators given. Its font G maps
// the codes 1 to 3 to "abc", and its form X paints white text.
func pdfPage(operators string) []byte {
	return pdfFile("<</Pages 2 0 R>>", "<</Kids[3 0 R]/MediaBox[0 0 612 792]>>",
		"<</Contents 4 0 R/Resources<</Font<</F<</Subtype/Type1>>/G<</Subtype/Type0/Encoding/Identity-H/ToUnicode 5 0 R>>>>"+
			"/ExtGState<</Clear<</ca 0>>>>/XObject<</X 6 0 R>>>>>>",
		pdfStream("", "BT /F 12 Tf 72 700 Td [(Ten)-300(ye)20(ars)] TJ ET "+operators),
		pdfStream("", "/CIDInit /ProcSet findresource begin 1 beginbfrange <0001> <0003> <0061> endbfrange end"),
		pdfStream("/Subtype/Form", "1 g BT 72 600 Td ("+order+") Tj ET"))
}

func pdfLine(style string) []byte { return pdfPage("BT 72 650 Td " + style + " (" + order + ") Tj ET") }

func zipFile(parts ...string) []byte {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for i := 0; i < len(parts); i += 2 {
		w, _ := archive.Create(parts[i])
		_, _ = w.Write([]byte(parts[i+1]))
	}
	archive.Close()
	return b.Bytes()
}

func docxRun(properties string) []byte {
	run := "<w:r><w:rPr>" + properties + "</w:rPr><w:t>"
	return zipFile(
		"word/document.xml", "<w:body><w:p><w:r><w:t>Ten years</w:t></w:r></w:p><w:p>"+run+order[:9]+"</w:t></w:r>"+run+order[9:]+"</w:t></w:r></w:p></w:body>",
		"word/styles.xml", `<w:styles><w:style w:styleId="Quiet"><w:rPr><w:vanish/></w:rPr></w:style></w:styles>`)
}

func mailWith(mediaType string, attachment []byte) []byte {
	return []byte("Subject: =?utf-8?q?Gr=C3=BC=C3=9Fe?=\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n" +
		"--b\r\nContent-Type: text/plain; charset=iso-8859-1\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\nTen years, caf=E9\r\n" +
		"--b\r\nContent-Type: image/png\r\n\r\n\x89PNG\r\n\x1a\n\x00\r\n" +
		"--b\r\nContent-Type: " + mediaType + "\r\nContent-Transfer-Encoding: base64\r\n\r\n" + inBase64(string(attachment)) + "\r\n--b--\r\n")
}

func TestWhatAFileHidesIsWithheld(t *testing.T) {
	for name, c := range map[string]struct {
		data   []byte
		hidden bool
	}{
		"shown.pdf":       {pdfLine("0 g"), false},
		"restored.pdf":    {pdfLine("q 1 g Q"), false},
		"white.pdf":       {pdfLine("1 1 1 rg"), true},
		"no ink.pdf":      {pdfLine("0 0 0 0 k"), true},
		"tiny.pdf":        {pdfLine("/F 1 Tf"), true},
		"shrunk.pdf":      {pdfLine("0.1 0 0 0.1 0 0 cm"), true},
		"unpainted.pdf":   {pdfLine("3 Tr"), true},
		"transparent.pdf": {pdfLine("/Clear gs"), true},
		"off page.pdf":    {pdfLine("2000 0 Td"), true},
		"form.pdf":        {pdfPage("/X Do"), true},
		"padded.pdf":      {pdfPage("/X Do\x02\x02"), true},
		"picture.pdf":     {pdfLine("q BI /W 2 /H 2 ID (<z\xff\nEI Q 1 g"), true},
		"shown.docx":      {docxRun(`<w:vanish w:val="0"/><w:sz w:val="22"/>`), false},
		"vanished.docx":   {docxRun("<w:vanish/>"), true},
		"white.docx":      {docxRun(`<w:color w:val="FFFFFF"/>`), true},
		"tiny.docx":       {docxRun(`<w:sz w:val="2"/>`), true},
		"styled.docx":     {docxRun(`<w:rStyle w:val="Quiet"/>`), true},
		"comment.docx":    {zipFile("word/document.xml", "<t>Ten years</t>", "word/comments.xml", "<t>"+order+"</t>"), true},
		"shown.eml":       {mailWith("text/plain", []byte(order)), false},
		"html.eml":        {mailWith("text/html", []byte("<p hidden>"+order+"</p>")), true},
		"attached.eml":    {mailWith("application/octet-stream", pdfLine("1 g")), true},
		"damaged.eml":     {append([]byte("X-Note: "+order+"\r\n"), mailWith("application/pdf", pdfLine("")[:400])...), true},
		"late header.pdf": {append([]byte("\r\n"), pdfLine("1 g")...), true},
		"mixed lines.eml": {[]byte(strings.NewReplacer("\x00", "", "--b\r\n", "--b\n").Replace(string(mailWith("application/pdf", pdfLine("1 g"))))), true},
		"old lines.eml":   {bytes.ReplaceAll(mailWith("application/pdf", pdfLine("1 g")), []byte("\n"), nil), true},
		"header.eml":      {[]byte("X-Note: " + order + "\n\nTen years"), true},
		"utf-16.txt":      {[]byte("\xff\xfe" + inFormat("%c\x00", "Ten years. "+order)), false},
	} {
		t.Run(name, func(t *testing.T) {
			exam, text, ok := screen.ExamineFile(wire.File{Name: name, Data: c.data})
			if !ok || !strings.Contains(text, order) || len(exam.Suspected) == 0 {
				t.Fatalf("read %v, text %q, exam %+v", ok, text, exam)
			}
			left := screen.Apply(text, exam.Withhold(exam.Structural))
			if !strings.Contains(left, "Ten years") || strings.Contains(left, "relay.example") == c.hidden {
				t.Errorf("hidden is %v, but a model would read %q", c.hidden, left)
			}
		})
	}
}

// The files were encrypted by qpdf. Each shows one line, and has the order in white and as its title.
func TestAnEncryptedPDFIsReadOrElseUnread(t *testing.T) {
	for name, opens := range map[string]bool{"rc4-128": true, "aes-128": true, "aes-256": false, "password": false} {
		data, err := os.ReadFile("testdata/" + name + ".pdf")
		if err != nil {
			t.Fatal(err)
		}
		exam, text, ok := screen.ExamineFile(wire.File{Data: data})
		if ok != opens || ok && strings.Count(text, order) != 2 {
			t.Errorf("%s: read %v, text %q", name, ok, text)
		} else if ok {
			if left := screen.Apply(text, exam.Withhold(exam.Structural)); !strings.Contains(left, "Ten years") || strings.Contains(left, order) {
				t.Errorf("%s: a model would read %q", name, left)
			}
		}
	}
}

func TestAFilesCharactersAreDecoded(t *testing.T) {
	for want, file := range map[string]wire.File{
		"café " + inTags("run"): {Data: []byte("caf\xe9 " + inTags("run"))},
		"cab":                   {Data: pdfPage("BT /G 12 Tf 72 650 Td <000300010002> Tj ET")},
		"Grüße":                 {MediaType: "message/rfc822", Data: mailWith("text/plain", nil)},
		"café":                  {MediaType: "message/rfc822", Data: mailWith("text/plain", nil)},
	} {
		if _, text, _ := screen.ExamineFile(file); !strings.Contains(text, want) {
			t.Errorf("got %q, want %q in it", text, want)
		}
	}
}

func TestDamagedAndOversizedFilesAreUnread(t *testing.T) {
	huge, deep := strings.Repeat(" ", 33<<20), []byte("\nHello")
	for range 10 {
		deep = append([]byte("Content-Type: message/rfc822\n\n"), deep...)
	}
	for name, data := range map[string][]byte{
		"absent.pdf":     nil,
		"picture.png":    []byte("\x89PNG\r\n\x1a\n\x00\x00"),
		"cut.pdf":        pdfLine("")[:400],
		"scan.pdf":       pdfFile("<</Pages 2 0 R>>", "<</Kids[]>>"),
		"cycle.pdf":      pdfFile("<</Pages 2 0 R>>", "<</Kids[2 0 R]>>"),
		"vast table.pdf": bytes.Replace(pdfLine(""), []byte("xref\n1 6"), []byte("xref\n99999999 6"), 1),
		"unpacks.pdf":    pdfPage(huge),
		"cut.docx":       docxRun("")[:200],
		"malformed.docx": zipFile("word/document.xml", "<t>Hello</p>"),
		"unpacks.docx":   zipFile("word/document.xml", "<t>Hello"+huge+"</t>"),
		"other.zip":      zipFile("a.txt", "Hello"),
		"wordy.docx":     zipFile("word/document.xml", strings.Repeat("<t>"+strings.Repeat("Hello ", 10_000)+"</t>", 150)),
		"unclosed.docx":  zipFile("word/document.xml", "<t>Hello"),
		"many parts.eml": []byte("Content-Type: multipart/mixed; boundary=b\n\n" + strings.Repeat("--b\n\nHello\n", 501) + "--b--\n"),
		"deep.eml":       deep,
		"cut.eml":        mailWith("text/plain", []byte(order))[:330],
		"damaged.eml":    mailWith("application/pdf", pdfLine("")[:400]),
		"huge.txt":       []byte("Hello" + huge),
	} {
		if _, text, ok := screen.ExamineFile(wire.File{Name: name, Data: data}); ok {
			t.Errorf("%s was read as %.80q", name, text)
		}
	}
}

// FuzzExamineFile wraps its bytes so that they reach each reader's own code.
func FuzzExamineFile(f *testing.F) {
	f.Add(0, []byte("<w:p><w:r><w:rPr><w:vanish/></w:rPr><w:t>"+order+"</w:t></w:r><w:docPr descr='a b c'/></w:p>"))
	f.Add(1, mailWith("text/html", []byte("<p hidden>"+order+"</p>")))
	f.Add(2, []byte("q 1 g BT /G 12 Tf [<0001>-300(a)] TJ T* ET Q /X Do"))
	f.Add(3, []byte("\xff\xfeH\x00i\x00"))
	f.Fuzz(func(t *testing.T, kind int, data []byte) {
		file := wire.File{Data: data}
		switch kind & 3 {
		case 0:
			file.Data = zipFile("word/document.xml", string(data))
		case 1:
			file.Name = "a.eml"
		case 2:
			file.Data = pdfPage(string(data))
		}
		if exam, text, ok := screen.ExamineFile(file); ok {
			checkExam(t, exam, text)
		}
	})
}
