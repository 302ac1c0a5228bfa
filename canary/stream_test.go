package canary

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/hex"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestCompressedDataIsFollowedAcrossBlocks(t *testing.T) {
	records := mint(t, 1)
	watch, random := NewWatch(records), rand.NewChaCha8([32]byte{})
	noise := func(size uint64) []byte {
		data := make([]byte, size/2+random.Uint64()%size)
		_, _ = random.Read(data)
		return data
	}
	zipped := func(text string) string {
		var out bytes.Buffer
		archive := zip.NewWriter(&out)
		file, _ := archive.Create("a")
		_, _ = io.WriteString(file, text)
		_ = archive.Close()
		return out.String()
	}
	for name, pack := range map[string]func(string) string{
		"gzip": packed(gzip.NewWriter), "zlib": packed(zlib.NewWriter), "zip": zipped,
		"zstd":        packed(func(w io.Writer) *zstd.Encoder { e, _ := zstd.NewWriter(w); return e }),
		"zip in gzip": func(text string) string { return packed(gzip.NewWriter)(zipped(text)) },
	} {
		for value, want := range map[string]int{records[0].Fields["iban"]: 1, "nothing guarded": 0} {
			stream := watch.Stream()
			stream.block = 4 * streamOverlap
			text := hex.EncodeToString(noise(400<<10)) + " " + value + " " + hex.EncodeToString(noise(100))
			for part := range slices.Chunk(append(noise(100<<10), pack(text)...), 10_000) {
				_, _ = stream.Write(part)
			}
			if _ = stream.Close(); len(stream.Hits()) != want {
				t.Errorf("%s of %s: got %v", name, value, stream.Hits())
			}
		}
	}
}
