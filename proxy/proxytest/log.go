package proxytest

import (
	"slices"
	"time"

	"belay/inspect/decision"
)

type logWriter struct{ *Rig }

func (w logWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.Write(p)
}

func (r *Rig) record(record decision.Record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.records = append(r.records, record)
	r.logged.Broadcast()
}

// Log returns the decision log as it was written.
func (r *Rig) Log() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

// Records returns the records that have one of the verdicts, or all if none is given.
func (r *Rig) Records(verdicts ...decision.Outcome) []decision.Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.records), func(record decision.Record) bool {
		return len(verdicts) > 0 && !slices.Contains(verdicts, record.Outcome)
	})
}

// Await returns the first record with the verdict, once there is one.
func (r *Rig) Await(verdict decision.Outcome) decision.Record {
	r.t.Helper()
	const patience = 30 * time.Second
	deadline := time.Now().Add(patience)
	defer time.AfterFunc(patience, r.logged.Broadcast).Stop()
	r.mu.Lock()
	defer r.mu.Unlock()
	for time.Now().Before(deadline) {
		if i := slices.IndexFunc(r.records, func(record decision.Record) bool { return record.Outcome == verdict }); i >= 0 {
			return r.records[i]
		}
		r.logged.Wait()
	}
	r.t.Fatalf("no %s record in:\n%s", verdict, &r.log)
	return decision.Record{}
}
