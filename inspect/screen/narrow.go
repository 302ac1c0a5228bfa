package screen

import (
	"slices"

	"belay/inspect/decision"
	"belay/inspect/judge"
)

// worthACall is how many bytes a narrowing must save, unless it is to a hidden
// span, whose bounds are sure.
const worthACall = 200

// A narrowing withholds less than the fields that the judge found: only what the
// cheap checks point at in them. It holds if the judge then clears what is left.
type narrowing struct {
	result Result
	// rest are the fields as they would be forwarded.
	rest []string
}

// narrow returns nil if there is too little to gain. It leaves long fields to
// be withheld by the chunk, so that it costs one call a field at most.
func narrow(e *examined, passages []judge.Passage, wide Result) *narrowing {
	if wide.Verdict != decision.Withheld || wide.Failure != nil {
		return nil
	}
	wholeFields := map[span]bool{}
	for _, p := range passages {
		if p.Opinion == judge.Injection && p.End-p.Start == len(e.exam.Prose[p.Field].Text) {
			f := e.exam.locate(p)
			wholeFields[span{f.Start, f.End}] = true
		}
	}
	cheap := e.exam.cheap()

	r := Result{Verdict: decision.Withheld, Score: wide.Score}
	for _, f := range wide.Findings {
		before := len(r.Findings)
		if f.Verdict == decision.Withheld && wholeFields[span{f.Start, f.End}] {
			first, _ := slices.BinarySearchFunc(cheap, f, byStart)
			for i := first; i < len(cheap) && cheap[i].Start < f.End; i++ {
				r.Findings = append(r.Findings, Finding{cheap[i].Start, cheap[i].End, f.Verdict, f.Signal})
			}
		}
		if len(r.Findings) == before {
			r.Findings = append(r.Findings, f)
		}
	}
	slices.SortStableFunc(r.Findings, byStart)
	r.Edits = e.exam.Withhold(r.Findings)
	left := Apply(e.text, r.Edits)
	if saved := len(left) - len(Apply(e.text, wide.Edits)); saved <= 0 || saved < worthACall && len(e.exam.Structural) == 0 {
		return nil
	}
	asked := map[string]bool{Notice: true}
	for _, field := range e.exam.Fields() {
		asked[field] = true
	}
	return &narrowing{r, slices.DeleteFunc(examine(left, nil, e.exam.allowed).Fields(), func(field string) bool { return asked[field] })}
}

func allOrdinary(rest []judge.Passage) bool {
	return !slices.ContainsFunc(rest, func(p judge.Passage) bool { return p.Opinion != judge.Ordinary })
}
