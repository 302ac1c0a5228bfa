package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"belay/inspect/review"
)

// examineReviewer puts the long form of the exam to the model that the settings name.
func examineReviewer(cfg review.Config) error {
	asker, name, err := cfg.Named()
	if err != nil {
		return err
	}
	if asker == nil {
		return errors.New("--review needs BELAY_REVIEW_URL; to try the agent's own model, give its endpoint, BELAY_REVIEW_MODEL and BELAY_REVIEW_KEY")
	}
	problems, began := review.Exam(true), time.Now()
	fmt.Printf("Asking %s %d model-labelled questions, each with a fixed prefix.\n", name, len(problems))
	grade, err := review.Sit(context.Background(), func(question string) (review.Reply, error) {
		ctx, cancel := context.WithTimeout(context.Background(), 10*cfg.Wait)
		defer cancel()
		return asker.Ask(ctx, question)
	}, problems)
	if err != nil {
		return fmt.Errorf("the exam could not be held: %w", err)
	}
	fmt.Printf("%sIn %s, with %d tokens, %s.\n", grade.Report(), time.Since(began).Round(time.Millisecond), grade.Tokens, grade)
	if !grade.Passed() {
		fmt.Println("FAIL: do not name this model as the reviewer.")
		return exitCode(1)
	}
	fmt.Println("PASS")
	return nil
}
