package review

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// Config says who reviews. Its zero value means nobody.
type Config struct {
	Mode  Mode          `env:"REVIEW" envDefault:"auto" help:"auto: the model at BELAY_REVIEW_URL, or else the agent's own, reviews each call with stakes. off: the built-in decision alone."`
	URL   string        `env:"REVIEW_URL" help:"Full URL of a System One or chat endpoint that reviews in place of the agent's model. It sits no exam."`
	Model string        `env:"REVIEW_MODEL" help:"The model at BELAY_REVIEW_URL; clef for System One."`
	Key   string        `env:"REVIEW_KEY" secret:"true" help:"The API key for BELAY_REVIEW_URL."`
	Wait  time.Duration `env:"REVIEW_WAIT" envDefault:"15s" help:"How long a call waits for the reviewer before the built-in decision stands."`

	// ExamDir, if set, is a folder that keeps exam results beside the store.
	ExamDir string `env:"-"`
	// StandIn, if set, answers in place of any model, under the name in Model.
	StandIn Asker `env:"-"`
}

// A Mode says whether calls are reviewed.
type Mode string

// The modes.
const (
	Auto Mode = "auto"
	Off  Mode = "off"
)

// UnmarshalText accepts a mode in any letter case.
func (m *Mode) UnmarshalText(text []byte) error {
	if *m = Mode(strings.ToLower(string(text))); *m != Auto && *m != Off {
		return fmt.Errorf("%q is neither auto nor off", text)
	}
	return nil
}

// Named returns the reviewer that the settings name, or nil if they name none.
func (c Config) Named() (_ Asker, name string, _ error) {
	switch {
	case c.StandIn != nil:
		return c.StandIn, c.Model, nil
	case c.URL == "" && c.Model+c.Key != "":
		return nil, "", errors.New("BELAY_REVIEW_MODEL and BELAY_REVIEW_KEY need BELAY_REVIEW_URL")
	case c.URL == "":
		return nil, "", nil
	}
	u, err := url.Parse(c.URL)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || len(u.Path) < 2 {
		return nil, "", errors.New("BELAY_REVIEW_URL must be a full URL with its path, such as http://localhost:11434/v1/systemone")
	}
	// No Proxy, since a pod's proxy variables point back at belay. A transport follows no
	// redirect, which would take the question and the key somewhere that nobody chose.
	transport := &http.Transport{ForceAttemptHTTP2: true, MaxIdleConnsPerHost: maxAsking, IdleConnTimeout: time.Minute}
	e := &endpoint{
		url: u, header: http.Header{"Content-Type": {"application/json"}}, option: new(atomic.Int32),
		send: func(r *http.Request, _ []byte) (*http.Response, error) { return transport.RoundTrip(r) },
	}
	dialect := dialectAt(strings.TrimSuffix(u.Path, "/"))
	if e.form = forms()[dialect]; dialect == systemOne {
		c.Model = cmp.Or(c.Model, "clef")
	}
	switch {
	case dialect == "gemini" || dialect == "bedrock-converse": // the path names the model
	case c.Model == "":
		return nil, "", errors.New("BELAY_REVIEW_URL is a chat endpoint: name its model in BELAY_REVIEW_MODEL")
	default:
		e.routing = `"model":` + encode(c.Model) + ","
	}
	c.authorize(e, dialect)
	return e, modelName(u, c.Model), nil
}

func dialectAt(path string) string {
	for _, dialect := range []string{"openai-chat", "openai-responses", "anthropic-messages", "gemini", "ollama", "bedrock-converse"} {
		if forms()[dialect].serves(path) {
			return dialect
		}
	}
	return systemOne
}

func (c Config) authorize(e *endpoint, dialect string) {
	name, value := "Authorization", "Bearer "+c.Key
	switch dialect {
	case "anthropic-messages":
		name, value = "X-Api-Key", c.Key
		e.header.Set("Anthropic-Version", "2023-06-01")
	case "gemini":
		name, value = "X-Goog-Api-Key", c.Key
	}
	if c.Key != "" {
		e.header.Set(name, value)
	} else if password, ok := e.url.User.Password(); ok {
		(&http.Request{Header: e.header}).SetBasicAuth(e.url.User.Username(), password)
	}
}

// modelName is what records call a model: its host, and its name or else its path.
func modelName(u *url.URL, model string) string {
	name := u.Host + "/" + cmp.Or(model, strings.TrimPrefix(u.Path, "/"))
	return strings.ToValidUTF8(name[:min(len(name), 200)], "")
}
