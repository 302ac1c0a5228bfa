package token

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/go-cmp/cmp"

	"belay/inspect/decision"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func encode(key crypto.Signer) (private, public []byte) {
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))}),
		pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: must(x509.MarshalPKIXPublicKey(key.Public()))})
}

func TestEachKindOfKeyInOneFile(t *testing.T) {
	edPrivate, edPublic, _ := NewKeys()
	ecPrivate, ecPublic := encode(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)))
	rsaPrivate, rsaPublic := encode(must(rsa.GenerateKey(rand.Reader, 2048)))
	keys := strings.ReplaceAll(string(edPublic)+string(ecPublic)+string(rsaPublic), "\n", "\r\n")
	verifier := must(New(Config{Key: keys, Audience: "claims"}))
	want := decision.Bound{Task: "claim-7", Recipients: []string{"ana@corp.example"}, Identifiers: map[string][]string{"customer_id": {"C-1"}}}
	for _, private := range [][]byte{edPrivate, ecPrivate, rsaPrivate} {
		got, err := verifier.Verify(must(Sign(private, want, "claims", time.Now().Add(time.Minute))))
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Error(diff, err)
		}
	}
}

func TestVerify(t *testing.T) {
	private, public, _ := NewKeys()
	otherPrivate, _, _ := NewKeys()
	key, _, _ := privateKey(private)
	verifier := must(New(Config{Key: string(public), Audience: "claims"}))
	later, bound := time.Now().Add(time.Hour), decision.Bound{Recipients: []string{"x@evil.example"}}
	sign := func(method jwt.SigningMethod, key any, claims jwt.MapClaims) string {
		claims["aud"] = "claims"
		return must(jwt.NewWithClaims(method, claims).SignedString(key))
	}

	got, err := verifier.Verify(sign(jwt.SigningMethodEdDSA, key, jwt.MapClaims{
		"exp": later.Unix(), "recipients": "ana@corp.example", "identifiers": map[string]any{"customer_id": 9007199254740993},
	}))
	if err != nil || got.Recipients[0] != "ana@corp.example" || got.Identifiers["customer_id"][0] != "9007199254740993" {
		t.Errorf("single values and numbers: got %+v, %v", got, err)
	}

	for token, want := range map[string]string{
		must(Sign(otherPrivate, bound, "claims", later)):                                            "signature is invalid",
		must(Sign(private, bound, "claims", time.Now().Add(-time.Minute))):                          "expired",
		must(Sign(private, bound, "payroll", later)):                                                "invalid audience",
		sign(jwt.SigningMethodEdDSA, key, jwt.MapClaims{}):                                          "exp claim is required",
		sign(jwt.SigningMethodEdDSA, key, jwt.MapClaims{"exp": later.Unix(), "recipients": true}):   "strings or numbers",
		sign(jwt.SigningMethodHS256, public, jwt.MapClaims{"exp": later.Unix()}):                    "no key for HS256",
		sign(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, jwt.MapClaims{"exp": 9.9e10}): "no key for none",
		"not a token":                  "malformed",
		strings.Repeat("a", maxSize+1): "longer than",
	} {
		if got, err := verifier.Verify(token); err == nil || !strings.Contains(err.Error(), want) || got.Recipients != nil {
			t.Errorf("got %+v, %v; want %q", got, err, want)
		}
	}
}

func TestKeysThatWouldNotProtect(t *testing.T) {
	private, public, _ := NewKeys()
	_, weak := encode(must(rsa.GenerateKey(rand.Reader, 1024)))
	for key, want := range map[string]string{string(public) + string(private): "private key", string(weak): "2048 bits", "task.pub": "BELAY_TASK_KEY_FILE"} {
		if _, err := New(Config{Key: key}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	keyless := must(New(Config{}))
	if _, err := keyless.Verify(must(Sign(private, decision.Bound{}, "", time.Now().Add(time.Hour)))); err == nil {
		t.Error("a token passed with no key")
	}
	if _, err := keyless.Verify(""); err != nil {
		t.Errorf("no token: %v", err)
	}
}
