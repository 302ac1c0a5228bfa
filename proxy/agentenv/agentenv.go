// Package agentenv points a child process at belay. Start at [Prepare].
package agentenv

import (
	_ "embed" // for fetch.cjs
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed fetch.cjs
var fetchScript []byte

// Prepare writes into dir the files that a child needs in order to trust
// caPEM, and returns environ with the proxy and CA variables set and with no
// BELAY_ variable. The proxy's address is host:port.
func Prepare(environ []string, proxyAddr string, caPEM []byte, dir string) ([]string, error) {
	bundle, script := filepath.Join(dir, "ca-bundle.pem"), filepath.Join(dir, "fetch.cjs")
	for path, data := range map[string][]byte{bundle: Bundle(caPEM), script: fetchScript} {
		if err := os.WriteFile(path, data, 0o644); err != nil {
			return nil, fmt.Errorf("prepare the agent's environment: %w", err)
		}
	}

	var env []string
	nodeOptions := fmt.Sprintf("--require %q", script)
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		switch name = strings.ToUpper(name); {
		case name == "NODE_OPTIONS":
			nodeOptions += " " + value
		case strings.HasPrefix(name, "BELAY_"):
		// An exemption from the proxy would be a way around belay.
		case slices.Contains([]string{"NO_PROXY", "ALL_PROXY", "NPM_CONFIG_NOPROXY", "NO_GRPC_PROXY"}, name):
		default:
			env = append(env, variable)
		}
	}
	// os/exec keeps the last value of a name.
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		env = append(env, name+"=http://"+proxyAddr)
	}
	for _, name := range []string{
		"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "AWS_CA_BUNDLE",
		"GIT_SSL_CAINFO", "PIP_CERT", "HTTPLIB2_CA_CERTS", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "DENO_CERT",
	} {
		env = append(env, name+"="+bundle)
	}
	return append(env, "NODE_USE_ENV_PROXY=1", "NODE_OPTIONS="+nodeOptions), nil
}

// Bundle returns caPEM followed by this machine's own roots. The CA variables
// replace a client's roots, and pass-through hosts still need those.
func Bundle(caPEM []byte) []byte {
	for _, path := range []string{
		os.Getenv("SSL_CERT_FILE"),
		"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
	} {
		if roots, err := os.ReadFile(path); err == nil {
			return slices.Concat(caPEM, roots)
		}
	}
	return caPEM
}
