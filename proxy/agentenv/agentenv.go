// Package agentenv points a child process at belay. Start at [Prepare].
package agentenv

import (
	"cmp"
	_ "embed" // for fetch.cjs
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/proxy/ca"
)

//go:embed fetch.cjs
var fetchScript []byte

// Prepare writes into dir the files that a child needs in order to trust
// caPEM, and returns environ with the proxy and CA variables set and with no
// BELAY_ variable. The proxy's address is host:port.
func Prepare(environ []string, proxyAddr string, caPEM []byte, dir string) ([]string, error) {
	bundle, script, wgetrc := filepath.Join(dir, ca.BundleFile), filepath.Join(dir, "fetch.cjs"), filepath.Join(dir, "wgetrc")
	wget, _ := os.ReadFile(cmp.Or(os.Getenv("SYSTEM_WGETRC"), "/etc/wgetrc")) // many machines have none
	if err := errors.Join(ca.WriteTrust(dir, Bundle(caPEM)), os.WriteFile(script, fetchScript, 0o644),
		os.WriteFile(wgetrc, fmt.Appendf(wget, "\nca_certificate = %s\n", bundle), 0o644)); err != nil {
		return nil, fmt.Errorf("prepare the agent's environment: %w", err)
	}

	var env []string
	nodeOptions, java := fmt.Sprintf("--require %q", script), javaOptions(proxyAddr, dir)
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		switch name = strings.ToUpper(name); {
		case name == "NODE_OPTIONS":
			nodeOptions += " " + value
		case name == "_JAVA_OPTIONS":
			java = value + " " + java
		case strings.HasPrefix(name, "BELAY_"), name == "NPM_CONFIG_CAFILE":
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
		"npm_config_cafile", "CARGO_HTTP_CAINFO",
	} {
		env = append(env, name+"="+bundle)
	}
	return append(env, "NODE_USE_ENV_PROXY=1", "NODE_OPTIONS="+nodeOptions, "_JAVA_OPTIONS="+java, "SYSTEM_WGETRC="+wgetrc), nil
}

// javaOptions are for the JVM, which reads no other variable. Maven 3.9 must be
// told to heed them.
func javaOptions(proxyAddr, dir string) string {
	host, port, _ := net.SplitHostPort(proxyAddr)
	return fmt.Sprintf(`-Dhttp.proxyHost=%s -Dhttp.proxyPort=%s -Dhttps.proxyHost=%[1]s -Dhttps.proxyPort=%[2]s `+
		`-Daether.connector.http.useSystemProperties=true -Djavax.net.ssl.trustStore="%s"`, host, port, filepath.Join(dir, ca.TrustStoreFile))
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
