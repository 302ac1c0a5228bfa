// Package review asks a model whether the user wanted a call. Start at [New], get the
// task's reviewer from [Service.For], and give it a [Case] with [Reviewer.Start].
//
// It only collects answers. Package policy says what they may hold or free.
package review

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/inspect/cache"
	"belay/inspect/decision"
	"belay/inspect/endpoint"
	"belay/inspect/store"
	"belay/inspect/visible"
)

const (
	// maxAsking bounds the questions that are under way.
	maxAsking = 64
	// askTimeout outlasts a call's wait, since hanging up on a server aborts its loading of the model.
	askTimeout = 2 * time.Minute
	maxAnswers = 8192
	maxModels  = 256
)

// A Service holds what all tasks share: the models' standing, and the answers. It is safe
// for concurrent use.
type Service struct {
	cfg   Config
	store store.Store
	log   *decision.Log

	named   *Reviewer
	models  *cache.Cache[string, *model]
	answers *cache.Cache[[sha256.Size]byte, *asking]
	slots   chan struct{}

	life context.Context
	stop context.CancelFunc
}

// New returns a service that keeps exam results in s, and logs them. Close it when done.
func New(cfg Config, s store.Store, log *decision.Log) (*Service, error) {
	v := &Service{cfg: cfg, store: s, log: log, slots: make(chan struct{}, maxAsking)}
	v.life, v.stop = context.WithCancel(context.Background())
	if cfg.Mode != Auto {
		return v, nil
	}
	if cfg.Wait <= 0 {
		return nil, fmt.Errorf("BELAY_REVIEW_WAIT is %v: it must be more than 0", cfg.Wait)
	}
	asker, name, err := cfg.Named()
	if err != nil {
		return nil, err
	}
	if asker != nil {
		v.named = &Reviewer{v, &model{name: name, standing: believed}, func() Asker { return asker }}
	}
	v.models = cache.New[string, *model](cache.Entries(maxModels))
	v.answers = cache.New[[sha256.Size]byte, *asking](cache.Entries(maxAnswers))
	return v, nil
}

// Close abandons the questions that are under way.
func (s *Service) Close() { s.stop() }

// Shed forgets the answers that have not been used for some minutes.
func (s *Service) Shed() {
	if s.answers != nil {
		s.answers.Shrink(0, 0, 5*time.Minute)
	}
}

// Borrows reports whether the agent's own model is to review.
func (s *Service) Borrows() bool { return s.cfg.Mode == Auto && s.named == nil }

// A Reviewer is a model with a credential for it. A nil Reviewer is none.
type Reviewer struct {
	service *Service
	model   *model
	asker   func() Asker
}

// For returns the reviewer of a task whose agent made this request, which may be nil.
func (s *Service) For(l *Loan) *Reviewer {
	if !s.Borrows() || l == nil {
		return s.named
	}
	u, form := l.place()
	unfit := ""
	switch {
	case l.isSubscription():
		unfit = "the agent is signed in to a subscription, which belay never borrows"
	case form == nil:
		unfit = "its API takes no question at this path"
	case l.Unsigned:
		unfit = "belay has no AWS credentials to sign a question with"
	}
	key := u.Scheme + "://" + u.Host + u.Path + " " + l.model()
	m, _ := s.models.GetOrPut(key+unfit, 0, func() *model {
		m := &model{key: key, name: modelName(u, l.model())}
		if unfit != "" {
			m.standing, m.why = rejected, unfit
		}
		return m
	})
	return &Reviewer{s, m, sync.OnceValue(func() Asker {
		return remote{&endpoint.Endpoint{Form: form, URL: u, Header: l.header(), Routing: l.Routing, Send: l.Send, Option: &m.option}}
	})}
}

// Name returns the model's name if it is believed, and else [decision.BuiltIn].
func (r *Reviewer) Name() string {
	if r == nil || r.model.state() != believed {
		return decision.BuiltIn
	}
	return r.model.name
}

// Available reports whether the reviewer is believed, or may yet be.
func (r *Reviewer) Available() bool { return r != nil && r.model.state() != rejected }

func (s *Service) known() []*model {
	switch {
	case s.named != nil:
		return []*model{s.named.model}
	case s.models == nil:
		return nil
	}
	return slices.SortedFunc(s.models.Values(), func(a, b *model) int { return strings.Compare(a.name, b.name) })
}

// InForce reports whether any model is believed and answering.
func (s *Service) InForce() bool {
	return slices.ContainsFunc(s.known(), func(m *model) bool { return m.state() == believed && !m.resting() })
}

// Describe says in a line who decides the calls with stakes.
func (s *Service) Describe() string {
	if s.cfg.Mode != Auto {
		return "review is off, so the built-in decision stands."
	}
	var lines []string
	for _, m := range s.known() {
		lines = append(lines, m.describe())
	}
	if lines == nil {
		return "the agent's own model reviews calls with stakes, on the agent's key, once it has passed an exam. BELAY_REVIEW=off stops this."
	}
	return visible.Line(strings.Join(slices.Compact(lines), " "))
}
