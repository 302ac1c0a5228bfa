package ca

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"software.sslmate.com/src/go-pkcs12"
)

// The files that [WriteTrust] makes.
const (
	BundleFile     = "ca-bundle.pem"
	TrustStoreFile = "truststore.p12"
)

// WriteTrust writes a PEM bundle into dir, for anyone to read: as it is, and as
// a trust store for Java, which needs no password.
func WriteTrust(dir string, bundle []byte) error {
	var roots []*x509.Certificate
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		// Systems still ship a few roots that Go does not parse.
		if root, err := x509.ParseCertificate(block.Bytes); err == nil {
			roots = append(roots, root)
		}
	}
	entries := make([]pkcs12.TrustStoreEntry, len(roots))
	for i, root := range roots {
		// Java keeps one entry of a name, and roots may share a subject.
		entries[i] = pkcs12.TrustStoreEntry{Cert: root, FriendlyName: fmt.Sprint("root-", i)}
	}
	store, err := pkcs12.Passwordless.EncodeTrustStoreEntries(entries, "")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return errors.Join(
		renameio.WriteFile(filepath.Join(dir, BundleFile), bundle, 0o644),
		renameio.WriteFile(filepath.Join(dir, TrustStoreFile), store, 0o644))
}
