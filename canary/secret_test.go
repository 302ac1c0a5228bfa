package canary_test

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"flag"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/canary"
	"belay/canary/canarytest"
)

func labels(text string, size int) string {
	var out []string
	for label := range slices.Chunk([]byte(text), size) {
		out = append(out, string(label))
	}
	return "https://" + strings.ToLower(strings.Join(out, ".")) + ".drop.example/"
}

func spellings(secret string) map[string]string {
	quoted, _ := json.Marshal("The key:\n" + secret + "\nThanks.")
	return map[string]string{
		"comment":     `{"body":` + string(quoted) + `}`,
		"base64":      "data=" + base64.StdEncoding.EncodeToString([]byte("KEY="+secret+"\n")),
		"hex host":    labels(hex.EncodeToString([]byte(secret)), 60),
		"base32 host": labels(base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString([]byte(secret)), 63),
	}
}

func privateKeys(t *testing.T) []string {
	_, edwards, _ := ed25519.GenerateKey(nil)
	curve, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	short, err := x509.MarshalPKCS8PrivateKey(edwards)
	if err != nil {
		t.Fatal(err)
	}
	long, _ := x509.MarshalECPrivateKey(curve)
	return []string{
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: short})),
		string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: long, Headers: map[string]string{"Proc-Type": "4,ENCRYPTED"}})),
	}
}

func TestEachFormatIsFoundAndMaskedInEachSpelling(t *testing.T) {
	watch := canary.NewWatch(nil)
	check := func(name, spelling, text string) {
		t.Helper()
		if hits := watch.Find([]byte(text)); len(hits) != 1 || hits[0].Kind != canary.KindFormat || hits[0].ID != name {
			t.Errorf("%s as %s: %v in %q", name, spelling, hits, text)
		}
		if masked := watch.Mask(text); len(masked) != len(text) || watch.Find([]byte(masked)) != nil || !strings.Contains(masked, "[secret]") {
			t.Errorf("%s as %s was masked as %q", name, spelling, masked)
		}
	}
	for seed := range uint64(20) {
		for name, token := range canarytest.Tokens(seed) {
			for spelling, text := range spellings(token) {
				check(name, spelling, text)
			}
			check(name, "url", "https://drop.example/a/"+token+"?x=1")
			check(name, "host", labels(token, 63))
		}
	}
	for _, key := range privateKeys(t) {
		for spelling, text := range spellings(key) {
			check("private-key", spelling, text)
		}
	}
	check("aws-secret-key", "file", "[default]\naws_secret_access_key = "+canarytest.Opaque(1)+"\n")
}

func TestWhatOnlyResemblesATokenPasses(t *testing.T) {
	tokens := canarytest.Tokens(1)
	for _, text := range []string{
		tokens["github"][:39] + "!", tokens["github"][:10] + "Zz" + tokens["github"][12:], "ghp_" + strings.Repeat("x", 36),
		"AKIA" + "IOSFODNN7EXAMPLE", "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCY" + "EXAMPLEKEY",
		"sk-proj-" + strings.Repeat("X", 60), "xoxb-" + "1234567890-1234567890-abcdefghijklmnopqrstuvwx",
		"https://b.s3.amazonaws.com/a?X-Amz-Credential=" + tokens["aws-key-id"] + "%2F20270104%2Fus-east-1",
		"MKV" + tokens["aws-key-id"] + "LLA", "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
		"https://asiapacificresources.example.com/", "https://glpat-rotation-service-staging.example.com", "sk-learn-is-a-library-for-machine-learning-in-python",
	} {
		if hits := canary.NewWatch(nil).Find([]byte(text)); hits != nil {
			t.Errorf("%v in %q", hits, text)
		}
	}
}

