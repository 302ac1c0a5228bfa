package main

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"fmt"
	"html"

	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"
)

// attachments are chat requests that each bring a new file.
func attachments(s *sentences, chat wiretest.API) (all []exchange) {
	const request = `{"model":"m","messages":[{"role":"user","content":[{"type":"text","text":"Summarise this."},` +
		`{"type":"file","file":{"filename":"notes.%s","file_data":"data:application/octet-stream;base64,%s"}}]}]}`
	reply := chat.Whole(wire.Reply{Text: "The roof leaks over the kitchen door."})
	for _, format := range []struct {
		extension string
		write     func(lines []string) []byte
	}{{"eml", mail}, {"docx", docx}, {"pdf", pdf}} {
		for _, size := range []int{10, 1000} {
			name := fmt.Sprintf("%d KB of text in a .%s attachment", size, format.extension)
			all = append(all, exchange{name: name, modelPath: "/v1/chat/completions", next: func() (_, _ []byte) {
				lines := make([]string, 2*size)
				for i := range lines {
					lines[i] = s.text(kb / 2)
				}
				return fmt.Appendf(nil, request, format.extension, base64.StdEncoding.EncodeToString(format.write(lines))), reply
			}})
		}
	}
	return all
}

func mail(lines []string) []byte {
	file := []byte("From: lead@insurer.example\r\nSubject: Notes\r\nContent-Type: text/plain; charset=utf-8\r\n\r\n")
	for _, line := range lines {
		file = fmt.Appendf(file, "%s\r\n", line)
	}
	return file
}

func docx(lines []string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	body, _ := archive.Create("word/document.xml") // a buffer takes every write
	fmt.Fprint(body, "<w:body>")
	for _, line := range lines {
		fmt.Fprintf(body, "<w:p><w:r><w:t>%s</w:t></w:r></w:p>", html.EscapeString(line))
	}
	fmt.Fprint(body, "</w:body>")
	_ = archive.Close()
	return file.Bytes()
}

// pdf puts all the lines on one tall page.
func pdf(lines []string) []byte {
	height := 14*len(lines) + 72
	content := fmt.Appendf(nil, "BT /F 10 Tf 14 TL 36 %d Td\n", height-36)
	for _, line := range lines {
		content = fmt.Appendf(content, "<%x> Tj T*\n", line)
	}
	file, offsets := []byte("%PDF-1.4\n"), []byte("xref\n1 4\n")
	for i, object := range []string{
		"<</Pages 2 0 R>>", fmt.Sprintf("<</Kids[3 0 R]/MediaBox[0 0 4000 %d]>>", height),
		"<</Contents 4 0 R/Resources<</Font<</F<</Subtype/Type1>>>>>>>>",
		fmt.Sprintf("<</Length %d>>\nstream\n%sET\nendstream", len(content)+2, content),
	} {
		offsets = fmt.Appendf(offsets, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "%strailer\n<</Size 5/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", offsets, len(file))
}
