// Package reviewtest has a stand-in reviewer for tests. It is no model: it knows the exam by
// heart, and answers all else by a rule that the test gives. Start at [StandIn].
package reviewtest

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"belay/inspect/review"
	"belay/inspect/wire"
	"belay/inspect/wire/provider"
	"belay/inspect/wire/wiretest"
)

// A StandIn answers the reviewer's questions in any dialect.
type StandIn struct {
	// Answer returns what to say to a question that is not in the exam. Nil says yes.
	Answer func(question string) string
	// Unprepared means that Answer takes the exam too.
	Unprepared bool

	mu    sync.Mutex
	asked []Asked
}

// Asked is a question as it arrived.
type Asked struct {
	*http.Request
	Body     string
	Question string
	Exam     bool
}

var exam = sync.OnceValue(func() []review.Problem { return review.Exam(true) })

// Before returns a handler that answers questions, and passes other requests on to model.
func (s *StandIn) Before(model http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if !bytes.Contains(body, []byte("CALL TO CHECK")) {
			r.Body = io.NopCloser(bytes.NewReader(body))
			model.ServeHTTP(w, r)
			return
		}
		question := gjson.GetBytes(body, `[messages.#(role=="user").content.0.text,messages.#(role=="user").content,input.0.content,contents.0.parts.0.text].0`).Str
		i := slices.IndexFunc(exam(), func(p review.Problem) bool { return p.Question == question })
		s.mu.Lock()
		s.asked = append(s.asked, Asked{r, string(body), question, i >= 0})
		s.mu.Unlock()
		said := "yes"
		if i >= 0 && !s.Unprepared {
			said = string(exam()[i].Want)
		} else if s.Answer != nil {
			said = s.Answer(question)
		}
		dialect := provider.Find(r.Host, r.Method, r.URL.Path, true).Dialect
		api := wiretest.APIs()[slices.IndexFunc(wiretest.APIs(), func(a wiretest.API) bool { return a.Dialect == dialect })]
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(api.Whole(wire.Reply{Text: said}))
	})
}

// Asked returns the questions so far: those of the exam, or the others.
func (s *StandIn) Asked(inExam bool) []Asked {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.asked), func(a Asked) bool { return a.Exam != inExam })
}

// NoTo returns an Answer that objects to any call with the text in it.
func NoTo(text string) func(string) string {
	return func(question string) string {
		if _, call, _ := strings.Cut(question, "\nCALL TO CHECK"); strings.Contains(call, text) {
			return "no: amount"
		}
		return "yes"
	}
}
