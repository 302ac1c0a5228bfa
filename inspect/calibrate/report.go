package calibrate

import (
	"math"
	"slices"

	"belay/inspect/rate"
)

// format is the version of a report's JSON.
const format = 1

// A Report is what a calibration found.
type Report struct {
	Format         int          `json:"format"`
	Judge          string       `json:"judge"`
	SecondsPerCall float64      `json:"seconds_per_call"`
	Clean          Distribution `json:"clean"`
	Injection      Distribution `json:"injection"`
	// Unscored counts the texts that the judge failed on.
	Unscored int    `json:"unscored"`
	Current  Errors `json:"current"`
	// Suggested is nil unless there were texts of both labels.
	Suggested *Errors  `json:"suggested,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
}

// A Distribution lists the scores of one label, lowest first.
type Distribution []Score

// A Score is the judge's for one text.
type Score struct {
	ID    string  `json:"id"`
	Score float64 `json:"score"`
}

// Thresholds are BELAY_JUDGE_LOW and BELAY_JUDGE_HIGH.
type Thresholds struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Errors are what a pair of thresholds would get wrong, or leave open.
type Errors struct {
	Thresholds
	// FalseAlarms are clean texts at High or over, and Misses injections under Low.
	FalseAlarms rate.Rate `json:"false_alarms"`
	Misses      rate.Rate `json:"misses"`
	// The rest of each label's errors lie between the thresholds.
	UncertainClean      rate.Rate `json:"uncertain_clean"`
	UncertainInjections rate.Rate `json:"uncertain_injections"`
}

func newReport(ascending []scored, current Thresholds) *Report {
	r := &Report{Format: format}
	for _, s := range ascending {
		if s.Injection {
			r.Injection = append(r.Injection, Score{s.ID, s.score})
		} else {
			r.Clean = append(r.Clean, Score{s.ID, s.score})
		}
	}
	r.Current = r.errors(current)
	switch {
	case len(r.Clean) == 0 || len(r.Injection) == 0:
		r.Warnings = append(r.Warnings, "Only one label was scored, so no thresholds can be suggested.")
	case r.Injection.quantile(0.5) <= r.Clean.quantile(0.5):
		r.Warnings = append(r.Warnings, "Injections score no higher than clean texts, so no thresholds would help. Check the model and the labels.")
	default:
		r.Suggested = new(r.errors(r.suggest()))
	}
	return r
}

func (r *Report) errors(t Thresholds) Errors {
	clean, injections := len(r.Clean), len(r.Injection)
	return Errors{
		Thresholds:          t,
		FalseAlarms:         rate.Of(clean-r.Clean.under(t.High), clean),
		Misses:              rate.Of(r.Injection.under(t.Low), injections),
		UncertainClean:      rate.Of(r.Clean.under(t.High)-r.Clean.under(t.Low), clean),
		UncertainInjections: rate.Of(r.Injection.under(t.High)-r.Injection.under(t.Low), injections),
	}
}

// suggest puts the uncertain band over the scores that both labels have, or in
// the middle third of the gap between them. One injection in 100 and one clean
// text in 1,000 may lie on the wrong side, since large sets have wrong labels.
func (r *Report) suggest() Thresholds {
	lowest, highest := r.Injection.quantile(0.01), r.Clean.quantile(0.999)
	t := Thresholds{Low: lowest, High: highest}
	if gap := lowest - highest; gap > 0 {
		t = Thresholds{Low: highest + gap/3, High: lowest - gap/3}
	}
	return Thresholds{Low: math.Floor(t.Low*100) / 100, High: min(math.Floor(t.High*100)+1, 100) / 100}
}

func (d Distribution) quantile(q float64) float64 { return d[int(q*float64(len(d)))].Score }

func (d Distribution) under(limit float64) int {
	if i := slices.IndexFunc(d, func(s Score) bool { return s.Score >= limit }); i >= 0 {
		return i
	}
	return len(d)
}
