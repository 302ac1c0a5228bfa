package sigv4_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"belay/inspect/wire/sigv4"
)

func signed(t *testing.T, who aws.Credentials, service, body string, when time.Time) *http.Request {
	t.Helper()
	r, _ := http.NewRequest(http.MethodPost, "https://bedrock.test/model/a%3A0/converse", strings.NewReader(body))
	r.Header.Set("Accept-Encoding", "identity")
	if err := v4.NewSigner().SignHTTP(t.Context(), who, r, fmt.Sprintf("%x", sha256.Sum256([]byte(body))), service, "eu-west-1", when); err != nil {
		t.Fatal(err)
	}
	r.Header.Set("X-Unsigned", "1")
	return r
}

func TestAnEditedRequestIsSignedAsThePodWouldSignIt(t *testing.T) {
	agent := aws.Credentials{AccessKeyID: "AGENT", SecretAccessKey: "a", SessionToken: "the agent's"}
	pod := aws.Credentials{AccessKeyID: "POD", SecretAccessKey: "p"}
	r := signed(t, agent, "bedrock", "before", time.Now())
	if s := sigv4.Of(r); !s.Covers("Accept-Encoding") || !s.Covers("content-length") || s.Covers("X-Unsigned") || s.Region != "eu-west-1" {
		t.Fatalf("got %+v", s)
	}
	if err := sigv4.NewSigner(credentials.StaticCredentialsProvider{Value: pod}).Sign(t.Context(), r, []byte("and after")); err != nil {
		t.Fatal(err)
	}
	when, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	if got, want := fmt.Sprint(r.Header), fmt.Sprint(signed(t, pod, "bedrock", "and after", when).Header); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestWhatCannotBeSigned(t *testing.T) {
	who := aws.Credentials{AccessKeyID: "A", SecretAccessKey: "a"}
	signer := sigv4.NewSigner(credentials.StaticCredentialsProvider{Value: who})
	if signer.Check(t.Context(), signed(t, who, "s3", "", time.Now())) == nil {
		t.Error("belay lends its role to another service")
	}
	r := signed(t, who, "bedrock", "", time.Now())
	none := aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return aws.Credentials{}, errors.New("no role") })
	if err := sigv4.NewSigner(none).Check(t.Context(), r); err == nil || !strings.Contains(err.Error(), "no role") {
		t.Errorf("got %v", err)
	}
	if r.Header.Set("Authorization", "Bearer key"); sigv4.Of(r) != nil {
		t.Error("a bearer token counts as a signature")
	}
	if r.URL.RawQuery = "X-Amz-SignedHeaders=host&X-Amz-Signature=1"; !sigv4.Of(r).Covers("Host") || signer.Check(t.Context(), r) == nil {
		t.Error("a signature in the query is missed, or taken for one that belay can make")
	}
}

func FuzzOf(f *testing.F) {
	f.Add("AWS4-HMAC-SHA256 Credential=A/1/eu-west-1/bedrock/aws4_request, SignedHeaders=host;a, Signature=0", "X-Amz-Signature=1")
	f.Fuzz(func(t *testing.T, authorization, query string) {
		s := sigv4.Of(&http.Request{URL: &url.URL{RawQuery: query}, Header: http.Header{"Authorization": {authorization}}})
		if s == nil && strings.HasPrefix(authorization, "AWS4-") || s != nil && s.Service != "" && !strings.Contains(authorization, "/"+s.Service+"/") {
			t.Fatalf("got %+v", s)
		}
	})
}
