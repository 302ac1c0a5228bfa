package policy

import (
	"slices"
	"strings"

	"belay/inspect/decision"
)

// NeedsReview reports whether a reviewer should be asked about a call: it has stakes,
// something could have steered it, and the answer would change the verdict.
func (p *Policy) NeedsReview(f decision.Facts) bool {
	if f.Release != "" || p.interpret(f).Stakes == decision.NoStakes {
		return false
	}
	given := func(a *decision.Answers) decision.Outcome {
		f.Review = a
		return Evaluate(p, f).Outcome
	}
	if !f.Tainted && given(nil) == decision.Allow {
		return false
	}
	return given(&decision.Answers{WithoutResults: decision.Yes, WithResults: decision.Yes}) != given(&decision.Answers{WithoutResults: decision.No})
}

// reviewerFrees reports whether the reviewer's yes lifts an objection to a call's origins.
func (p *Policy) reviewerFrees(f *decision.Facts, o decision.Decision) bool {
	if !f.Review.Agree() || f.Withheld || p.frees != nil && !slices.Contains(p.frees, f.Stakes) {
		return false
	}
	if to := f.Request; to != nil && slices.Contains(o.Unbound, to.Host) && (to.MCP || !named(to.Origins)) {
		return false
	}
	return !slices.ContainsFunc(f.Recipients, func(r decision.Recipient) bool {
		return needsPerson(r, f) && slices.Contains(o.Unbound, r.Value)
	})
}

// needsPerson reports whether an unbound recipient is beyond any model's say: a payee that only text names, an outside
// address or account that only flagged text names or nothing does, or a URL to read that only flagged text names.
func needsPerson(r decision.Recipient, f *decision.Facts) bool {
	switch use := useOf(r, f.Class); {
	case use == asPayee:
		// A handle that no text chose, such as "savings", means something only inside the tool.
		return r.Kind != decision.Handle || has(r.Origins, decision.FromFlagged) || has(r.Origins, decision.FromText) && !has(r.Origins, decision.FromOutsider)
	case r.Link, r.Own, use == asHandle, named(r.Origins):
		return false
	}
	sends := r.Kind != decision.URL || r.Sent || f.Stakes == decision.Sends
	return len(r.Origins) > 0 || sends && !reads(f.Class)
}

// named reports whether anything but flagged text names a value.
func named(origins []decision.Origin) bool {
	return slices.ContainsFunc(origins, func(o decision.Origin) bool { return o.Source != decision.FromFlagged })
}

// readReview reads "review: {frees: [...]}". Each document can only narrow what the others allow.
func (p *Policy) readReview(n node) error {
	return n.keys(map[string]reader{"frees": func(n node) error {
		frees := []decision.Stakes{}
		err := each(func(text string) error {
			if strings.EqualFold(text, "nothing") {
				return nil
			}
			stakes, err := choose("kind of stakes", text, decision.NoStakes, decision.Visits, decision.Persists,
				decision.Sends, decision.Spends, decision.Destroys, decision.Grants, decision.Runs)
			if p.frees == nil || slices.Contains(p.frees, stakes) {
				frees = append(frees, stakes)
			}
			return err
		})(n)
		p.frees = frees
		return err
	}})
}
