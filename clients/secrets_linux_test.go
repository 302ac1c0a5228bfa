package clients

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi" //nolint:gosec // for git's own server, in a test
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"belay/canary/canarytest"
	"belay/inspect/wire/sigv4"
	"belay/proxy/proxytest"
)

const secretsPolicy = `BELAY_POLICY=
secrets:
  - {env: GITHUB_TOKEN, hosts: [github.com, api.github.com]}
  - {env: OPENAI_API_KEY, hosts: api.openai.com}
  - {env: ANTHROPIC_API_KEY, hosts: api.anthropic.com}
  - {env: AWS_ACCESS_KEY_ID, hosts: "*.amazonaws.com"}
  - {env: AWS_SECRET_ACCESS_KEY, hosts: "*.amazonaws.com"}
allow: {hosts: [github.com, api.github.com, "*.amazonaws.com"]}`

const secretsScript = `set -e
git clone -q "https://x-access-token:$GITHUB_TOKEN@github.com/repo.git"
git -C repo -c user.name=A -c user.email=a@home.example commit -q --allow-empty -m First
git -C repo push -q origin HEAD && echo pushed
curl -sSfi -H "Authorization: Bearer $GITHUB_TOKEN" https://api.github.com/user
"$0" -c '
import anthropic, boto3, openai
hello = [{"role": "user", "content": "Hello"}]
print("openai", openai.OpenAI().chat.completions.create(model="m", messages=hello).choices[0].message.content)
print("anthropic", anthropic.Anthropic().messages.create(model="m", max_tokens=9, messages=hello).content[0].text)
boto3.client("s3").put_object(Bucket="notes", Key="a b/ü.txt", Body=b"note")
print("s3", boto3.client("s3").get_object(Bucket="notes", Key="a b/ü.txt")["Body"].read())
print("dynamodb", boto3.client("dynamodb").list_tables()["TableNames"])
'
env; cat repo/.git/config /proc/$PPID/environ 2>/dev/null || true`

// signedWith reports whether an AWS service would accept the request's signature.
func signedWith(r *http.Request, credentials aws.Credentials) bool {
	body, _ := io.ReadAll(r.Body)
	signature, digest := sigv4.Of(r), r.Header.Get("X-Amz-Content-Sha256")
	if digest == "" {
		digest = fmt.Sprintf("%x", sha256.Sum256(body))
	}
	again, _ := http.NewRequest(r.Method, "https://"+r.Host+r.RequestURI, nil)
	for _, name := range signature.Headers {
		if name == "content-length" {
			again.ContentLength = r.ContentLength
		} else if name != "host" {
			again.Header[http.CanonicalHeaderKey(name)] = r.Header.Values(name)
		}
	}
	at, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = signature.Service == "s3" })
	return signer.SignHTTP(r.Context(), credentials, again, digest, signature.Service, signature.Region, at) == nil &&
		again.Header.Get("Authorization") == r.Header.Get("Authorization")
}

func TestClientsWorkWithPlaceholders(t *testing.T) {
	python, served := filepath.Join(installed(t), "python/bin/python"), t.TempDir()
	tokens, awsKey := canarytest.Tokens(1), canarytest.Opaque(2)
	proxytest.Must(exec.Command("git", "init", "-q", "--bare", served+"/repo.git").Output())(t)
	network := proxytest.Start(t, "BELAY_PASS_HOSTS=*")
	guarded := func(name string, accepts func(*http.Request) bool, h http.Handler) {
		network.Host(name, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if w.Header().Set("Www-Authenticate", "Basic"); accepts(r) {
				h.ServeHTTP(w, r)
			} else {
				w.WriteHeader(http.StatusUnauthorized)
			}
		}))
	}
	has := func(name, value string) func(*http.Request) bool {
		return func(r *http.Request) bool { return r.Header.Get(name) == value }
	}
	says := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, text)
		}
	}
	guarded("github.com", func(r *http.Request) bool { _, password, _ := r.BasicAuth(); return password == tokens["github"] },
		&cgi.Handler{Path: proxytest.Must(exec.LookPath("git"))(t), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + served, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=a"}})
	guarded("api.github.com", has("Authorization", "Bearer "+tokens["github"]), says(`{"echo":"`+tokens["github"]+`"}`))
	guarded("api.openai.com", has("Authorization", "Bearer "+tokens["openai"]), says(`{"choices":[{"message":{"role":"assistant","content":"works"}}]}`))
	guarded("api.anthropic.com", has("Authorization", "Bearer "+tokens["anthropic"]), says(`{"type":"message","role":"assistant","content":[{"type":"text","text":"works"}]}`))
	signed := func(r *http.Request) bool {
		return signedWith(r, aws.Credentials{AccessKeyID: tokens["aws-key-id"], SecretAccessKey: awsKey})
	}
	guarded("notes.s3.amazonaws.com", signed, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			_, _ = io.WriteString(w, "note")
		}
	}))
	guarded("dynamodb.us-east-1.amazonaws.com", signed, says(`{"TableNames":["works"]}`))

	values := map[string]string{
		"GITHUB_TOKEN": tokens["github"], "OPENAI_API_KEY": tokens["openai"], "ANTHROPIC_API_KEY": tokens["anthropic"],
		"AWS_ACCESS_KEY_ID": tokens["aws-key-id"], "AWS_SECRET_ACCESS_KEY": awsKey,
	}
	environ, home := []string{secretsPolicy}, t.TempDir()
	for name, value := range values {
		environ = append(environ, name+"="+value)
	}
	out := runWith(t, network, home, environ, "sh", "-c", secretsScript, python)
	for _, line := range []string{"pushed", `{"echo":"ghp_`, "openai works", "anthropic works", "s3 b'note'", "dynamodb ['works']"} {
		if !strings.Contains(string(out), line) {
			t.Errorf("no %q in what the agent printed", line)
		}
	}
	for _, log := range proxytest.Must(filepath.Glob(home + "/runs/*"))(t) {
		out = append(out, proxytest.Must(os.ReadFile(log))(t)...)
	}
	for name, value := range values {
		if bytes.Contains(out, []byte(value)) {
			t.Errorf("the agent or the log has the value of %s", name)
		}
	}
}
