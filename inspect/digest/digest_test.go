package digest

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Stored keys are made of these sums, so their bytes may never change.
func TestASumIsTheSHA256OfItsTextsWithTheirLengths(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var d Sum
	for range 2000 {
		var texts []string
		whole := append([]byte(nil), d[:]...)
		for i := range random.IntN(80) {
			text := strings.Repeat(string(rune('0'+i)), random.IntN(1<<random.IntN(11)))
			texts, whole = append(texts, text), append(binary.LittleEndian.AppendUint64(whole, uint64(len(text))), text...)
		}
		if d = d.With(texts...); d.String() != fmt.Sprintf("%x", sha256.Sum256(whole)) {
			t.Fatalf("wrong sum of %q", texts)
		}
	}
}
