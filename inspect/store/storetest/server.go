// Package storetest runs a real Valkey or Redis server on loopback, for tests.
// Start at [Start].
package storetest

import (
	"cmp"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"

	"belay/inspect/store"
)

const password = "only-for-tests"

// A Server keeps its data across [Server.Kill] and [Server.Revive].
type Server struct {
	// URL is the value for BELAY_STORE_URL.
	URL string

	tb      testing.TB
	command []string
	process *exec.Cmd
}

// Start runs a server until the test ends, with any further arguments. It skips
// the test unless BELAYTEST_FULL is 1.
func Start(tb testing.TB, args ...string) *Server {
	tb.Helper()
	if os.Getenv("BELAYTEST_FULL") != "1" {
		tb.Skip("needs valkey-server or redis-server: run .ci/steps/valkey, and set BELAYTEST_FULL=1")
	}
	port := FreePort(tb)
	s := &Server{tb: tb, URL: "redis://:" + password + "@127.0.0.1:" + port, command: append([]string{
		program(tb), "--bind", "127.0.0.1", "--port", port, "--requirepass", password, "--dir", tb.TempDir(),
		"--save", "", "--appendonly", "yes", "--appendfsync", "no",
	}, args...)}
	tb.Cleanup(s.Kill)
	s.Revive()
	return s
}

// FreePort returns a loopback port on which nothing listens. It is below those
// that the kernel hands out, so other tests do not get it while its server is down.
func FreePort(tb testing.TB) string {
	for range 100 {
		port := strconv.Itoa(10_000 + rand.IntN(20_000))
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil && listener.Close() == nil {
			return port
		}
	}
	tb.Fatal("found no free port on 127.0.0.1")
	return ""
}

func program(tb testing.TB) string {
	cache, _ := os.UserCacheDir() // without one, the search goes on in PATH
	tools := cmp.Or(os.Getenv("BELAYTEST_TOOLS"), filepath.Join(cache, "belay-ci"))
	for _, name := range []string{filepath.Join(tools, "valkey", "bin", "valkey-server"), "valkey-server", "redis-server"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	tb.Fatal("there is no valkey-server or redis-server: run .ci/steps/valkey")
	return ""
}

// Kill ends the server as a crash would.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
		s.process = nil
	}
}

// Stall freezes the server. It still takes connections, and answers nothing.
func (s *Server) Stall() { _ = s.process.Process.Signal(syscall.SIGSTOP) }

// Revive returns once a killed or stalled server answers again.
func (s *Server) Revive() {
	s.tb.Helper()
	if s.process == nil {
		process := exec.Command(s.command[0], s.command[1:]...)
		if err := process.Start(); err != nil {
			s.tb.Fatal(err)
		}
		s.process = process
	}
	_ = s.process.Process.Signal(syscall.SIGCONT)
	Eventually(s.tb, "the server answers", func() bool {
		_, err := s.Do("DBSIZE")
		return err == nil
	})
}

// Do runs a command on the server.
func (s *Server) Do(command string, args ...any) (any, error) {
	conn, err := redis.DialURL(s.URL)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.Do(command, args...)
}

// AddTeam makes a user with the rights that the manual gives a team's sidecars, and returns its URL.
func (s *Server) AddTeam(name string) string {
	s.tb.Helper()
	rights := strings.Fields("+@string +@hash +@sortedset +del +exists +pexpire +eval +time +select -@dangerous")
	if _, err := s.Do("ACL", redis.Args{"SETUSER", name, "on", ">" + password, "~belay:team:" + name + ":*"}.AddFlat(rights)...); err != nil {
		s.tb.Fatal(err)
	}
	return strings.Replace(s.URL, "//:", "//"+name+":", 1)
}

// Join returns a new pod's store, without waiting for the server.
func (s *Server) Join() *store.Fleet {
	s.tb.Helper()
	fleet, err := store.Join(store.Config{URL: s.URL}, new(store.Memory), func(error) {})
	if err != nil {
		s.tb.Fatal(err)
	}
	s.tb.Cleanup(func() { _ = fleet.Close() })
	return fleet
}

// Eventually waits for a state that no event announces.
func Eventually(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}
