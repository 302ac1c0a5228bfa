package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"belay/inspect/store"
	"belay/inspect/store/storetest"
	"belay/proxy"
	"belay/proxy/metrics"
	"belay/proxy/proxytest"
)

// The rig's resolver and dialer lead these names to a stand-in on loopback.
func TestWorkloadIdentity(t *testing.T) {
	const name, address = "metadata.google.internal", "169.254.169.254"
	rig := proxytest.StartWith(t, func(_ *proxy.Config, p *proxy.Parts) {
		p.CredentialURLs = credentialURLs(func(key string) string { return map[string]string{"GCE_METADATA_HOST": name}[key] })
	})
	for _, host := range []string{name, address} {
		rig.HostAt(host, address, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		for path, want := range map[string]int{"/": 200, "/computeMetadata/v1/instance/service-accounts/default/token": 200, "/latest/meta-data": 403} {
			resp := proxytest.Must(rig.Client.Get("http://" + host + path))(t) //nolint:bodyclose // below
			if resp.Body.Close(); resp.StatusCode != want {
				t.Errorf("%s%s: got %s", host, path, resp.Status)
			}
		}
	}
}

func TestAClusterIsRefusedAtStart(t *testing.T) {
	server := storetest.Start(t, "--cluster-enabled", "yes")
	proxytest.Must(server.Do("CLUSTER", "ADDSLOTSRANGE", 0, 16383))(t)
	_, err := joinFleet(settings{Store: store.Config{URL: server.URL}}, new(store.Memory), metrics.New())
	if !strings.Contains(fmt.Sprint(err), "cluster mode") {
		t.Error(err)
	}
}

func TestProbe(t *testing.T) {
	rig := proxytest.Start(t)
	if ready, other := (probeCommand{rig.AdminURL + "/readyz"}).Run(), (probeCommand{rig.ProxyURL.String()}).Run(); ready != nil || other == nil {
		t.Error(ready, other)
	}
}
