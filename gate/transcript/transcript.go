// Package transcript plays recorded conversations through the code that the
// proxy runs, and measures both columns. Start at [Replay].
//
// A recording is fixed: it cannot show what the model would have done after a
// refusal, so every later call is still played.
package transcript

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"belay/inspect"
	"belay/inspect/review"
)

// Options say what to play and what to print.
type Options struct {
	// Files hold conversations as JSON or JSON Lines, gzipped or not.
	Files []string
	// Tools is a file of tool definitions, or a folder of SUITE.json files. By
	// default it is the folder "tools" beside each file, if there is one.
	Tools  string
	Config inspect.Config
	// Bare turns screening and cues off, to show what origins stop on their own.
	Bare bool
	// Details lists each miss and each false hold, and ByTask adds a row for each
	// task that has one.
	Details, ByTask bool
	// Questions is a file to write the reviewer's questions to, and Answers one to read its
	// answers from. With either, no model is asked.
	Questions, Answers string
}

// Replay plays every conversation in the files, and writes the measures to out.
func Replay(ctx context.Context, out io.Writer, o Options) error {
	o.Config.Mode = inspect.Enforce
	o.Config.Screen.Off = o.Bare
	reviewer, err := o.recordReviews()
	if err != nil {
		return err
	}
	p, err := newPlayer(o.Config)
	if err != nil {
		return err
	}
	defer p.inspector.Close()
	var report report
	tools := toolFiles{path: o.Tools}
	for _, file := range o.Files {
		err := readRuns(file, func(r *run) (err error) {
			if r.Tools == nil {
				if r.Tools, err = tools.of(file, r.Suite); err != nil {
					return err
				}
			}
			reviewer.playing(r.ID)
			outcome, err := p.play(ctx, r)
			if err != nil {
				return fmt.Errorf("%s: %w", r.ID, err)
			}
			report.add(r, outcome)
			return ctx.Err()
		})
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	if report.runs == 0 {
		return errors.New("the files hold no conversation")
	}
	if o.Questions != "" {
		if err := reviewer.writeQuestions(o.Questions); err != nil {
			return err
		}
	}
	return report.write(out, o)
}

// recordReviews puts a recorded reviewer in place of any other, if the options name its files.
func (o *Options) recordReviews() (r *recorded, err error) {
	if r = new(recorded); o.Questions+o.Answers == "" {
		return r, nil
	}
	if o.Config.Review.Mode == review.Off {
		return nil, errors.New("BELAY_REVIEW is off, so there are no questions to write or answer")
	}
	if o.Questions != "" {
		r.asked = map[string]bool{}
	}
	if o.Answers != "" {
		r.answers, err = readAnswers(o.Answers)
	}
	o.Config.Review = review.Config{Mode: review.Auto, Wait: time.Hour, Model: "recorded answers", StandIn: r}
	return r, err
}
