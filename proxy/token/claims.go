package token

import (
	"errors"

	"github.com/golang-jwt/jwt/v5"
	"github.com/tidwall/gjson"

	"belay/inspect/decision"
)

// claims are a token's payload. The subject names the task.
type claims struct {
	jwt.RegisteredClaims
	Recipients  values            `json:"recipients,omitempty"`
	Identifiers map[string]values `json:"identifiers,omitempty"`
}

// values is a list that applications may also write as one value, and in which
// a number stands for its digits.
type values []string

func (v *values) UnmarshalJSON(data []byte) error {
	for _, item := range gjson.ParseBytes(data).Array() {
		if item.Type != gjson.String && item.Type != gjson.Number {
			return errors.New("recipients and identifiers must be strings or numbers")
		}
		*v = append(*v, item.String())
	}
	return nil
}

func claimsOf(b decision.Bound) claims {
	c := claims{Recipients: b.Recipients, Identifiers: map[string]values{}}
	c.Subject = b.Task
	for name, list := range b.Identifiers {
		c.Identifiers[name] = list
	}
	return c
}

func (c claims) bound() decision.Bound {
	b := decision.Bound{Task: c.Subject, Recipients: c.Recipients}
	if len(c.Identifiers) > 0 {
		b.Identifiers = map[string][]string{}
	}
	for name, list := range c.Identifiers {
		b.Identifiers[name] = list
	}
	return b
}
