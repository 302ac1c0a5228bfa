package judge

import (
	"context"
	"fmt"
	"math/bits"

	"belay/inspect/endpoint"
)

// systemOne asks a decision model, such as clef, one question about one field.
type systemOne struct {
	*endpoint.Endpoint
	model    string
	question question
	// high is the score that settles a passage even if only part was read.
	high float64
}

const ollamaPort = "11434"

func (s systemOne) score(ctx context.Context, about state) (float64, *Failure) {
	body := map[string]any{"model": s.model, "state": about, "questions": map[string]question{"injection": s.question}}
	if s.URL.Port() == ollamaPort {
		// Reloading the model takes longer than a turn waits, so it stays for
		// good. Other servers refuse this field.
		body["keep_alive"] = -1
	}
	reply, failure := s.Post(ctx, endpoint.Encode(body))
	if failure != nil {
		return 0, failed(failure)
	}
	if wrapped := reply.Get("result"); wrapped.IsObject() { // Cloudflare
		reply = wrapped
	}
	answer := reply.Get("answers.injection.noul")
	if !endpoint.IsProbability(answer) {
		return 0, failed(endpoint.Expected("a probability at answers.injection.noul", reply.Raw))
	}
	if read := int(reply.Get("usage.input_tokens").Int()); answer.Num < s.high && truncated(about.Text, read) {
		return 0, &Failure{Cause: TooLarge, Truncated: true, Detail: fmt.Sprintf("the server read only %d tokens", read)}
	}
	return answer.Num, nil
}

// truncated guesses from the number of tokens that a server read whether it
// cut the text short: it is well under a low estimate, or exactly the kind of
// number that limits are. A wrong guess costs only further calls.
func truncated(text string, read int) bool {
	const smallestLimit = 500
	return read >= smallestLimit && (read < min(Tokens(text), len(text)/4)*3/4 || bits.OnesCount(uint(read)) == 1)
}
