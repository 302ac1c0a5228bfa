package proxy

import (
	"cmp"
	"fmt"
	"os"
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
	Memory     Size          `env:"MEMORY" help:"The memory that belay stays within: large bodies wait their turn for it. By default 256MiB, or eight times a larger BELAY_MAX_BODY."`
	MaxDepth   int           `env:"MAX_DEPTH" envDefault:"200" help:"How deeply JSON may nest."`
	HeaderWait time.Duration `env:"HEADER_WAIT" envDefault:"5s" help:"How long a client may take over a request's headers or a TLS handshake."`

	Inspect inspect.Config
	Hold    hold.Config
	Token   token.Config
}

const (
	// bodyCost is how many bytes of memory one byte of a body takes while it is inspected.
	bodyCost = 4
	// canaryCost is the same for a byte of BELAY_CANARY_FILE.
	canaryCost = 8
	// ownMemory is for the program and its caches.
	ownMemory = 48 << 20
	// memoryWait is how long a body waits for memory: under MCP clients' timeout.
	memoryWait = 30 * time.Second
)

// MemoryLimit returns BELAY_MEMORY, or its default.
func (c Config) MemoryLimit() Size { return cmp.Or(c.Memory, max(256<<20, 2*bodyCost*c.MaxBody)) }

// leastMemory is for the program, the canaries, and the one body that is let in whatever its size.
func (c Config) leastMemory() Size { return ownMemory + bodyCost*c.MaxBody + c.canaryMemory() }

// bodyBudget is for the other bodies. It leaves a fifth of the rest to what tasks keep between turns.
func (c Config) bodyBudget() int64 {
	return int64((c.MemoryLimit() - c.leastMemory()) / 5 * 4 / bodyCost)
}

// canaryMemory is about what the file of canaries takes once it is read.
func (c Config) canaryMemory() Size {
	info, err := os.Stat(c.Inspect.Canary.File)
	if err != nil {
		return 0 // reading it says what is wrong
	}
	return canaryCost * Size(info.Size())
}

// deepest keeps recursive parsers far from the end of their stack.
const deepest = 5000

func (c Config) validate() error {
	if c.MaxDepth < 1 || c.MaxDepth > deepest {
		return fmt.Errorf("BELAY_MAX_DEPTH is %d; it must be from 1 to %d", c.MaxDepth, deepest)
	}
	if needed := c.leastMemory(); c.canaryMemory() > 0 && needed > c.MemoryLimit() {
		return fmt.Errorf("BELAY_MEMORY is %s, and the canaries in %s take %s of it; set it to %dMiB, or use fewer",
			c.MemoryLimit(), c.Inspect.Canary.File, c.canaryMemory(), needed>>20+1)
	}
	if c.leastMemory() > c.MemoryLimit() {
		return fmt.Errorf("BELAY_MEMORY is %s, and a body of BELAY_MAX_BODY (%s) needs %s; raise the one or lower the other",
			c.Memory, c.MaxBody, c.leastMemory())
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
	if err != nil || n == 0 || n > 1<<50 {
		return fmt.Errorf("%q is not a size such as 32MiB", text)
	}
	*s = Size(n)
	return nil
}

func (s Size) String() string { return humanize.IBytes(uint64(s)) }
