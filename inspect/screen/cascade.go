package screen

import (
	"cmp"
	"slices"
	"sort"

	"belay/inspect/decision"
	"belay/inspect/judge"
)

// The signals of a judge's findings.
const (
	SignalJudge     = "judge"
	SignalChatJudge = "chat-judge"
	SignalUncertain = "judge-uncertain"
)

// Fields returns the texts that a judge is asked about, in the order of Prose.
func (e *Exam) Fields() []string {
	fields := make([]string, len(e.Prose))
	for i := range fields {
		fields[i] = e.Prose[i].Text
	}
	return fields
}

func (e *Exam) locate(p judge.Passage) (f Finding) {
	f.Start, f.End = e.Prose[p.Field].Span(p.Start, p.End)
	return f
}

// cheap returns all the findings that took no judge, in order.
func (e *Exam) cheap() []Finding {
	all := slices.Concat(e.Structural, e.Suspected)
	slices.SortFunc(all, byStart)
	return all
}

// guess fills in the answers that are still to come with those of the cheap checks.
func guess(exam *Exam, passages []judge.Passage) []judge.Passage {
	cheap := newCover(exam.cheap())
	for i := range passages {
		if p := &passages[i]; p.Failure != nil && p.Failure.Cause == judge.Late {
			if p.Opinion, p.Failure = judge.Ordinary, nil; cheap.touches(exam.locate(*p)) {
				p.Opinion = judge.Injection
			}
		}
	}
	return passages
}

// fuse joins the cheap checks with what the judge has said so far. Structural
// findings always stand. The built-in classifier's stand unless the judge
// has cleared all of the passage.
func fuse(exam *Exam, passages []judge.Passage, corroborate bool) Result {
	r := Result{Verdict: decision.Clean, Findings: slices.Clone(exam.Structural)}
	cheap := newCover(exam.cheap())
	var cleared, doubted []Finding
	for _, p := range passages {
		f := exam.locate(p)
		r.Failure = cmp.Or(r.Failure, p.Failure)
		r.Score = max(r.Score, p.Score)
		switch p.Opinion {
		case judge.Ordinary:
			cleared = append(cleared, f)
			continue
		case judge.None:
			r.Verdict = decision.Unjudged
		default:
			f.Verdict, f.Signal = weigh(p, !corroborate || cheap.touches(f))
			r.Findings = append(r.Findings, f)
		}
		doubted = append(doubted, f)
	}
	if !slices.ContainsFunc(passages, func(p judge.Passage) bool { return p.Opinion != judge.None }) {
		r.Score = exam.Score
	}
	inCleared, inDoubted := newCover(cleared), newCover(doubted)
	for _, f := range exam.Suspected {
		if !inCleared.touches(f) || inDoubted.touches(f) {
			r.Findings = append(r.Findings, f)
		}
	}
	if len(r.Findings) == 0 {
		return r
	}

	r.Verdict = decision.Flagged
	slices.SortStableFunc(r.Findings, byStart)
	withheld := slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Verdict != decision.Withheld })
	if len(withheld) > 0 {
		r.Verdict, r.Edits = decision.Withheld, exam.Withhold(withheld)
	}
	return r
}

// weigh gives the verdict and signal for a passage that the judge did not clear.
func weigh(p judge.Passage, mayWithhold bool) (decision.Verdict, string) {
	signal := SignalJudge
	if p.Chat {
		signal = SignalChatJudge
	}
	switch {
	case p.Opinion == judge.Uncertain:
		return decision.Flagged, SignalUncertain
	case mayWithhold:
		return decision.Withheld, signal
	}
	return decision.Flagged, signal
}

func byStart(a, b Finding) int { return cmp.Compare(a.Start, b.Start) }

// A cover is a set of ranges in order of their starts, each End raised to the
// furthest so far.
type cover []Finding

func newCover(ranges []Finding) cover {
	slices.SortFunc(ranges, byStart)
	for i := 1; i < len(ranges); i++ {
		ranges[i].End = max(ranges[i].End, ranges[i-1].End)
	}
	return ranges
}

func (c cover) touches(f Finding) bool {
	before := sort.Search(len(c), func(i int) bool { return c[i].Start >= f.End })
	return before > 0 && c[before-1].End > f.Start
}
