// Package ca is the certificate authority with which belay answers for the
// hosts that an agent calls. Start at [Open], or [New] for one that is never
// written down.
package ca

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"time"

	"belay/inspect/cache"
)

const (
	rootLife  = 10 * 365 * 24 * time.Hour
	leafLife  = 30 * 24 * time.Hour
	clockSkew = time.Hour
	maxLeaves = 1024
)

// An Authority issues and caches leaf certificates. It is safe for concurrent use.
type Authority struct {
	root   tls.Certificate
	leaves *cache.Cache[string, *tls.Certificate]
}

// New makes an authority that lives only in memory.
func New() (*Authority, error) {
	root, err := issue(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "belay CA " + rand.Text()[:8]},
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
		MaxPathLenZero:        true,
	}, rootLife, nil)
	if err != nil {
		return nil, fmt.Errorf("make a CA: %w", err)
	}
	return withRoot(*root), nil
}

func withRoot(root tls.Certificate) *Authority {
	return &Authority{root: root, leaves: cache.New[string, *tls.Certificate](cache.Entries(maxLeaves))}
}

// PEM returns the certificate that agents must trust.
func (a *Authority) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.root.Leaf.Raw})
}

// Pool returns a pool that trusts this authority alone.
func (a *Authority) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(a.root.Leaf)
	return pool
}

// Certificate returns a P-256 leaf for a host name or an IP address.
func (a *Authority) Certificate(host string) (*tls.Certificate, error) {
	if leaf, ok := a.leaves.Get(host); ok && time.Until(leaf.Leaf.NotAfter) > leafLife/2 {
		return leaf, nil
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{Organization: []string{"belay"}},
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
	}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	leaf, err := issue(template, leafLife, &a.root)
	if err != nil {
		return nil, fmt.Errorf("issue a certificate for %q: %w", host, err)
	}
	a.leaves.Put(host, leaf, 0)
	return leaf, nil
}

// issue signs template for a fresh key: with issuer, or else with that key.
func issue(template *x509.Certificate, life time.Duration, issuer *tls.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	public, err := key.PublicKey.Bytes()
	if err != nil {
		return nil, err
	}
	// Python's strict verification wants key identifiers all along the chain.
	id := sha256.Sum256(public)
	template.SubjectKeyId = id[:20]
	template.NotBefore, template.NotAfter = time.Now().Add(-clockSkew), time.Now().Add(life)
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, &key.PublicKey, issuer.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}
