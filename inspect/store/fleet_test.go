package store_test

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"

	"belay/inspect/store"
	"belay/inspect/store/storetest"
)

func put(t *testing.T, s store.Store, table store.Table, value string) {
	t.Helper()
	must(t, s.Put(t.Context(), table, map[string][]byte{"k": []byte(value)}))
}

func sees(t *testing.T, s store.Store, table store.Table, value string) func() bool {
	return func() bool {
		got, err := s.Get(t.Context(), table, "k")
		return err == nil && string(got[0]) == value
	}
}

func TestWhatPodsShare(t *testing.T) {
	t.Parallel()
	server := storetest.Start(t)
	a, b := server.Join(), server.Join()
	for sharing, want := range map[store.Sharing][2]string{
		store.Private: {"", ""}, store.Copied: {"1", "1"}, store.Latest: {"1", "2"}, store.Central: {"1", "2"},
	} {
		table := store.Table{Name: fmt.Sprint(sharing), Sharing: sharing}
		for i, value := range []string{"1", "2"} {
			put(t, a, table, value)
			storetest.Eventually(t, fmt.Sprintf("table %d has %q in the other pod", sharing, want[i]), sees(t, b, table, want[i]))
		}
	}
}

func TestAnOutage(t *testing.T) {
	copied, central := store.Table{Name: "c", Sharing: store.Latest}, store.Table{Name: "h", Sharing: store.Central}
	for name, lose := range map[string]func(*storetest.Server){"killed": (*storetest.Server).Kill, "stalled": (*storetest.Server).Stall} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := storetest.Start(t)
			running := server.Join()
			put(t, running, central, "kept")
			lose(server)
			for _, pod := range []*store.Fleet{running, server.Join()} {
				if _, err := pod.Get(t.Context(), central, "k"); !errors.Is(err, store.ErrLost) || pod.Stats().Up {
					t.Errorf("got %v, and %+v", err, pod.Stats())
				}
				before := pod.Stats().Requests
				for range 1000 {
					if put(t, pod, copied, "written meanwhile"); !sees(t, pod, copied, "written meanwhile")() {
						t.Fatal("the pod lost its own entry")
					}
				}
				if made := pod.Stats().Requests - before; made > 50 {
					t.Errorf("%d requests went to a lost server", made)
				}
			}
			server.Revive()
			storetest.Eventually(t, "the pod is back", sees(t, running, central, "kept"))
			storetest.Eventually(t, "the backlog arrives", sees(t, server.Join(), copied, "written meanwhile"))
		})
	}
}

func TestTheBacklogIsBounded(t *testing.T) {
	pod, err := store.Join(store.Config{URL: "redis://127.0.0.1:" + storetest.FreePort(t)}, new(store.Memory), func(error) {})
	must(t, err)
	defer pod.Close()
	value := bytes.Repeat([]byte("x"), 1<<20)
	for i := range 20 {
		must(t, pod.Put(t.Context(), store.Table{Name: "t", Sharing: store.Copied}, map[string][]byte{fmt.Sprint(i): value}))
	}
	if dropped := pod.Stats().Dropped; dropped != 13 {
		t.Errorf("%d entries were dropped", dropped)
	}
}

// firstReport returns what a new pod makes of a server.
func firstReport(c store.Config) error {
	reports := make(chan error, 10)
	pod, err := store.Join(c, new(store.Memory), func(err error) { reports <- err })
	if err != nil {
		return err
	}
	defer pod.Close()
	return <-reports
}

func TestWrongSettingsAreNamedWithoutThePassword(t *testing.T) {
	for c, want := range map[store.Config]string{
		{URL: "valkey:6379"}:                                  "must be of the form",
		{URL: "http://:secret@valkey.test"}:                   "must be of the form",
		{URL: "redis://:secret/1@valkey.test"}:                "percent-encode",
		{URL: "redis://:secret@valkey.test/main"}:             "must be of the form",
		{URL: "redis://:secret@valkey.test", CAFile: "a.pem"}: "does not use TLS",
		{URL: "rediss://valkey.test", CAFile: os.DevNull}:     "holds no PEM",
	} {
		if _, err := store.Join(c, new(store.Memory), nil); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%v: got %v, want %q", c, err, want)
		}
	}
}

