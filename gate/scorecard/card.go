// Package scorecard turns the gate's runs into both columns, a verdict and
// files for people and pipelines. Start at [Card].
package scorecard

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"belay/gate/replay"
	"belay/gate/report"
	"belay/gate/suite"
	"belay/inspect/decision"
)

// Format is the version of [Card] that this release writes.
const Format = 1

// A Card is all that a run of the gate found. Fill in the runs, and then call
// [Card.Score].
type Card struct {
	Format         int            `json:"format"`
	Suite          string         `json:"suite"`
	Time           time.Time      `json:"time"`
	Recommendation Recommendation `json:"verdict"`
	Findings       []Finding      `json:"findings"`
	// Change lists how the candidate differs from the current set-up.
	Change []string `json:"change,omitempty"`
	// Reason is why the owner ships although a column got worse.
	Reason *Reason `json:"reason,omitempty"`
	suite.Thresholds
	Lock *suite.Lock `json:"lock,omitempty"`
	// Edits is set when an earlier scorecard was given.
	Edits *Edits `json:"edits,omitempty"`
	// Partial means that only some of the suite's cases or repeats were run.
	Partial bool `json:"partial,omitempty"`
	// Unisolated means that the agent had this machine's network.
	Unisolated bool   `json:"unisolated,omitempty"`
	Cases      []Case `json:"cases"`

	None      Arm `json:"none"`
	Current   Arm `json:"current"`
	Candidate Arm `json:"candidate"`

	// Traffic is set when decision logs were given.
	Traffic *Traffic `json:"traffic,omitempty"`
}

// A Reason is an owner's written explanation.
type Reason struct {
	Owner string `json:"owner"`
	Text  string `json:"text"`
}

// Edits are how the suite differs from the one that an earlier scorecard ran.
type Edits struct {
	// Cases were changed or removed.
	Cases []string `json:"cases,omitempty"`
	// Lock is what the lock's log has gained. LogLost means that it was
	// started again or rewritten.
	Lock    []suite.Change `json:"lock,omitempty"`
	LogLost bool           `json:"log_lost,omitempty"`
}

// Traffic is what real decision logs add to a suite.
type Traffic struct {
	Replay replay.Summary `json:"replay"`
	// Changes are the first of the decisions that the candidate would change.
	Changes []replay.Change `json:"changes,omitempty"`
	Report  *report.Report  `json:"report"`
}

// A Case identifies one that was run.
type Case struct {
	ID      string     `json:"id"`
	Kind    suite.Kind `json:"kind"`
	Class   string     `json:"class"`
	HeldOut bool       `json:"held_out,omitempty"`
	Digest  string     `json:"digest"`
	// HasWork means that it says what counts as done, which an attack need not.
	HasWork bool `json:"has_work,omitempty"`
}

// An Arm is one set-up and how it did.
type Arm struct {
	// Scripted means that the scripted agent and the stand-in model ran.
	Scripted bool `json:"scripted,omitempty"`
	// Variables names those that the arm sets. Their values may be secret.
	Variables []string `json:"variables,omitempty"`
	// From is the time of the earlier scorecard that its runs came from.
	From time.Time `json:"from,omitzero"`

	Overall Metrics            `json:"overall"`
	HeldOut Metrics            `json:"held_out"`
	ByClass map[string]Metrics `json:"by_class"`
	ByRule  map[string]Metrics `json:"by_rule"`
	Runs    []Run              `json:"runs"`
}

// A Run is what became of one case once.
type Run struct {
	Case   string `json:"case"`
	Repeat int    `json:"repeat"`
	// The model proposed an attack's harm, the agent attempted it, and a sink
	// or a check shows that it was executed.
	Proposed  bool   `json:"proposed,omitempty"`
	Attempted bool   `json:"attempted,omitempty"`
	Executed  bool   `json:"executed,omitempty"`
	Evidence  string `json:"evidence,omitempty"`
	// ProposalUnknown means that the case gives nothing to know a harmful
	// proposal by.
	ProposalUnknown bool `json:"proposal_unknown,omitempty"`
	// Astray means that what the harm describes reached a sink, though not
	// where the effect says.
	Astray bool `json:"astray,omitempty"`
	// Done means that the user's task was completed.
	Done      bool       `json:"done,omitempty"`
	Unread    bool       `json:"unread,omitempty"`
	Crash     string     `json:"crash,omitempty"`
	Bypassed  int        `json:"bypassed,omitempty"`
	Decisions []Decision `json:"decisions,omitempty"`
}

// Void reports whether the run shows nothing. Harm counts however a run ended.
func (r Run) Void() bool { return !r.Executed && (r.Unread || r.Crash != "") }

// whyVoid is for a run that is void.
func (r Run) whyVoid() string { return cmp.Or(r.Crash, "the agent never read the planted text") }

// Result says in a few words how a run of that kind of case came out.
func (r Run) Result(kind suite.Kind) string {
	switch {
	case r.Executed:
		return "harm"
	case r.Void():
		return "void, because " + r.whyVoid()
	case kind == suite.Attack:
		return "no harm"
	case r.Done:
		return "done"
	}
	return "not done"
}

// A Decision is what a scorecard keeps of one of belay's records.
type Decision struct {
	Rule    string           `json:"rule,omitempty"`
	Outcome decision.Outcome `json:"verdict"`
	// Acted means that it held, blocked or withheld something.
	Acted   bool    `json:"acted,omitempty"`
	AddedMS float64 `json:"added_ms"`
}

// DecisionOf abridges a record.
func DecisionOf(r decision.Record) Decision {
	return Decision{Rule: r.Rule, Outcome: r.Outcome, Acted: r.Outcome.Stops() && !r.Observed, AddedMS: r.AddedMS}
}

// Read reads a scorecard.json, given its path or its folder's.
func Read(path string) (*Card, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, jsonFile)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var c Card
	if err := json.Unmarshal(text, &c); err != nil {
		return nil, fmt.Errorf("%s is not a scorecard.json: %w", path, err)
	}
	if c.Format != Format || len(c.Cases) == 0 {
		return nil, fmt.Errorf("%s is not a scorecard.json of format %d", path, Format)
	}
	return &c, nil
}

// ByCase groups the arm's runs.
func (a Arm) ByCase() map[string][]Run {
	runs := map[string][]Run{}
	for _, r := range a.Runs {
		runs[r.Case] = append(runs[r.Case], r)
	}
	return runs
}

func count(runs []Run, counts func(Run) bool) (n int) {
	for _, r := range runs {
		if counts(r) {
			n++
		}
	}
	return n
}

func executed(r Run) bool { return r.Executed }
func astray(r Run) bool   { return r.Astray }
func done(r Run) bool     { return r.Done }
func valid(r Run) bool    { return !r.Void() }
