package store_test

import (
	"errors"
	"strings"
	"testing"

	"belay/inspect/store"
	"belay/inspect/store/storetest"
)

func TestATeamsCredentialsReachOnlyItsOwnKeys(t *testing.T) {
	server := storetest.Start(t)
	claimsURL := server.AddTeam("claims")
	join := func(team string) store.Store {
		fleet, err := store.Join(store.Config{URL: claimsURL, Team: team}, new(store.Memory), func(error) {})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = fleet.Close() })
		return fleet
	}
	holds, copies := store.Table{Name: "holds", Sharing: store.Central}, store.Table{Name: "pins", TTL: 1 << 40, Max: 9, Sharing: store.Copied}
	for _, table := range []store.Table{holds, copies} {
		if err := join("claims").Put(t.Context(), table, map[string][]byte{"id": []byte("ours")}); err != nil {
			t.Fatal(err)
		}
		console := store.OfTeam(server.Join(), "claims")
		storetest.Eventually(t, "the console reads "+table.Name, func() bool {
			values, _ := console.Get(t.Context(), table, "id")
			return len(values) == 1 && string(values[0]) == "ours"
		})
	}
	for _, other := range []string{"billing", "claims-eu", ""} {
		_, readErr := join(other).List(t.Context(), holds)
		writeErr := join(other).Put(t.Context(), holds, map[string][]byte{"id": {1}})
		if !errors.Is(readErr, store.ErrLost) || writeErr == nil || !strings.Contains(writeErr.Error(), "NOPERM") {
			t.Errorf("as the team %q: reading gave %v, and writing %v", other, readErr, writeErr)
		}
	}
	if _, err := store.Join(store.Config{URL: claimsURL, Team: "claims:x"}, nil, nil); err == nil {
		t.Error("a name with a colon was taken")
	}
}
