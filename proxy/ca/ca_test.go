package ca

import (
	"bytes"
	"crypto/x509"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func open(t *testing.T, dir string) *Authority {
	t.Helper()
	a, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestOpenKeepsOneAuthority(t *testing.T) {
	dir := t.TempDir()
	first, second := open(t, dir), open(t, dir)
	if !bytes.Equal(first.PEM(), second.PEM()) {
		t.Error("a second start made a new CA")
	}
	if info, err := os.Stat(filepath.Join(dir, KeyFile)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("key file: %v, %v; want mode 0600", info, err)
	}
	for _, host := range []string{"api.example", "127.0.0.1", "::1"} {
		leaf, err := second.Certificate(host)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := leaf.Leaf.Verify(x509.VerifyOptions{DNSName: host, Roots: first.Pool()}); err != nil {
			t.Errorf("%s: %v", host, err)
		}
		if len(leaf.Leaf.AuthorityKeyId) == 0 || len(leaf.Leaf.SubjectKeyId) == 0 {
			t.Errorf("%s: no key identifiers", host)
		}
		if again, _ := second.Certificate(host); again != leaf {
			t.Errorf("%s: the leaf was not cached", host)
		}
	}
}

func TestOpenNeverReplacesATrustedCertificate(t *testing.T) {
	dir := t.TempDir()
	open(t, dir)
	if err := os.Remove(filepath.Join(dir, KeyFile)); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), KeyFile) {
		t.Errorf("got %v, want an error that names the missing key", err)
	}
}
