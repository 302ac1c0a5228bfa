package proxy_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"belay/proxy/proxytest"
)

const cardNumber = "4539 1488 0343 6467"

func base64Text(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func gzipped(text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.HuffmanOnly)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func formPart(disposition, content string) string {
	return "--b\r\nContent-Disposition: form-data; " + disposition + "\r\n\r\n" + content + "\r\n"
}

func TestLargeUploads(t *testing.T) {
	const octets, form, multipart = "application/octet-stream", "application/x-www-form-urlencoded", "multipart/form-data; boundary=b"
	const card = " The card is " + cardNumber + ". "
	bulk, prose := noise(3<<20), base64Text(noise(3<<20))
	file := formPart(`name="file"; filename="a.bin"`, bulk)
	for _, c := range []struct {
		name, kind, body string
		status           int
	}{
		{"binary", octets, bulk, http.StatusOK},
		{"text", "text/csv", strings.Repeat("roof,leak\n", 300_000), http.StatusOK},
		{"zeros", "", string(make([]byte, 3<<20)), http.StatusOK},
		{"as curl labels it", form, bulk, http.StatusOK},
		{"an archive", octets, gzipped(prose), http.StatusOK},
		{"a file in a form", multipart, file + formPart(`name="title"`, "Photos") + "--b--\r\n", http.StatusOK},

		{"a card first", octets, card + bulk, http.StatusForbidden},
		{"a card across two blocks", octets, bulk[:2<<20-20] + card + bulk, http.StatusForbidden},
		{"a card last", octets, bulk + card, http.StatusForbidden},
		{"a card deep in an archive", octets, gzipped(prose + card + prose[:1000]), http.StatusForbidden},
		{"a recipient after the file", multipart, file + formPart(`name="to"`, stranger) + "--b--\r\n", http.StatusForbidden},
		{"a recipient among the bytes", form, bulk + "&to=" + stranger, http.StatusForbidden},
		{"JSON under another label", octets, `{"pad":"` + prose + `","to":"` + stranger + `"}`, http.StatusRequestEntityTooLarge},
		{"JSON after blanks", octets, strings.Repeat(" ", 1<<20) + letter(stranger), http.StatusRequestEntityTooLarge},
		{"a long field", multipart, file + formPart(`name="text"`, prose) + "--b--\r\n", http.StatusBadRequest},
	} {
		for _, http2 := range []bool{false, true} {
			if testing.Short() && c.name != "binary" && c.name != "a card last" {
				continue
			}
			t.Run(fmt.Sprint(c.name, " ", http2), func(t *testing.T) {
				rig := proxytest.Start(t, allowAPI, "BELAY_MAX_BODY=64KiB")
				var arrived []byte
				done := make(chan struct{}, 1)
				rig.Host("api.example", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
					var err error
					if arrived, err = io.ReadAll(r.Body); (err == nil) != (c.status == http.StatusOK) || bytes.Contains(arrived, []byte(cardNumber[:9])) {
						t.Errorf("the host read %d bytes, and then %v", len(arrived), err)
					}
					done <- struct{}{}
				}))
				r := request(t.Context(), http.MethodPut, "https://api.example/files/a", c.body, "Content-Type", c.kind)
				if !http2 {
					r.ContentLength = -1
				}
				if do(rig.NewClient(http2), r).want(t, c.status); c.status == http.StatusOK {
					if <-done; string(arrived) != c.body {
						t.Error("the body changed on its way")
					}
				}
			})
		}
	}
}

func TestAnUploadToAStrangerIsHeld(t *testing.T) {
	rig := proxytest.Start(t, "BELAY_MAX_BODY=64KiB")
	if post(rig, "https://stranger.example/", noise(1<<20), "Content-Type", "").want(t, http.StatusForbidden, "belay held"); len(rig.Resolved()) > 0 {
		t.Errorf("%q were resolved", rig.Resolved())
	}
}

func TestAnUploadTakesFlatMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("sends 100 MiB")
	}
	const size = 100 << 20
	source := func() io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), size) }
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	rig, want := proxytest.Start(t, allowAPI), sha256.New()
	before := live()
	rig.Host("api.example", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sum := sha256.New()
		_, _ = io.CopyN(sum, r.Body, size*9/10)
		if grown := live() - before; grown > size/4 {
			t.Errorf("%d MiB are in use", grown>>20)
		}
		_, _ = io.Copy(sum, r.Body)
		fmt.Fprintf(w, "%x", sum.Sum(nil))
	}))
	r := proxytest.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, "https://api.example/a.git/git-receive-pack", io.TeeReader(source(), want)))(t)
	got := do(rig.Client, r)
	got.want(t, http.StatusOK, fmt.Sprintf("%x", want.Sum(nil)))
}
