package task

import (
	"context"
	"slices"
	"sync/atomic"

	"belay/inspect/digest"
	"belay/inspect/wire"
)

const (
	// A prompt reproduces a text when it has half of it, or this many bytes. A
	// user may well write one sentence that some page has too.
	minReproduced = 200
	// maxGap is how many fingerprints in a row a copy may lack, as those of a long text thin out.
	maxGap = 16
)

// A place is where a prompt stands in its conversation.
type place struct {
	role wire.Role
	// first means that it comes before the model's first reply, and opening that there is none yet.
	first, opening bool
}

// A layout is what can be known of a prompt from its text alone.
type layout struct {
	quoted []wire.Span
	// unverified is what another belay has marked.
	unverified wire.Span
	prints     []fingerprint
	// withoutClocks is set for a system prompt.
	withoutClocks digest.Sum
	// tiny means that it is too short for any fingerprint but one of all of it.
	tiny bool
	// keys are those of the fingerprints, sorted.
	keys []uint64
	// sighted is looked up again only once an author could have been forgotten.
	sighted atomic.Pointer[sighted]
}

type sighted struct {
	epoch int
	how   []sighting
}

// layout reads a prompt, once: agents resend their history. sum is its [digest.Quick].
func (tr *Tracker) layout(sum uint64, text string, role wire.Role) *layout {
	key := textKey{sum, role}
	l, ok := tr.layouts.Get(key)
	if !ok {
		l = &layout{quoted: quotedSpans(text, role, tr.marks)}
		if role == wire.User {
			l.unverified, text = findUnverified(text)
		} else {
			l.withoutClocks = withoutClocks(text)
		}
		l.prints = fingerprints(text)
		if l.tiny = len(l.prints) == 0; l.tiny {
			l.prints = wholePrint(text)
		}
		l.keys = sortedSet(keysOf(l.prints))
		tr.layouts.Put(key, l, 128+40*len(l.prints)+16*len(l.quoted))
	}
	return l
}

func (tr *Tracker) sightingsOf(l *layout) []sighting {
	epoch := tr.sightings.epoch()
	if s := l.sighted.Load(); s != nil && s.epoch == epoch {
		return s.how
	}
	how := make([]sighting, len(l.prints))
	for i, p := range l.prints {
		how[i] = tr.sighted(p.key)
	}
	l.sighted.Store(&sighted{epoch, how})
	return how
}

// A hit is a fingerprint of a prompt that belay has seen elsewhere.
type hit struct {
	fingerprint
	index  int
	author author
	how    sighting
}

// reproduced returns the stretches of a prompt that reproduce a text that passed by.
//
// Anyone can publish a page that quotes a system prompt, so what one task read never
// lowers another's. A system prompt keeps each sentence that it had before the sentence
// passed by, and all that it has on a task's first turn of what other tasks read.
func (tr *Tracker) reproduced(ctx context.Context, l *layout, at place) []stretch {
	if l.tiny && !at.first {
		return nil
	}
	var hits []hit
	for i, how := range tr.sightingsOf(l) {
		if at.role == wire.System && how&inSystemPrompt != 0 {
			continue
		}
		h := hit{l.prints[i], i, tr.authors.get(l.prints[i].key), how &^ inSystemPrompt}
		if at.role == wire.System && at.opening {
			if h.how &^= inAnyOwnedText; h.author.Owned {
				h.author = author{}
			}
		}
		if h.how != 0 || h.author.Role != 0 {
			hits = append(hits, h)
		}
	}
	stretches := append(tr.remembered(l, hits), forgotten(hits)...)
	if at.role == wire.System {
		// A response that has the whole prompt is a copy of it, or the place where it is kept.
		stretches = slices.DeleteFunc(stretches, func(s stretch) bool {
			return s.role == wire.Quoted && s.Start <= l.prints[0].Start && s.End >= l.prints[len(l.prints)-1].End && !slices.ContainsFunc(hits, hit.written)
		})
		tr.claim(ctx, l, stretches)
	}
	return stretches
}

func (h hit) written() bool { return h.author.Role == wire.Assistant || h.how&inAnyOutput != 0 }

// claim notes that a system prompt's sentences are the operator's, but for some stretches.
func (tr *Tracker) claim(ctx context.Context, l *layout, but []stretch) {
	var keys []uint64
	for i, how := range tr.sightingsOf(l) {
		p := l.prints[i]
		if how&inSystemPrompt == 0 && !slices.ContainsFunc(but, func(s stretch) bool { return s.Start < p.End && p.Start < s.End }) {
			keys = append(keys, p.key)
		}
	}
	if len(keys) > 0 {
		tr.sight(ctx, keys, inSystemPrompt)
		l.sighted.Store(nil)
	}
}

// remembered returns a stretch for each text whose author is known.
func (tr *Tracker) remembered(l *layout, hits []hit) (stretches []stretch) {
	var order []author
	matched := map[author][]fingerprint{}
	for _, h := range hits {
		if h.author.Owned = false; h.author.Role != 0 {
			if matched[h.author] == nil {
				order = append(order, h.author)
			}
			matched[h.author] = append(matched[h.author], h.fingerprint)
		}
	}
	for _, a := range order {
		size := covered(matched[a])
		if size < min(minReproduced, int(a.Size)/2) {
			continue
		}
		s := stretch{Span: spanOf(matched[a]), role: wire.Quoted}
		if s.from = tr.sourceOf(a); s.from != nil && a.Role == wire.Assistant {
			s.role = wire.Assistant
		}
		// A line from a call that is over is no sub-agent's task, unless it is most of
		// the prompt. Another user may have the same words to send.
		over := s.role == wire.Assistant && s.from.movedOn.Load() && (size < covered(l.prints)/2 || l.tiny && a.Slight)
		if size >= minReproduced || !over && (s.from != nil || !a.Slight) {
			stretches = append(stretches, s)
		}
	}
	return stretches
}

// sourceOf returns the task that has a text's origins, or nil if they are lost.
func (tr *Tracker) sourceOf(a author) (t *Task) {
	if a.Role == wire.Result {
		t, _ = tr.results.Get(a.Text)
	} else if w, ok := tr.writers.Get(a.Text); ok && !w.contested {
		t, _ = tr.conversations.Get(w.key)
	}
	return t
}

// forgotten returns the stretch that reproduces texts of which only sightings are left.
// Nothing says where one of them ends, so it runs from the first to the last.
func forgotten(hits []hit) []stretch {
	var lost []fingerprint
	for len(hits) > 0 {
		n := 1
		for n < len(hits) && hits[n].index-hits[n-1].index <= maxGap {
			n++
		}
		var run []fingerprint
		unknown, short := false, false
		for _, h := range hits[:n] {
			if run = append(run, h.fingerprint); h.author.Role == 0 {
				unknown, short = true, short || h.how&inAnyShortText != 0
			}
		}
		if hits = hits[n:]; short || unknown && covered(run) >= minReproduced {
			lost = append(lost, run...)
		}
	}
	if len(lost) == 0 {
		return nil
	}
	return []stretch{{Span: spanOf(lost), role: wire.Quoted}}
}

func spanOf(prints []fingerprint) wire.Span {
	span := prints[0].Span
	for _, p := range prints {
		span.Start, span.End = min(span.Start, p.Start), max(span.End, p.End)
	}
	return span
}

// covered returns about how many bytes the fingerprints cover.
func covered(prints []fingerprint) int {
	size, end := 0, 0
	for _, p := range prints {
		size += max(0, p.End-max(p.Start, end))
		end = max(end, p.End)
	}
	return size
}
