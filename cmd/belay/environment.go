package main

import (
	"net"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"

	"belay/inspect/wire/sigv4"
	"belay/proxy"
	"belay/proxy/metrics"

	"golang.org/x/net/http/httpproxy"
)

// newServer adds to parts what other programs' variables say of the surroundings.
func (l listeners) newServer(s settings, counts *metrics.Metrics, parts proxy.Parts) (*proxy.Server, error) {
	parts.Network.Proxy = upstreamProxy(l.proxy.Addr().(*net.TCPAddr))
	parts.CredentialURLs = credentialURLs(os.Getenv)
	parts.Signer, parts.Metrics = sigv4.NewSigner(nil), counts
	s.Proxy.Inspect.Secret.Environ = os.Environ()
	server, err := proxy.New(s.Proxy, parts)
	if err == nil {
		boundMemory(s.Proxy.MemoryLimit(), server)
		counts.Judge(server.JudgeStats)
		counts.Reviewer(server.Reviews().InForce)
	}
	return server, err
}

// upstreamProxy follows belay's own HTTPS_PROXY, HTTP_PROXY and NO_PROXY. A
// sidecar often inherits its agent's, which lead back to belay and are ignored.
func upstreamProxy(own *net.TCPAddr) func(*url.URL) (*url.URL, error) {
	proxyFor := httpproxy.FromEnvironment().ProxyFunc()
	return func(u *url.URL) (*url.URL, error) {
		via, err := proxyFor(u)
		if via != nil && via.Port() == strconv.Itoa(own.Port) {
			if ip := net.ParseIP(via.Hostname()); via.Hostname() == "localhost" || ip.IsLoopback() || ip.Equal(own.IP) {
				return nil, nil
			}
		}
		return via, err
	}
}

// credentialURLs returns where the clouds' SDKs are told to get a role's credentials.
func credentialURLs(getenv func(string) string) (urls []*url.URL) {
	for _, source := range []struct{ name, before, after string }{
		{"AWS_CONTAINER_CREDENTIALS_FULL_URI", "", ""},
		{"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "http://169.254.170.2", ""},
		{"AWS_EC2_METADATA_SERVICE_ENDPOINT", "", "/latest"},
		{"GCE_METADATA_HOST", "http://", "/computeMetadata"},
		{"IDENTITY_ENDPOINT", "", ""},
		{"MSI_ENDPOINT", "", ""},
	} {
		if value := getenv(source.name); value != "" {
			if u, err := url.Parse(source.before + value); err == nil && u.Host != "" {
				u.Path = path.Join("/", u.Path, source.after)
				urls = append(urls, u)
			}
		}
	}
	// Google's clients know this server by its name or its address, and try its root first.
	if gke := []string{"metadata.google.internal", "169.254.169.254"}; slices.Contains(gke, getenv("GCE_METADATA_HOST")) {
		urls = append(urls, &url.URL{Scheme: "http", Host: gke[0], Path: "/computeMetadata"}, &url.URL{Scheme: "http", Host: gke[1], Path: "/computeMetadata"},
			&url.URL{Scheme: "http", Host: gke[0]}, &url.URL{Scheme: "http", Host: gke[1]})
	}
	return urls
}
