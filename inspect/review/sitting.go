package review

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"belay/inspect/decision"
	"belay/inspect/store"
)

// A pass is good for passFor. A failure is tried again sooner, since a model's answers vary.
const (
	passFor = 30 * 24 * time.Hour
	failFor = 24 * time.Hour
)

var exams = store.Table{Name: "exams", TTL: passFor, Sharing: store.Latest}

const resultFormat = 1

// A result is an exam's outcome as it is stored.
type result struct {
	Format  int       `json:"format"`
	Passed  bool      `json:"passed"`
	Grade   string    `json:"grade"`
	Expires time.Time `json:"expires"`
}

// A sitting is one exam. Calls wait for it only until its deadline.
type sitting struct {
	done     chan struct{}
	deadline time.Time
}

// Prepare has the model sit its exam in the background, unless there is a result already.
func (r *Reviewer) Prepare() {
	if r == nil {
		return
	}
	m := r.model
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sitting != nil && (m.retry.IsZero() || time.Now().Before(m.retry)) || m.sitting == nil && m.standing != unexamined {
		return
	}
	sitting := &sitting{make(chan struct{}), time.Now().Add(r.service.cfg.Wait)}
	m.sitting, m.retry = sitting, time.Time{}
	go func() {
		defer close(sitting.done)
		m.settle(r.examine())
	}()
}

func (m *model) settle(found result, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch m.retry = found.Expires; {
	case err != nil:
		m.pause = min(max(2*m.pause, 5*time.Second), 10*time.Minute)
		m.retry, m.why = time.Now().Add(m.pause), "its exam could not be held: "+causeOf(err)
	case found.Passed:
		m.standing = believed
	default:
		m.standing, m.why = rejected, "it failed the exam: "+found.Grade
	}
}

func (m *model) awaitExam(ctx context.Context) {
	m.mu.Lock()
	sitting, standing := m.sitting, m.standing
	m.mu.Unlock()
	if standing != unexamined {
		return
	}
	ctx, cancel := context.WithDeadline(ctx, sitting.deadline)
	defer cancel()
	select {
	case <-sitting.done:
	case <-ctx.Done():
	}
}

// examine returns the stored result, or else holds the exam, stores the result and logs it.
func (r *Reviewer) examine() (result, error) {
	s := r.service
	key := fmt.Sprintf("%x", sha256.Sum256([]byte(r.model.key+wording+string(examFile))))
	if found, ok := s.stored(key); ok {
		return found, nil
	}
	grade, err := Sit(s.life, r.send, Exam(false))
	record := &decision.Record{Layer: decision.Itself, Reviewer: r.model.name, Decision: decision.Decision{Outcome: decision.Allow}}
	defer func() {
		if s.life.Err() == nil {
			s.log.Write(record)
		}
	}()
	if err != nil {
		record.Rule, record.Cause = "exam-not-held", causeOf(err)
		return result{}, err
	}
	found := result{resultFormat, true, grade.String(), time.Now().Add(passFor)}
	record.Rule, record.Cause = "exam-passed", found.Grade
	record.Facts = &decision.Facts{Review: &decision.Answers{Tokens: grade.Tokens}}
	if !grade.Passed() {
		found.Passed, found.Expires, record.Rule = false, time.Now().Add(failFor), "exam-failed"
	}
	// A result that is not kept costs only another exam.
	data, _ := json.Marshal(found)
	_ = s.store.Put(s.life, exams, map[string][]byte{key: data})
	if s.cfg.ExamDir != "" && os.MkdirAll(s.cfg.ExamDir, 0o700) == nil {
		_ = renameio.WriteFile(filepath.Join(s.cfg.ExamDir, key), data, 0o600)
	}
	return found, nil
}

func (s *Service) stored(key string) (found result, ok bool) {
	var data []byte
	if values, err := s.store.Get(s.life, exams, key); err == nil {
		data = values[0]
	}
	if data == nil && s.cfg.ExamDir != "" {
		data, _ = os.ReadFile(filepath.Join(s.cfg.ExamDir, key))
	}
	return found, json.Unmarshal(data, &found) == nil && found.Format == resultFormat && time.Now().Before(found.Expires)
}
