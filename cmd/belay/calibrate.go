package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"belay/inspect/calibrate"
)

type calibrateCommand struct {
	Files  []string `arg:"" optional:"" name:"file" help:"JSON Lines or CSV with a text and a label; - is standard input. With none, belay's own model-labelled texts."`
	Chat   bool     `help:"Calibrate the chat judge, even if BELAY_JUDGE_URL is set."`
	Review bool     `help:"Give the model at BELAY_REVIEW_URL the long form of the reviewer's exam. Exits 1 if it fails."`
	JSON   bool     `name:"json" help:"Write the report as JSON, with every score."`
}

func (c *calibrateCommand) Run(s settings) error {
	if c.Review && (c.Chat || c.JSON || len(c.Files) > 0) {
		return errors.New("--review takes no other flag, and no files; to try a reviewer on your own conversations, use belay replay --transcripts")
	}
	if c.Review {
		return examineReviewer(s.Proxy.Inspect.Review)
	}
	config := s.Proxy.Inspect.Judge
	if c.Chat {
		if config.URL = ""; !config.Enabled() {
			return errors.New("--chat needs BELAY_CHAT_JUDGE_URL")
		}
	}
	texts, err := c.texts()
	if err != nil {
		return err
	}
	redraw := 10 * time.Second // in a CI log every redraw stays
	if term.IsTerminal(int(os.Stderr.Fd())) {
		redraw = 100 * time.Millisecond
	}
	bar := progressbar.NewOptions(len(texts), progressbar.OptionSetWriter(os.Stderr), progressbar.OptionThrottle(redraw),
		progressbar.OptionShowCount(), progressbar.OptionSetDescription("judging"),
		progressbar.OptionOnCompletion(func() { fmt.Fprintln(os.Stderr) }))
	report, err := calibrate.Run(config, texts, func() { _ = bar.Add(1) })
	if err != nil {
		return err
	}
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(report)
	}
	if len(c.Files) == 0 {
		fmt.Println("These are belay's own texts, which are model-labelled. Calibrate on yours too.")
	}
	return report.Print(os.Stdout)
}

func (c *calibrateCommand) texts() (all []calibrate.Text, _ error) {
	if len(c.Files) == 0 {
		return calibrate.Own()
	}
	for _, path := range c.Files {
		file, name, err := openInput(path)
		if err != nil {
			return nil, err
		}
		texts, err := calibrate.Read(file)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, texts...)
	}
	return all, nil
}
