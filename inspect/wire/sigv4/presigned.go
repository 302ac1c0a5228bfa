package sigv4

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // S3's older signature has it
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// s3Host matches S3's own endpoints, and none of the names beside them that anyone can rent.
var s3Host = regexp.MustCompile(`(^|\.)s3(-fips|-accelerate|-external-1)?(\.dualstack)?([.-][a-z]{2}(-[a-z]+)+-\d+)?\.amazonaws\.com(\.cn)?$`)

// Presign signs an S3 URL again with own, and returns the signature that it had and the new one, or
// none. It does so only if the URL was signed with seen, so one that somebody else made or altered is
// left alone. The expiry stays.
//
// The older signature does not cover the host, so whoever gets it can take it to any bucket that it
// names. It is made only for S3 itself, or for a host that the caller trusts.
func Presign(r *http.Request, seen, own aws.Credentials, trusted bool) (stated, made string) {
	sign, name := presignV4, "X-Amz-Signature"
	if !r.URL.Query().Has(name) {
		if sign, name = presignV2, "Signature"; !trusted && !s3Host.MatchString(strings.ToLower(r.URL.Hostname())) {
			return "", ""
		}
	}
	if stated = r.URL.Query().Get(name); stated == "" || sign(r, seen).Get(name) != stated {
		return "", ""
	}
	query := sign(r, own)
	r.URL.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	return stated, query.Get(name)
}

func presignV4(r *http.Request, credentials aws.Credentials) url.Values {
	query, covered, old := r.URL.Query(), r.Clone(r.Context()), Of(r)
	scope := strings.Split(query.Get("X-Amz-Credential"), "/")
	at, err := time.Parse("20060102T150405Z", query.Get("X-Amz-Date"))
	if err != nil || len(scope) != 5 {
		return nil
	}
	query.Del("X-Amz-Signature")
	covered.URL.RawQuery = query.Encode()
	maps.DeleteFunc(covered.Header, func(name string, _ []string) bool { return !old.Covers(name) || name == "Content-Length" })
	if !old.Covers("Content-Length") {
		covered.ContentLength = 0
	}
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping, o.DisableHeaderHoisting = true, true })
	// After a failure there is no signature, which matches none.
	signed, _, _ := signer.PresignHTTP(r.Context(), credentials, covered, "UNSIGNED-PAYLOAD", "s3", scope[2], at)
	_, rawQuery, _ := strings.Cut(signed, "?")
	query, _ = url.ParseQuery(rawQuery)
	return query
}

var subresource = regexp.MustCompile(`^(response-.*|versionId|uploadId|partNumber|uploads|acl|tagging)$`)

// presignV2 makes the older signature, which is boto3's default for a URL in many regions.
func presignV2(r *http.Request, credentials aws.Credentials) url.Values {
	query, resource := r.URL.Query(), r.URL.EscapedPath()
	if at := strings.LastIndex(r.URL.Hostname(), ".s3"); at > 0 {
		resource = "/" + r.URL.Hostname()[:at] + resource
	}
	lines := []string{r.Method, cmp.Or(query.Get("content-md5"), r.Header.Get("Content-Md5")), query.Get("content-type"), query.Get("Expires")}
	joint := "?"
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if strings.HasPrefix(name, "x-amz-") {
			lines = append(lines, name+":"+query.Get(name))
		} else if subresource.MatchString(name) {
			resource, joint = resource+joint+strings.TrimSuffix(name+"="+query.Get(name), "="), "&"
		}
	}
	mac := hmac.New(sha1.New, []byte(credentials.SecretAccessKey))
	mac.Write([]byte(strings.Join(append(lines, resource), "\n")))
	query.Set("AWSAccessKeyId", credentials.AccessKeyID)
	query.Set("Signature", base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	return query
}
