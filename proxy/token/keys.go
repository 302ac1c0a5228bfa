package token

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/golang-jwt/jwt/v5"
)

const minRSABits = 2048

// NewKeys returns a fresh Ed25519 key pair as PEM.
func NewKeys() (privatePEM, publicPEM []byte, err error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	privateDER, privateErr := x509.MarshalPKCS8PrivateKey(private)
	publicDER, publicErr := x509.MarshalPKIXPublicKey(public)
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: privateDER}),
		pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: publicDER}),
		errors.Join(privateErr, publicErr)
}

// publicKeys reads PEM blocks, and files each key under its algorithm.
func publicKeys(text string) (map[string][]jwt.VerificationKey, error) {
	if strings.Contains(text, "PRIVATE KEY") {
		return nil, errors.New("it holds a private key, with which the agent could mint its own tokens: give only the public key")
	}
	keys := map[string][]jwt.VerificationKey{}
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		key, err := x509.ParsePKIXPublicKey(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("a %s block is not a public key: convert it with `openssl pkey -pubout`", block.Type)
		}
		method, err := methodFor(key)
		if err != nil {
			return nil, err
		}
		keys[method.Alg()] = append(keys[method.Alg()], key)
	}
	if len(keys) == 0 && strings.TrimSpace(text) != "" {
		return nil, errors.New("it holds no PEM public key: make one with `belay task keygen`, and give a path as BELAY_TASK_KEY_FILE")
	}
	return keys, nil
}

func privateKey(text []byte) (crypto.Signer, jwt.SigningMethod, error) {
	block, _ := pem.Decode(text)
	if block == nil || block.Type != "PRIVATE KEY" {
		return nil, nil, errors.New("the key is not a PEM \"PRIVATE KEY\": make one with `belay task keygen`, or convert yours with `openssl pkey`")
	}
	key, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if err != nil {
		return nil, nil, fmt.Errorf("read the private key: %w", err)
	}
	signer, ok := key.(crypto.Signer)
	if !ok {
		return nil, nil, fmt.Errorf("a %T cannot sign", key)
	}
	method, err := methodFor(signer.Public())
	return signer, method, err
}

func methodFor(key crypto.PublicKey) (jwt.SigningMethod, error) {
	switch key := key.(type) {
	case ed25519.PublicKey:
		return jwt.SigningMethodEdDSA, nil
	case *ecdsa.PublicKey:
		for _, method := range []*jwt.SigningMethodECDSA{jwt.SigningMethodES256, jwt.SigningMethodES384, jwt.SigningMethodES512} {
			if method.CurveBits == key.Params().BitSize {
				return method, nil
			}
		}
	case *rsa.PublicKey:
		if key.N.BitLen() >= minRSABits {
			return jwt.SigningMethodRS256, nil
		}
	}
	return nil, fmt.Errorf("a key must be Ed25519, ECDSA on P-256, P-384 or P-521, or RSA of at least %d bits", minRSABits)
}
