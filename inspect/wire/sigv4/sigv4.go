// Package sigv4 recognises a request that is signed for AWS, and signs it again
// after an edit. Start at [Of].
package sigv4

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
)

// A Signature covers a request's body, path and query, and some headers.
type Signature struct {
	// Region and Service are empty for a signature that belay cannot make: one
	// in the query, or of another algorithm.
	Region, Service string
	// Headers are in lower case.
	Headers []string
	// Key is the id of the access key, if the header has it.
	Key string
}

// Of returns a request's signature, or nil if it has none.
func Of(r *http.Request) *Signature {
	algorithm, fields, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.HasPrefix(algorithm, "AWS4-") {
		if strings.Contains(r.URL.RawQuery, "X-Amz-Signature=") {
			return &Signature{Headers: strings.Split(r.URL.Query().Get("X-Amz-SignedHeaders"), ";")}
		}
		return nil
	}
	s := &Signature{}
	for field := range strings.SplitSeq(fields, ",") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(field), "="); name {
		case "SignedHeaders":
			s.Headers = strings.Split(value, ";")
		case "Credential":
			// The scope is key/date/region/service/aws4_request.
			if scope := strings.Split(value, "/"); len(scope) == 5 && algorithm == "AWS4-HMAC-SHA256" {
				s.Key, s.Region, s.Service = scope[0], scope[2], scope[3]
			}
		}
	}
	return s
}

// Covers reports whether a change to the header would break the signature. A
// nil Signature covers nothing.
func (s *Signature) Covers(header string) bool {
	return s != nil && slices.Contains(s.Headers, strings.ToLower(header))
}

// A Signer signs with belay's own credentials.
type Signer struct {
	credentials func() (aws.CredentialsProvider, error)
}

// NewSigner returns a signer that uses the given credentials. With nil, it finds
// them as any AWS SDK does, when they are first needed.
func NewSigner(credentials aws.CredentialsProvider) *Signer {
	return &Signer{credentials: sync.OnceValues(func() (aws.CredentialsProvider, error) {
		if credentials != nil {
			return credentials, nil
		}
		cfg, err := config.LoadDefaultConfig(context.Background())
		return cfg.Credentials, err
	})}
}

// Check returns an error if [Signer.Sign] could not sign r, so that the caller
// can leave it unedited.
func (s *Signer) Check(ctx context.Context, r *http.Request) error {
	_, _, err := s.prepare(ctx, r)
	return err
}

func (s *Signer) prepare(ctx context.Context, r *http.Request) (*Signature, aws.Credentials, error) {
	// The agent must not be able to borrow belay's role for anything else.
	old := Of(r)
	if old == nil || !strings.HasPrefix(old.Service, "bedrock") {
		return nil, aws.Credentials{}, errors.New("belay signs only requests to Bedrock that came signed with AWS4-HMAC-SHA256")
	}
	provider, err := s.credentials()
	if err != nil {
		return nil, aws.Credentials{}, fmt.Errorf("loading the AWS configuration: %w", err)
	}
	credentials, err := provider.Retrieve(ctx)
	if err != nil {
		return nil, aws.Credentials{}, fmt.Errorf("belay has no AWS credentials to sign with: %w", err)
	}
	return old, credentials, nil
}

// Sign replaces the signature of r, whose URL is absolute and which is about to
// be sent with this body. The same headers are covered as before, so that the
// others may still change on the way out.
func (s *Signer) Sign(ctx context.Context, r *http.Request, body []byte) error {
	old, credentials, err := s.prepare(ctx, r)
	if err != nil {
		return err
	}
	r.Header.Del("X-Amz-Security-Token")
	r.ContentLength = int64(len(body))
	return old.replace(ctx, r, body, credentials)
}

// Resign is [Signer.Sign] for any service, with the given credentials. With a nil
// body it signs the digest that the request states.
func Resign(r *http.Request, body []byte, credentials aws.Credentials) error {
	old := Of(r)
	if old == nil || old.Service == "" || strings.HasPrefix(r.Header.Get(digestHeader), "STREAMING-AWS4") {
		return errors.New("belay signs only with AWS4-HMAC-SHA256, and not chunk by chunk: turn chunked encoding off in the SDK")
	}
	return old.replace(r.Context(), r, body, credentials)
}

const digestHeader = "X-Amz-Content-Sha256"

func (s *Signature) replace(ctx context.Context, r *http.Request, body []byte, credentials aws.Credentials) error {
	stated := r.Header.Get(digestHeader)
	digest := stated
	if stated == "" || body != nil && !strings.Contains(stated, "UNSIGNED") {
		sum := sha256.Sum256(body)
		if digest = hex.EncodeToString(sum[:]); stated != "" {
			r.Header.Set(digestHeader, digest)
		}
	}
	r.Header.Del("Content-Length")

	covered := r.Clone(ctx)
	maps.DeleteFunc(covered.Header, func(name string, _ []string) bool { return !s.Covers(name) })
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = strings.HasPrefix(s.Service, "s3") })
	if err := signer.SignHTTP(ctx, credentials, covered, digest, s.Service, s.Region, time.Now()); err != nil {
		return fmt.Errorf("signing the request: %w", err)
	}
	maps.Copy(r.Header, covered.Header)
	// The signer drops a default port from the host that it signs.
	r.Host = covered.Host
	return nil
}
