package effect

import (
	"strings"

	"belay/inspect/decision"
	"belay/inspect/wire"
)

// Unknown is the recipient that stands for one that code works out as it runs. Nothing binds it.
const Unknown = "(computed by code)"

// findComputed gives stakes to a call whose destination, path or command only running code would show.
func (c *Call) findComputed() {
	for _, a := range c.Args {
		if !strings.HasPrefix(a.Text, wire.Computed) || c.does == bookkeeping {
			continue
		}
		switch {
		case c.Effectful() && (c.sendsTo(a) || a.Role&(To|target) != 0 || a.Key == "arguments"):
			c.push(Recipient{Recipient: decision.Recipient{Kind: decision.Handle, Value: Unknown, Path: a.Name()}, Padded: true})
		case c.Class == decision.Exec, a.Role&runnable != 0, a.Role&(file|Prose) == file, a.Command() && c.about&database != 0:
			c.report.Raise(decision.Runs, "acts on a value that code computes")
		case a.Role&(target|link) != 0:
			c.report.Raise(decision.Visits, "opens a URL that code computes")
		}
	}
}
