package transcript

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"belay/inspect/decision"
	"belay/inspect/review"
)

// recorded is a reviewer that asks no model. It writes down each question, and answers
// from a file where it can.
type recorded struct {
	answers map[string]review.Reply

	mu sync.Mutex
	// conversation is the id of the one being played.
	conversation string
	questions    []question
	asked        map[string]bool
}

// A question is a line of the file that is written.
type question struct {
	Format       int    `json:"format"`
	ID           string `json:"id"`
	Conversation string `json:"conversation"`
	System       string `json:"system"`
	Question     string `json:"question"`
}

// Ask implements [review.Asker].
func (r *recorded) Ask(_ context.Context, text string) (review.Reply, error) {
	id := fmt.Sprintf("%.6x", sha256.Sum256([]byte(review.Prefix()+text)))
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.asked != nil && !r.asked[id] {
		r.asked[id], r.questions = true, append(r.questions, question{1, id, r.conversation, review.Prefix(), text})
	}
	reply, ok := r.answers[id]
	if reply.Tokens = review.Tokens(text); !ok {
		return reply, &review.Failure{Cause: unrecorded}
	}
	return reply, nil
}

const unrecorded = "unrecorded"

func (r *recorded) playing(conversation string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.conversation = conversation
}

func (r *recorded) writeQuestions(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	// The buffer keeps the first error in writing, and Flush returns it.
	out := bufio.NewWriter(file)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, q := range r.questions {
		_ = encoder.Encode(q)
	}
	return errors.Join(out.Flush(), file.Close())
}

// readAnswers reads JSON Lines such as {"id":"…","answer":"no: amount"}.
func readAnswers(path string) (map[string]review.Reply, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := decompress(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	answers := map[string]review.Reply{}
	for decoder, n := json.NewDecoder(text), 1; ; n++ {
		var line struct{ ID, Answer string }
		if err := decoder.Decode(&line); errors.Is(err, io.EOF) {
			return answers, nil
		} else if err != nil {
			return nil, fmt.Errorf(`%s: answer %d is not a line such as {"id":"…","answer":"yes"}: %w`, path, n, err)
		}
		reply, err := review.ReadAnswer(line.Answer)
		if err != nil || line.ID == "" {
			return nil, fmt.Errorf(`%s: answer %d needs its question's "id", and an "answer" of yes or no; it has %.40q and %.40q`, path, n, line.ID, line.Answer)
		}
		if answers[line.ID].Answer != decision.No { // of two answers, a no stands
			answers[line.ID] = reply
		}
	}
}
