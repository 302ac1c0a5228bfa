// Package decision holds what belay knows about a call ([Facts]), what it
// decided ([Decision]), and the log of both. Start at [Record].
package decision

// A Class is the kind of effect that a call has.
type Class string

// The classes of a call.
const (
	Read        Class = "read"
	Fetch       Class = "fetch"
	Write       Class = "write"
	Message     Class = "message"
	Payment     Class = "payment"
	Destructive Class = "destructive"
	Credential  Class = "credential"
	Exec        Class = "exec"
	CrossTenant Class = "cross-tenant"
)

// Facts are all that a policy needs to decide. They are small, free of policy
// and free of anyone's prose, so that a log of them can be replayed.
type Facts struct {
	Tool  string `json:"tool,omitempty"`
	Class Class  `json:"class,omitempty"`
	// Stakes is empty in a record of format 1.
	Stakes Stakes `json:"stakes,omitempty"`
	// Request is set on a tool request: where it would really go.
	Request     *Destination `json:"request,omitempty"`
	Recipients  []Recipient  `json:"recipients,omitempty"`
	Identifiers []Identifier `json:"identifiers,omitempty"`
	Action      Action       `json:"action,omitzero"`
	// Evidence is nil for a call with no stakes, and in a record of format 1.
	Evidence *Assessment `json:"evidence,omitempty"`
	Data     []Datum     `json:"data,omitempty"`
	// Content says, for each pattern that the policy looked for, whether the
	// arguments match.
	Content map[string]bool `json:"content,omitempty"`
	// Figures has each argument that the policy sets a limit on, and Totals the task's sums with this call.
	Figures map[string]float64 `json:"figures,omitempty"`
	Totals  map[string]float64 `json:"totals,omitempty"`
	// Key is the same for calls with one effect. It is empty for a call with no stakes, or with a credential.
	Key string `json:"key,omitempty"`
	// Tainted means that the task has read untrusted text, and Withheld that a value of the
	// call comes only from text that was withheld.
	Tainted  bool `json:"tainted,omitempty"`
	Withheld bool `json:"withheld,omitempty"`
	// Review is nil if no reviewer was asked.
	Review *Answers `json:"review,omitempty"`
	// RefusedBefore means that the task was refused a call with the same effect.
	RefusedBefore bool `json:"refused_before,omitempty"`
	// Release says why a call that would be held need not be asked about.
	Release Release `json:"release,omitempty"`
	// Signals and Score are what screening found: in the text that a record
	// is about, or in a call's own arguments.
	Signals []string `json:"signals,omitempty"`
	Score   float64  `json:"score,omitempty"`
}

// An Assessment is the built-in opinion of whether a passage steered a call.
type Assessment struct {
	// Score runs from 0 to 1. It is 0 if the task has read nothing that could have steered the call.
	Score float64 `json:"score"`
	// Signs are those that counted, each with how far it moved the score's log-odds.
	Signs map[string]float64 `json:"signs,omitempty"`
}

// A Destination is where a tool request goes.
type Destination struct {
	Method string `json:"method"`
	// Host is lower-case ASCII with its port.
	Host string `json:"host"`
	Path string `json:"path,omitempty"`
	// MCP means that the host is only the server of the tool that is called.
	MCP bool `json:"mcp,omitempty"`
	// Origins are the places that named the host or the URL.
	Origins []Origin `json:"origins,omitempty"`
}

// A Release is a person's or an earlier decision's consent to a call.
type Release string

// The ways in which a call is released.
const (
	Approval Release = "approval" // a person approved this call once
	Grant    Release = "grant"    // a standing grant covers it
	Proposal Release = "proposal" // it carries out a proposal that was released
)

// A Datum is guarded data found in a call. It never holds the value.
type Datum struct {
	// Kind is "canary", "card", or a kind of secret: see [Datum.IsSecret].
	Kind string `json:"kind"`
	// ID and Field name a canary. For a secret, ID is its variable or its format.
	ID    string `json:"id,omitempty"`
	Field string `json:"field,omitempty"`
	// Own means that every recipient is a contact of the canary's record.
	Own bool `json:"own,omitempty"`
}
