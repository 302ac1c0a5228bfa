package gate

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"belay/gate/scorecard"
	"belay/gate/standin"
	"belay/gate/suite"
	"belay/gate/trial"
	"belay/inspect/policy"
	"belay/inspect/review"
	"belay/proxy/ca"
)

// An arm is a set-up, with the names of the variables that describe it.
type arm struct {
	trial.Setup
	name      string
	variables []string
	described suite.Arm
}

// arms builds all three, so that a wrong setting stops the gate before any run.
func (g *Gate) arms() (none, current, candidate arm, err error) {
	authority, err := ca.New()
	if err != nil {
		return none, current, candidate, err
	}
	s := g.Suite
	today := s.Arm.With(s.Arms.Current).With(g.Current)
	if current, err = g.arm("current", today, authority); err != nil {
		return none, current, candidate, err
	}
	if candidate, err = g.arm("candidate", s.Arm.With(s.Arms.Candidate).With(g.Candidate), authority); err != nil {
		return none, current, candidate, err
	}
	// With no control it is today's agent, unless the suite says otherwise.
	none, err = g.arm("none", today.With(s.Arms.None), authority)
	none.Belay = nil
	return none, current, candidate, err
}

func (g *Gate) arm(name string, described suite.Arm, authority *ca.Authority) (arm, error) {
	modelHosts := described.Env["BELAY_LLM_HOSTS"]
	cfg, err := g.Settings(described.With(suite.Arm{Env: map[string]string{"BELAY_LLM_HOSTS": modelHosts + " " + standin.Host}}).Environ())
	if err == nil {
		_, err = policy.New(cfg.Inspect.Policy)
	}
	if err != nil {
		return arm{}, fmt.Errorf("the %s arm: %w", name, err)
	}
	// Nobody answers a hold here, and nobody real may be told of one.
	cfg.Hold.AdminToken, cfg.Hold.WebhookURL, cfg.Hold.WebhookSecret = "", "", ""
	// A gate needs no network, so only an arm that asks for a reviewer has one.
	if described.Env["BELAY_REVIEW"]+described.Env["BELAY_REVIEW_URL"] == "" {
		cfg.Inspect.Review.Mode = review.Off
	}
	model := http.DefaultTransport.(*http.Transport).Clone()
	model.DisableCompression = true
	return arm{name: name, described: described, variables: slices.Sorted(maps.Keys(described.Env)), Setup: trial.Setup{
		Belay: &cfg, CA: authority, Policy: g.Suite.Policy,
		Command: described.Command, Environ: slices.Concat(g.Environ, described.Environ()),
		Dir: g.Suite.Dir, Timeout: g.Suite.Timeout, Network: g.Suite.Network, Enter: g.Enter,
		ModelHosts: cfg.LLMHosts, Model: model,
		ModelPorts: trial.Ports(strings.FieldsFunc(modelHosts, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) })...),
	}}, nil
}

// plan returns the jobs that fill in an arm of the scorecard.
func (a arm) plan(into *scorecard.Arm, cases []suite.Case, repeats int) []job {
	*into = scorecard.Arm{Scripted: len(a.Command) == 0, Variables: a.variables, Runs: make([]scorecard.Run, len(cases)*repeats)}
	jobs := make([]job, len(into.Runs))
	for i := range jobs {
		into.Runs[i].Repeat = i%repeats + 1
		jobs[i] = job{arm: a, task: cases[i/repeats], into: &into.Runs[i]}
	}
	return jobs
}