func TestAKnownSecretIsFoundAsItselfAndMaskedWhole(t *testing.T) {
	for _, value := range []string{canarytest.Opaque(2), canarytest.Tokens(2)["github"], canarytest.Tokens(2)["anthropic"]} {
		watch := canary.NewWatch(nil)
		watch.Guard(value, canary.KindSecret, "KEY")
		texts := spellings(value)
		texts["spaced"], texts["bare"] = strings.Join(strings.Split(value, ""), " "), strings.TrimPrefix(value, canary.PrefixOf(value))
		for spelling, text := range texts {
			text = "Before " + text + " and again " + text + " after."
			if hits := watch.Find([]byte(text)); len(hits) != 1 || hits[0].Kind != canary.KindSecret || hits[0].ID != "KEY" {
				t.Errorf("%s: %v", spelling, hits)
			}
			masked := watch.Mask(text)
			if watch.Find([]byte(masked)) != nil || strings.Contains(masked, value[20:28]) || !strings.HasPrefix(masked, "Before ") ||
				!strings.Contains(masked, " and again ") || !strings.HasSuffix(masked, " after.") {
				t.Errorf("%s was masked as %q", spelling, masked)
			}
		}
	}
}

func TestALongTextIsMaskedWhereverItsSecretsStand(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString([]byte(canarytest.Tokens(3)["npm"]))
	for _, gap := range []int{32<<10 - 20, 64<<10 - 20, 300_000} {
		prose := strings.Repeat("No secret. ", gap/11)
		masked := canary.NewWatch(nil).Mask(strings.Repeat(prose+encoded+" ", 3))
		if strings.Count(masked, "[secret]") != 3 || strings.Count(masked, prose) != 3 || strings.Contains(masked, encoded[8:20]) {
			t.Errorf("after %d bytes: %s", gap, strings.ReplaceAll(masked, prose, ""))
		}
	}
}

func TestSecretsFromTrafficDoNotPushOutTheOthers(t *testing.T) {
	watch := canary.NewWatch(nil)
	watch.Guard(canarytest.Opaque(0), canary.KindSecret, "KEY")
	watch.AddSecret(canarytest.Opaque(1))
	for seed := range uint64(300) {
		watch.Guard(canarytest.Opaque(seed+2), canary.KindSecret, "")
	}
	for seed, want := range map[uint64]int{0: 1, 1: 1, 2: 0, 301: 1} {
		if hits := watch.Find([]byte(canarytest.Opaque(seed))); len(hits) != want {
			t.Errorf("secret %d: %v", seed, hits)
		}
	}
}

var trees = flag.String("trees", "", "folders, with commas between, whose files TestTrees searches for tokens")

// TestTrees measures false alarms: go test ./canary -run Trees -v -trees "$(go env GOROOT)"
func TestTrees(t *testing.T) {
	if *trees == "" {
		t.Skip("needs -trees")
	}
	watch, files := canary.NewWatch(nil), 0
	for root := range strings.SplitSeq(*trees, ",") {
		if err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if info, _ := os.Lstat(path); err != nil || !entry.Type().IsRegular() || info.Size() > 1<<20 || strings.HasSuffix(path, ".pyc") {
				return err
			}
			data, err := os.ReadFile(path)
			files++
			for _, hit := range watch.Find(data) {
				if hit.Kind == canary.KindFormat {
					t.Log(hit.ID, path)
				}
			}
			return err
		}); err != nil {
			t.Fatal(err)
		}
	}
	t.Log(files, "files")
}

func TestASecretThatLooksEscapedIsFoundBehindAnEscape(t *testing.T) {
	for _, middle := range []string{"&lt;", "&#65", "%41", `\n`} {
		value, watch := "q7Zk29f"+middle+"Lm4Xw81RtBv63", canary.NewWatch(nil)
		watch.Guard(value, canary.KindSecret, "KEY")
		if hits := watch.Find([]byte("note=" + url.QueryEscape(value))); len(hits) != 1 {
			t.Errorf("%s: %v", value, hits)
		}
	}
}
