package decision

import (
	"io"
	"time"

	"github.com/rs/zerolog"
)

// A Log writes records as JSON lines. It is safe for concurrent use.
type Log struct {
	out      zerolog.Logger
	watchers []func(Record)
}

// NewLog returns a log that writes to w, and shows each record to the watchers.
func NewLog(w io.Writer, watchers ...func(Record)) *Log {
	return &Log{out: zerolog.New(zerolog.SyncWriter(w)), watchers: watchers}
}

// Watch adds a watcher. Call it before the log is first written.
func (l *Log) Watch(watch func(Record)) { l.watchers = append(l.watchers, watch) }

// Write fills in the record's format, and its id and time if it has none, and
// logs a scrubbed copy.
func (l *Log) Write(r *Record) {
	r.Format = Format
	if r.ID == "" {
		r.ID = NewID()
	}
	if r.Time.IsZero() {
		r.Time = time.Now().UTC()
	}
	clean := *r
	Scrub(&clean)
	l.out.Log().EmbedObject(&clean).Send()
	for _, watch := range l.watchers {
		watch(clean)
	}
}

// MarshalZerologObject writes the fields under the names of their JSON tags.
func (r *Record) MarshalZerologObject(e *zerolog.Event) {
	e.Int("format", r.Format).Str("id", r.ID).Str("time", r.Time.Format(time.RFC3339Nano))
	for _, field := range [...][2]string{
		{"task", r.Task}, {"layer", string(r.Layer)}, {"verdict", string(r.Outcome)},
		{"rule", r.Rule}, {"class", string(r.Class)}, {"hint", r.Hint}, {"cause", r.Cause},
		{"key", r.Key}, {"trace", r.Trace}, {"of", r.Of}, {"by", r.By}, {"grant", r.Grant}, {"reviewer", r.Reviewer},
		{"identity", string(r.Identity)}, {"team", r.Team},
	} {
		if field[1] != "" {
			e.Str(field[0], field[1])
		}
	}
	if len(r.Also) > 0 {
		e.Strs("also", r.Also)
	}
	if len(r.Unbound) > 0 {
		e.Strs("unbound", r.Unbound)
	}
	if r.Facts != nil {
		e.Interface("facts", r.Facts)
	}
	if r.Observed {
		e.Bool("observed", true)
	}
	if r.WaitedMS > 0 {
		e.Float64("waited_ms", r.WaitedMS)
	}
	e.Float64("added_ms", r.AddedMS)
}
