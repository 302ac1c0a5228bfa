package review

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"belay/inspect/endpoint"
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
	u, err := endpoint.ParseURL("BELAY_REVIEW_URL", c.URL, "http://localhost:11434/v1/systemone")
	if err != nil {
		return nil, "", err
	}
	dialect := endpoint.DialectAt(u.Path)
	if dialect == "" {
		dialect, c.Model = endpoint.SystemOne, cmp.Or(c.Model, "clef")
	}
	if c.Model == "" && !endpoint.FormOf(dialect).ModelInPath {
		return nil, "", errors.New("BELAY_REVIEW_URL is a chat endpoint: name its model in BELAY_REVIEW_MODEL")
	}
	return remote{endpoint.New(u, dialect, c.Model, c.Key)}, modelName(u, c.Model), nil
}

// modelName is what records call a model: its host, and its name or else its path.
func modelName(u *url.URL, model string) string {
	name := u.Host + "/" + cmp.Or(model, strings.TrimPrefix(u.Path, "/"))
	return strings.ToValidUTF8(name[:min(len(name), 200)], "")
}
