package judge

import (
	"errors"
	"fmt"
	"time"

	"github.com/caarlos0/env/v11"
)

// Config says which judges to ask, and how. The zero value means no judge; to
// set one up in code, start from [Defaults].
type Config struct {
	URL   string `env:"JUDGE_URL" help:"Full URL of the decision endpoint; a path that ends in /predict is a classifier."`
	Model string `env:"JUDGE_MODEL" envDefault:"clef" help:"The decision model."`
	Key   string `env:"JUDGE_KEY" secret:"true" help:"Bearer token for the decision endpoint."`
	Label string `env:"JUDGE_LABEL" help:"A /predict classifier's label for an injection, if it is not one of the usual ones."`

	Question string `env:"JUDGE_QUESTION" help:"Replaces belay's question. Calibrate afterwards."`
	True     string `env:"JUDGE_TRUE" help:"Replaces the description of a text for which the answer is yes."`
	False    string `env:"JUDGE_FALSE" help:"Replaces the description of a text for which the answer is no."`

	Low  float64 `env:"JUDGE_LOW" envDefault:"0.3" help:"A score under this is clean."`
	High float64 `env:"JUDGE_HIGH" envDefault:"0.7" help:"A score of this or more is an injection; between the two it is uncertain."`

	ChatURL   string `env:"CHAT_JUDGE_URL" help:"Full URL of the chat endpoint that judges uncertain texts; a path that ends in /messages is Anthropic's."`
	ChatModel string `env:"CHAT_JUDGE_MODEL" help:"The chat judge's model."`
	ChatKey   string `env:"CHAT_JUDGE_KEY" secret:"true" help:"The chat judge's API key."`

	ChatConcurrency int `env:"CHAT_JUDGE_CONCURRENCY" envDefault:"4" help:"Calls to the chat judge at once, over all pods that share a store."`

	Wait        time.Duration `env:"JUDGE_WAIT" envDefault:"10s" help:"How long a turn waits for verdicts."`
	Timeout     time.Duration `env:"JUDGE_TIMEOUT" envDefault:"30s" help:"How long one call to a judge may take."`
	Concurrency int           `env:"JUDGE_CONCURRENCY" envDefault:"1" help:"Calls to the decision endpoint at once, over all pods that share a store. Ollama serves one."`
	Queue       int           `env:"JUDGE_QUEUE" envDefault:"4096" help:"Most passages of live traffic that may wait for a judge."`
	ChunkTokens int           `env:"JUDGE_CHUNK_TOKENS" help:"Most tokens of text in one call; unset, 1500, or 400 for a classifier."`

	// Mask, if set, hides what no judge may see. It must keep a text's length.
	Mask func(string) string
}

// Defaults returns the settings that hold when no variable is set.
func Defaults() Config {
	return env.Must(env.ParseAsWithOptions[Config](env.Options{Environment: map[string]string{}}))
}

// Enabled reports whether any judge is named.
func (c Config) Enabled() bool { return c.URL != "" || c.ChatURL != "" }

// minChunkTokens leaves a chunk room for a whole sentence or two.
const minChunkTokens = 64

func (c Config) check() error {
	switch {
	case !(0 <= c.Low && c.Low <= c.High && 0 < c.High && c.High <= 1):
		return fmt.Errorf("BELAY_JUDGE_LOW is %v and BELAY_JUDGE_HIGH is %v: they must lie between 0 and 1, in that order", c.Low, c.High)
	case c.Wait < 0:
		return fmt.Errorf("BELAY_JUDGE_WAIT is %v: it cannot be negative", c.Wait)
	case c.Timeout <= 0:
		return fmt.Errorf("BELAY_JUDGE_TIMEOUT is %v: it must be more than 0", c.Timeout)
	case c.Concurrency < 1:
		return fmt.Errorf("BELAY_JUDGE_CONCURRENCY is %d: it must be 1 or more", c.Concurrency)
	case c.ChatConcurrency < 1:
		return fmt.Errorf("BELAY_CHAT_JUDGE_CONCURRENCY is %d: it must be 1 or more", c.ChatConcurrency)
	case c.Queue < 1:
		return fmt.Errorf("BELAY_JUDGE_QUEUE is %d: it must be 1 or more", c.Queue)
	case c.ChunkTokens != 0 && c.ChunkTokens < minChunkTokens:
		return fmt.Errorf("BELAY_JUDGE_CHUNK_TOKENS is %d: it must be %d or more", c.ChunkTokens, minChunkTokens)
	case c.ChatURL != "" && c.ChatModel == "":
		return errors.New("BELAY_CHAT_JUDGE_URL is set: name its model in BELAY_CHAT_JUDGE_MODEL")
	}
	return nil
}
