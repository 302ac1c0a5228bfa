package ca

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
)

// The files of an authority in its folder.
const (
	CertFile = "ca.pem"
	KeyFile  = "ca-key.pem"
)

// Open loads the authority in dir, and makes it there on first use.
func Open(dir string) (*Authority, error) {
	certPath, keyPath := filepath.Join(dir, CertFile), filepath.Join(dir, KeyFile)
	// The certificate is written last, so nobody can trust a key without one.
	if _, err := os.Stat(certPath); errors.Is(err, fs.ErrNotExist) {
		return create(certPath, keyPath)
	}
	root, err := tls.LoadX509KeyPair(certPath, keyPath)
	switch {
	case err != nil:
	case !root.Leaf.IsCA:
		err = errors.New("the certificate is not a CA's")
	case time.Now().After(root.Leaf.NotAfter):
		err = fmt.Errorf("it expired on %s", root.Leaf.NotAfter.Format(time.DateOnly))
	default:
		return withRoot(root), nil
	}
	return nil, fmt.Errorf("load the CA in %s: %w; restore it, or remove %s to make a new one", dir, err, CertFile)
}

func create(certPath, keyPath string) (*Authority, error) {
	a, err := New()
	if err != nil {
		return nil, err
	}
	key, err := x509.MarshalPKCS8PrivateKey(a.root.PrivateKey)
	if err != nil {
		return nil, err
	}
	if err := renameio.WriteFile(keyPath, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600); err != nil {
		return nil, fmt.Errorf("save the CA's key: %w", err)
	}
	if err := renameio.WriteFile(certPath, a.PEM(), 0o644); err != nil {
		return nil, fmt.Errorf("save the CA's certificate: %w", err)
	}
	return a, nil
}
