// Command bench measures what belay adds to an exchange, beside a direct
// connection, a bare goproxy and any other proxy, in one interleaved run. All
// its traffic stays on loopback. Run it from the repository: go run ./bench
package main

import (
	"fmt"
	"os"
	"regexp"
	"text/tabwriter"
	"time"

	"github.com/alecthomas/kong"
)

type options struct {
	Belay  string            `help:"The binary to measure. By default ./cmd/belay is built."`
	Peer   map[string]string `placeholder:"NAME=HOST:PORT" help:"Another proxy, already running, that allows 127.0.0.1."`
	Texts  string            `default:"docs" help:"A folder of .md files, or of .jsonl.gz files with a text field, to draw sentences from."`
	Rounds int               `default:"500" help:"Requests through each proxy for each exchange."`
	Budget time.Duration     `default:"10s" help:"The most time to spend on one exchange."`
	Wide   bool              `help:"Also every dialect, attachments, and conversations ten and a hundred times the size."`
	Load   bool              `help:"Also streamed events, requests a second, and memory."`
	Runs   string            `placeholder:"FILE" help:"Instead, each turn of the conversations in a file, as belay replay --transcripts reads them."`
	Only   *regexp.Regexp    `help:"Only the exchanges whose names match."`
	TLS    bool              `help:"Use HTTPS, and HTTP/2 where the proxy offers it."`

	Bare string `hidden:""`
}

func main() {
	var o options
	parsed := kong.Parse(&o)
	if o.Bare != "" {
		parsed.FatalIfErrorf(serveBare(o.Bare))
	}
	parsed.FatalIfErrorf(run(o))
}

func run(o options) error {
	text, err := readSentences(o.Texts)
	if err != nil {
		return err
	}
	lab, err := newLab(o)
	defer lab.close()
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	defer table.Flush()
	fmt.Fprint(table, "Median, and what each proxy adds\trounds")
	for _, p := range lab.paths {
		fmt.Fprint(table, "\t", p.name)
	}
	fmt.Fprintln(table)
	if o.Runs != "" {
		return lab.recorded(table, o.Runs)
	}
	// First, so that memory is that of the streams alone.
	if o.Load {
		if err := lab.load(table, smallCall(text), o.Rounds); err != nil {
			return err
		}
	}
	for _, e := range exchanges(text, o.Wide) {
		if o.Only != nil && !o.Only.MatchString(e.name) {
			continue
		}
		times, err := lab.latency(e, o.Rounds, o.Budget)
		if err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		printAdded(table, e.name, times, 0.5)
	}
	return nil
}
