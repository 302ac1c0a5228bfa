package document

import (
	"strings"
	"testing"

	"belay/inspect/wire"
)

func TestOnlyALargeFileWaitsForTheLongAttempt(t *testing.T) {
	q := NewQueue()
	q.long <- struct{}{} // a slow file is being read
	read := func(body string) bool {
		text, err := q.Read(wire.File{Name: "a.eml", Data: []byte("Subject: Hi\n\n" + body)})
		return err == nil && strings.HasSuffix(text.Body, body)
	}
	large := make(chan bool)
	go func() { large <- read(strings.Repeat("A long letter.\n", 300_000)) }()
	if !read("A short letter.") {
		t.Error("the small file was not read")
	}
	if <-q.long; !<-large {
		t.Error("the large file was not read")
	}
}
