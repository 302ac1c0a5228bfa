package redirect

import (
	"testing"
	"testing/fstest"
)

func TestOnlyAPodsNamespaceIsChanged(t *testing.T) {
	for name, c := range map[string]struct {
		sysctls fstest.MapFS
		refused bool
	}{
		"a pod":       {fstest.MapFS{"core/somaxconn": {}}, false},
		"the machine": {fstest.MapFS{"core/somaxconn": {}, "core/netdev_max_backlog": {}}, true},
		"no /proc":    {fstest.MapFS{}, true},
	} {
		if err := refuseHost(c.sysctls); (err != nil) != c.refused {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
