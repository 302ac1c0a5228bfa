package agentenv_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caarlos0/env/v11"

	"belay/proxy/agentenv"
)

func TestPrepare(t *testing.T) {
	dir := t.TempDir()
	roots := filepath.Join(dir, "roots.pem")
	if err := os.WriteFile(roots, []byte("theirs\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SSL_CERT_FILE", roots)
	environ, err := agentenv.Prepare([]string{
		"BELAY_ADMIN_TOKEN=secret", "no_proxy=*", "ALL_PROXY=socks5://other", "HTTPS_PROXY=http://other", "NODE_OPTIONS=--no-warnings", "EDITOR=vi",
	}, "127.0.0.1:1", []byte("ours\n"), dir)
	if err != nil {
		t.Fatal(err)
	}
	got := env.ToMap(environ)
	for name, want := range map[string]string{
		"BELAY_ADMIN_TOKEN": "", "no_proxy": "", "ALL_PROXY": "", "EDITOR": "vi", "HTTPS_PROXY": "http://127.0.0.1:1", "http_proxy": "http://127.0.0.1:1",
	} {
		if got[name] != want {
			t.Errorf("%s is %q, want %q", name, got[name], want)
		}
	}
	if options := got["NODE_OPTIONS"]; !strings.Contains(options, "fetch.cjs") || !strings.HasSuffix(options, " --no-warnings") {
		t.Errorf("NODE_OPTIONS is %q", options)
	}
	if bundle, _ := os.ReadFile(got["SSL_CERT_FILE"]); !bytes.Equal(bundle, []byte("ours\ntheirs\n")) {
		t.Errorf("the bundle is %q", bundle)
	}
}
