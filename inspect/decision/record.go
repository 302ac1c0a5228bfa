package decision

import (
	"crypto/rand"
	"encoding/hex"
	"time"
)

// Format is the version of [Record] that this release writes.
const Format = 2

// An Outcome is what became of a call, a passage or a hold. The log calls it "verdict".
type Outcome string

// A Verdict is the outcome of screening a passage.
type Verdict = Outcome

// The outcomes of a call.
const (
	Allow Outcome = "allow"
	Hold  Outcome = "hold"
	Block Outcome = "block"
)

// The verdicts on a passage.
const (
	Clean    Verdict = "clean"
	Unjudged Verdict = "unjudged"
	Unread   Verdict = "unread"
	Flagged  Verdict = "flagged"
	Withheld Verdict = "withheld"
)

// The ways in which a hold ends.
const (
	Approved  Outcome = "approved"
	Denied    Outcome = "denied"
	Granted   Outcome = "granted"
	Expired   Outcome = "expired"
	Withdrawn Outcome = "withdrawn" // an approval was taken back before a call used it
)

// Stops reports whether the outcome keeps a call or a passage back.
func (o Outcome) Stops() bool { return o == Hold || o == Block || o == Withheld }

// A Layer is the point at which a decision was made.
type Layer string

// The layers.
const (
	ModelRequest  Layer = "model-request"
	ModelResponse Layer = "model-response"
	ToolRequest   Layer = "tool-request"
	ToolResponse  Layer = "tool-response"
	Review        Layer = "review" // the end of a hold
	Itself        Layer = "belay"  // a fault that belongs to no exchange
)

// A Decision is an outcome with its reason.
type Decision struct {
	Outcome Outcome `json:"verdict"`
	Rule    string  `json:"rule"`
	// Also names the other rules that object.
	Also []string `json:"also,omitempty"`
	// Class is the call's class once policy has had its say.
	Class Class `json:"class,omitempty"`
	// Unbound lists the recipients that the rule objects to.
	Unbound []string `json:"unbound,omitempty"`
	// Hint is the narrowest setting that would allow the call.
	Hint string `json:"hint,omitempty"`
}

// A Record is one line of the decision log.
type Record struct {
	Format int       `json:"format"`
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	Task   string    `json:"task,omitempty"`
	Layer  Layer     `json:"layer"`
	Decision
	// Facts is nil on a refusal that no policy could change, such as a body
	// over the limit.
	Facts *Facts `json:"facts,omitempty"`
	// Reviewer is set on a call: the model in force for its task, or [BuiltIn].
	Reviewer string `json:"reviewer,omitempty"`
	// Observed means that the outcome was recorded but not acted on.
	Observed bool `json:"observed,omitempty"`
	// AddedMS is the time that belay added, without any wait for a person.
	AddedMS float64 `json:"added_ms"`
	// Cause says why a request could not be read or relayed.
	Cause string `json:"cause,omitempty"`
	// Key is the fingerprint of the provider credential on a model request.
	Key string `json:"key,omitempty"`
	// Trace is the agent's W3C trace id.
	Trace string `json:"trace,omitempty"`
	// Parent is the rest of its traceparent: the span id, a dash and the flags. It is not logged.
	Parent string `json:"-"`

	// Of is the id of the hold that a review ends, By is who answered it, and
	// WaitedMS is how long that took.
	Of       string  `json:"of,omitempty"`
	By       string  `json:"by,omitempty"`
	WaitedMS float64 `json:"waited_ms,omitempty"`
	// Identity says what proves By.
	Identity Identity `json:"identity,omitempty"`
	// Team owns the hold that a review is about.
	Team string `json:"team,omitempty"`
	// Grant is the id of the grant that a review gives, applies or revokes, or that frees a call.
	Grant string `json:"grant,omitempty"`
}

// NewID returns a fresh id for a record.
func NewID() string {
	var id [8]byte
	_, _ = rand.Read(id[:]) // never fails
	return hex.EncodeToString(id[:])
}
