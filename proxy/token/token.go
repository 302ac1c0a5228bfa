// Package token signs and checks task tokens: JWTs with which an application
// vouches for a task's recipients and identifiers. The proxy holds only public
// keys, so nothing in the pod can mint one. Start at [New] or [Sign].
package token

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"belay/inspect/decision"
)

// Header is the request header that carries a token.
const Header = "Belay-Task"

const (
	// leeway allows for clocks that differ between the signer and the proxy.
	leeway  = 5 * time.Second
	maxSize = 32 << 10
)

// Config says whose tokens to trust.
type Config struct {
	Key      string `env:"TASK_KEY" secret:"true" help:"PEM public keys (Ed25519, ECDSA or RSA) that task tokens are checked with; several allow rotation."`
	Audience string `env:"TASK_AUDIENCE" help:"The aud claim that task tokens must carry, if one signer serves several agents."`
}

// A Verifier checks tokens. It is safe for concurrent use.
type Verifier struct {
	// keys are by the one algorithm that each is good for, so that a token
	// cannot choose how a key is read.
	keys   map[string][]jwt.VerificationKey
	parser *jwt.Parser
}

// New returns a verifier. With no key, it refuses every token.
func New(cfg Config) (*Verifier, error) {
	keys, err := publicKeys(cfg.Key)
	if err != nil {
		return nil, fmt.Errorf("BELAY_TASK_KEY: %w", err)
	}
	options := []jwt.ParserOption{jwt.WithExpirationRequired(), jwt.WithLeeway(leeway)}
	if cfg.Audience != "" {
		options = append(options, jwt.WithAudience(cfg.Audience))
	}
	return &Verifier{keys: keys, parser: jwt.NewParser(options...)}, nil
}

// Verify returns what the value of a [Header] binds. An empty one binds nothing.
func (v *Verifier) Verify(header string) (decision.Bound, error) {
	header = strings.TrimSpace(header)
	switch {
	case header == "":
		return decision.Bound{}, nil
	case len(v.keys) == 0:
		return decision.Bound{}, errors.New("a task token was sent, but BELAY_TASK_KEY holds no key to check it with")
	case len(header) > maxSize:
		return decision.Bound{}, fmt.Errorf("the task token is longer than %d bytes", maxSize)
	}
	var c claims
	if _, err := v.parser.ParseWithClaims(header, &c, v.keysFor); err != nil {
		return decision.Bound{}, fmt.Errorf("the task token was refused: %w", err)
	}
	return c.bound(), nil
}

func (v *Verifier) keysFor(t *jwt.Token) (any, error) {
	keys := v.keys[t.Method.Alg()]
	if len(keys) == 0 {
		return nil, fmt.Errorf("BELAY_TASK_KEY holds no key for %s", t.Method.Alg())
	}
	return jwt.VerificationKeySet{Keys: keys}, nil
}

// Sign returns a token that binds b until expires. The audience may be empty.
func Sign(privatePEM []byte, b decision.Bound, audience string, expires time.Time) (string, error) {
	key, method, err := privateKey(privatePEM)
	if err != nil {
		return "", err
	}
	c := claimsOf(b)
	c.IssuedAt, c.ExpiresAt = jwt.NewNumericDate(time.Now()), jwt.NewNumericDate(expires)
	if audience != "" {
		c.Audience = jwt.ClaimStrings{audience}
	}
	return jwt.NewWithClaims(method, c).SignedString(key)
}
