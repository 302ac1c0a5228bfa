package proxy

import (
	"fmt"
	"math"
	"time"

	"belay/inspect"
	"belay/inspect/policy"
	"belay/proxy/hold"
	"belay/proxy/token"

	"github.com/dustin/go-humanize"
)

// Config holds the proxy's settings, and those of the parts that it starts.
type Config struct {
	LLMHosts   policy.Hosts  `env:"LLM_HOSTS" help:"Model hosts beside the known providers."`
	PassHosts  policy.Hosts  `env:"PASS_HOSTS" help:"Hosts that are tunnelled unread: databases, telemetry, pinned certificates."`
	MaxBody    Size          `env:"MAX_BODY" envDefault:"32MiB" help:"The largest request, model reply or MCP reply, before and after decompression."`
	MaxDepth   int           `env:"MAX_DEPTH" envDefault:"200" help:"How deeply JSON may nest."`
	HeaderWait time.Duration `env:"HEADER_WAIT" envDefault:"5s" help:"How long a client may take over a request's headers or a TLS handshake."`

	Inspect inspect.Config
	Hold    hold.Config
	Token   token.Config
}

// deepest keeps recursive parsers far from the end of their stack.
const deepest = 5000

func (c Config) validate() error {
	if c.MaxDepth < 1 || c.MaxDepth > deepest {
		return fmt.Errorf("BELAY_MAX_DEPTH is %d; it must be from 1 to %d", c.MaxDepth, deepest)
	}
	if c.HeaderWait <= 0 {
		return fmt.Errorf("BELAY_HEADER_WAIT is %s; it must be more than zero", c.HeaderWait)
	}
	return nil
}

// A Size is a number of bytes, written as 1048576, 1MiB or 1 MB.
type Size int64

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n == 0 || n >= math.MaxInt64 {
		return fmt.Errorf("%q is not a size such as 32MiB", text)
	}
	*s = Size(n)
	return nil
}

func (s Size) String() string { return humanize.IBytes(uint64(s)) }
