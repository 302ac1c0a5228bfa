package store

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gomodule/redigo/redis"
)

const (
	// serverFormat is the version of the keys, values and scripts on the server.
	serverFormat = "1"
	keyPrefix    = "belay:"

	// A server that takes longer than serverTimeout over a request is lost.
	serverTimeout = time.Second
	// The server is checked about every heartbeat, or every retryLost while it is lost.
	heartbeat = 5 * time.Second
	retryLost = 500 * time.Millisecond
	// Thousands of pods share the server's connections.
	maxIdle, maxConnections = 2, 8
)

// ErrLost means that the fleet's server is not answering.
var ErrLost = errors.New("the shared store is not available")

// ErrCluster means that the fleet's server is of a kind that belay cannot use.
var ErrCluster = errors.New("the server runs in cluster mode; give BELAY_STORE_URL one with cluster mode off")

// A link leads to the server. After one failure every request fails at once,
// until a check in the background succeeds.
type link struct {
	name string
	// prefix starts every key.
	prefix string
	pool   *redis.Pool
	report func(error)
	// state is nil until the first request has ended.
	state    atomic.Pointer[linkState]
	changing sync.Mutex
	// changed asks for a check.
	changed chan struct{}

	requests, failures atomic.Uint64
}

type linkState struct {
	// lost is nil while the server answers.
	lost error
	// lastLost is when it was last found lost.
	lastLost time.Time
}

var databasePath = regexp.MustCompile(`^/?\d*$`)

func newLink(c Config, report func(error)) (*link, error) {
	// The parser's error would quote the password.
	u, err := url.Parse(c.URL)
	if err != nil || u.Hostname() == "" || !databasePath.MatchString(u.Path) || u.RawQuery != "" || u.Fragment != "" ||
		u.Scheme != "redis" && u.Scheme != "rediss" && u.Scheme != "valkey" && u.Scheme != "valkeys" {
		return nil, errors.New("BELAY_STORE_URL must be of the form redis://user:password@host:6379/0, or rediss:// for TLS; percent-encode any / ? # or % in the password")
	}
	secure := &tls.Config{}
	if c.CAFile != "" {
		if u.Scheme != "rediss" && u.Scheme != "valkeys" {
			return nil, errors.New("BELAY_STORE_CA_FILE is set, but BELAY_STORE_URL does not use TLS: begin it with rediss://")
		}
		if secure.RootCAs, err = readRoots(c.CAFile); err != nil {
			return nil, fmt.Errorf("BELAY_STORE_CA_FILE: %w", err)
		}
	}
	if err := CheckTeam(c.Team); c.Team != "" && err != nil {
		return nil, fmt.Errorf("BELAY_TEAM: %w", err)
	}
	l := &link{prefix: keyPrefix + teamPrefix(c.Team), name: u.Scheme + "://" + u.Host + u.Path, report: report, changed: make(chan struct{}, 1)}
	l.pool = &redis.Pool{
		MaxIdle: maxIdle, MaxActive: maxConnections, Wait: true, IdleTimeout: time.Minute,
		DialContext: func(ctx context.Context) (redis.Conn, error) {
			conn, err := redis.DialURLContext(ctx, u.String(), redis.DialTLSConfig(secure), redis.DialTLSHandshakeTimeout(serverTimeout))
			if err != nil {
				return nil, err
			}
			if err := l.checkServer(ctx, conn); err != nil {
				return nil, errors.Join(err, conn.Close())
			}
			return conn, nil
		},
		TestOnBorrow: l.stillGood,
	}
	return l, nil
}

func readRoots(path string) (*x509.CertPool, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return roots, nil
}

// stillGood rejects a connection from before a failure. It may lead to a server
// that has restarted, or become a replica.
func (l *link) stillGood(_ redis.Conn, lastUsed time.Time) error {
	if state := l.state.Load(); state != nil && lastUsed.Before(state.lastLost) {
		return ErrLost
	}
	return nil
}

// formatScript always writes, so that a full or read-only server counts as lost.
const formatScript = `
local format = redis.call('GET', KEYS[1]) or ARGV[1]
redis.call('SET', KEYS[1], format)
return format`

func (l *link) checkServer(ctx context.Context, conn redis.Conn) error {
	found, err := redis.String(redis.DoContext(conn, ctx, "EVAL", formatScript, 2, l.prefix+"format", l.prefix+"other-slot", serverFormat))
	// The second key is there to be refused by a cluster, as belay's scripts would be later.
	if refusal, _ := errors.AsType[redis.Error](err); strings.HasPrefix(string(refusal), "CROSSSLOT") || strings.HasPrefix(string(refusal), "CLUSTERDOWN") {
		return ErrCluster
	}
	if err == nil && found != serverFormat {
		return fmt.Errorf("it has format %q and this release reads %q: use the release that wrote it, or another database", found, serverFormat)
	}
	return err
}

// lost returns why the server should not be asked, if there is a reason.
func (l *link) lost() error {
	if state := l.state.Load(); state != nil {
		return state.lost
	}
	return nil
}

// do runs one command.
func (l *link) do(ctx context.Context, command string, args ...any) (reply any, _ error) {
	if err := errors.Join(l.lost(), ctx.Err()); err != nil {
		return nil, err
	}
	// A caller that leaves says nothing about the server, and must not cut a write short.
	err := l.try(context.WithoutCancel(ctx), func(ctx context.Context, conn redis.Conn) (err error) {
		reply, err = redis.DoContext(conn, ctx, command, args...)
		return err
	})
	return reply, err
}

// eval runs a script on keys.
func (l *link) eval(ctx context.Context, script string, keys []string, args ...any) (any, error) {
	return l.do(ctx, "EVAL", redis.Args{script, len(keys)}.AddFlat(keys).Add(args...)...)
}

// try uses a connection, and notes what that says of the server.
func (l *link) try(ctx context.Context, use func(context.Context, redis.Conn) error) error {
	timed, cancel := context.WithTimeout(ctx, serverTimeout)
	defer cancel()
	l.requests.Add(1)
	conn, err := l.pool.GetContext(timed)
	if err == nil {
		defer conn.Close()
		err = use(timed, conn)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		l.failures.Add(1)
		if timed.Err() != nil {
			err = fmt.Errorf("no answer within %s", serverTimeout)
		}
		err = fmt.Errorf("%w: %s: %w", ErrLost, l.name, err)
	}
	l.note(err)
	return err
}

func (l *link) note(lost error) {
	l.changing.Lock()
	defer l.changing.Unlock()
	before, next := l.state.Load(), &linkState{lost: lost}
	if lost != nil {
		next.lastLost = time.Now()
	} else if before != nil {
		next.lastLost = before.lastLost
	}
	l.state.Store(next)
	if before == nil || (before.lost == nil) != (lost == nil) {
		l.report(lost)
		signal(l.changed)
	}
}

// watch checks the server until ctx ends, and calls alive each time it answers.
func (l *link) watch(ctx context.Context, alive func()) {
	for ctx.Err() == nil {
		pause := retryLost
		if l.try(ctx, l.checkServer) == nil {
			pause = heartbeat
			alive()
		}
		select {
		case <-time.After(pause/2 + rand.N(pause)): // so that pods do not keep in step
		case <-l.changed:
		case <-ctx.Done():
		}
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
