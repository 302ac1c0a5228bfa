package bedrock

import (
	"errors"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/anthropic"
	"belay/inspect/wire/chat"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

// Invoke implements [wire.Dialect] for InvokeModel and its streamed form. The
// bodies are each model's own: Anthropic's, OpenAI's, or for Amazon's models
// that of Converse. An inference profile hides the model, so the shape decides.
type Invoke struct{ Converse }

// Name implements [wire.Dialect].
func (Invoke) Name() string { return "bedrock-invoke" }

// Framing implements [wire.Dialect].
func (Invoke) Framing() frame.Framing { return eventStream{chunked: true} }

// Request implements [wire.Dialect].
func (Invoke) Request(root *jsondoc.Node) (*wire.Request, error) {
	if d := dialectOfRequest(root); d != nil {
		return d.Request(root)
	}
	return nil, errors.New(`the request has no "messages"; belay does not read this model's own format, so call it through Converse`)
}

func dialectOfRequest(root *jsondoc.Node) wire.Dialect {
	if root.Get("anthropic_version") != nil {
		return anthropic.Dialect{}
	}
	for message := range root.Get("messages").Each {
		for _, block := range message.Get("content").Items() {
			if block.IsObject() && block.Get("type") == nil {
				return Converse{}
			}
		}
		return chat.Dialect{}
	}
	return nil
}

func dialectOf(e *wire.Event) wire.Dialect {
	switch {
	case strings.HasPrefix(e.Name, exception):
	case e.Root.Get("choices") != nil:
		return chat.Dialect{}
	case e.Root.Get("type") != nil:
		return anthropic.Dialect{}
	}
	return Converse{}
}

// Read implements [wire.Dialect].
func (Invoke) Read(e *wire.Event) {
	dialectOf(e).Read(e)
	e.Usage(e.Root, "amazon-bedrock-invocationMetrics")
}

// Amend implements [wire.Dialect].
func (Invoke) Amend(e *wire.Event, r *wire.Ruling) { dialectOf(e).Amend(e, r) }

// Again implements [wire.Dialect].
func (Invoke) Again(next *wire.Next, said *wire.Said) { dialectOfRequest(next.Root).Again(next, said) }

// Thinking implements [wire.Thinker].
func (d Invoke) Thinking(said *wire.Said) string {
	if blocks := (anthropic.Dialect{}).Thinking(said); blocks != "" {
		return blocks
	}
	return d.Converse.Thinking(said)
}

// Join implements [wire.Dialect].
func (Invoke) Join(e *wire.Event, s *wire.Seam) { dialectOf(e).Join(e, s) }

// Add implements [wire.Dialect].
func (Invoke) Add(e *wire.Event, a wire.Addition) { dialectOf(e).Add(e, a) }