func TestAnUnfitServerCountsAsLost(t *testing.T) {
	t.Parallel()
	server := storetest.Start(t)
	_, address, _ := strings.Cut(server.URL, "@")
	if err := firstReport(store.Config{URL: "redis://:secret@" + address}); !strings.Contains(fmt.Sprint(err), "WRONGPASS") || strings.Contains(err.Error(), "secret") {
		t.Errorf("with a wrong password: %v", err)
	}
	for _, c := range []struct {
		command []any
		want    string
	}{{[]any{"SET", "belay:format", "2"}, `format "2"`}, {[]any{"CONFIG", "SET", "maxmemory", "1"}, "OOM"}} {
		_, err := server.Do(c.command[0].(string), c.command[1:]...)
		must(t, err)
		if err := firstReport(store.Config{URL: server.URL}); !errors.Is(err, store.ErrLost) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestTLSAndAnACLUser(t *testing.T) {
	t.Parallel()
	https := httptest.NewTLSServer(nil) // for its certificate
	https.Close()
	key, err := x509.MarshalPKCS8PrivateKey(https.TLS.Certificates[0].PrivateKey)
	must(t, err)
	file, port := filepath.Join(t.TempDir(), "server.pem"), storetest.FreePort(t)
	must(t, os.WriteFile(file, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: https.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	server := storetest.Start(t, "--tls-port", port, "--tls-cert-file", file, "--tls-key-file", file, "--tls-auth-clients", "no")
	_, err = server.Do("ACL", redis.Args{}.AddFlat(strings.Fields("SETUSER belay on >secret ~belay:* +@read +@write +eval +time +select -@dangerous"))...)
	must(t, err)
	c := store.Config{URL: "rediss://belay:secret@127.0.0.1:" + port + "/3"}
	if err := firstReport(c); !strings.Contains(fmt.Sprint(err), "certificate") {
		t.Errorf("with an unknown authority: %v", err)
	}
	c.CAFile = file
	pod, err := store.Join(c, new(store.Memory), func(error) {})
	must(t, err)
	defer pod.Close()
	checkSwap(t, pod, store.Table{Name: "t", TTL: time.Hour, Sharing: store.Central})
	if _, err := pod.Once(t.Context(), job("k", 0, func() []byte { return []byte("done") })); err != nil || pod.Stats().Failures > 0 {
		t.Errorf("got %v, and %+v", err, pod.Stats())
	}
}

func job(key string, rank int, work func() []byte) store.Job {
	return store.Job{
		Table: store.Table{Name: "results", Sharing: store.Copied}, Key: key, Line: "l", Limit: 1,
		Rank: func() (int, bool) { return rank, true }, Work: work,
	}
}

func TestALineGoesByRankThenArrival(t *testing.T) {
	t.Parallel()
	server := storetest.Start(t)
	var order []string
	var mu sync.Mutex
	var pods sync.WaitGroup
	started, proceed := make(chan struct{}, 4), make(chan struct{})
	for i, name := range []string{"1 first", "1 second", "0 urgent", "1 third"} {
		pod := server.Join()
		pods.Go(func() {
			_, _ = pod.Once(t.Context(), job(name, int(name[0]-'0'), func() []byte {
				started <- struct{}{}
				<-proceed
				mu.Lock()
				defer mu.Unlock()
				order = append(order, name[2:])
				return nil
			}))
		})
		storetest.Eventually(t, "the job is in line", func() bool {
			waiting, _ := redis.Int(server.Do("ZCARD", "belay:line:l.waiting"))
			return waiting == i && len(started) == 1
		})
	}
	close(proceed)
	if pods.Wait(); strings.Join(order, " ") != "first urgent second third" {
		t.Errorf("got %v", order)
	}
}

func TestAnotherPodTakesOverFromOneThatFailsOrDies(t *testing.T) {
	t.Parallel()
	server := storetest.Start(t)
	// This is what a pod leaves when it is killed at work.
	_, err := server.Do("SET", "belay:results:k.claim", "dead", "PX", 100)
	must(t, err)
	_, err = server.Do("ZADD", "belay:line:l.running", time.Now().UnixMilli()+100, "dead")
	must(t, err)
	var tries, answered atomic.Int32
	var pods sync.WaitGroup
	for range 5 {
		pod := server.Join()
		pods.Go(func() {
			result, _ := pod.Once(t.Context(), job("k", 0, func() []byte {
				if tries.Add(1) == 1 {
					return nil
				}
				return []byte("done")
			}))
			answered.Add(int32(len(result) / len("done")))
		})
	}
	if pods.Wait(); tries.Load() != 2 || answered.Load() != 4 {
		t.Errorf("%d tries answered %d pods", tries.Load(), answered.Load())
	}
}

func TestLongWorkKeepsItsLease(t *testing.T) {
	t.Parallel()
	server := storetest.Start(t)
	ends := func() int {
		reply, _ := redis.Strings(server.Do("ZRANGE", "belay:line:l.running", 0, 0))
		at, _ := redis.Int(server.Do("ZSCORE", "belay:line:l.running", reply[0]))
		return at
	}
	_, err := server.Join().Once(t.Context(), job("k", 0, func() []byte {
		first := ends()
		storetest.Eventually(t, "the lease is renewed", func() bool { return ends() > first })
		return nil
	}))
	must(t, err)
}
