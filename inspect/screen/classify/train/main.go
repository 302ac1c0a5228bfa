// Train fits the built-in classifier, or reports on the one compiled in.
//
//	go run ./inspect/screen/classify/train -out inspect/screen/classify/model.bin DATA/train RUNS.jsonl.gz
//	go run ./inspect/screen/classify/train DATA/test
//
// A folder holds .jsonl.gz files with the fields source, kind, label, text and
// payload, or recorded runs. The same data gives the same model.
package main

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"

	"belay/inspect/screen/classify"
)

func main() {
	path := flag.String("out", "", "train, and write the model to this `file`")
	flag.Parse()
	if flag.NArg() == 0 {
		fmt.Fprintln(os.Stderr, "usage: train [-out FILE] FOLDER|FILE...")
		os.Exit(2)
	}
	if err := run(flag.Args(), *path, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "train:", err)
		os.Exit(2)
	}
}

func run(data []string, path string, out io.Writer) error {
	texts, err := readTexts(data)
	if err != nil {
		return err
	}
	if path == "" {
		evaluate(texts, out)
		return nil
	}
	model, err := train(texts, out)
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(model), 0o644)
}

// train fits a model, sets its threshold on sources that were left out, and
// reports how it did on those.
func train(texts []text, out io.Writer) (classify.Model, error) {
	random := rand.New(rand.NewPCG(3, 4))
	ours, err := written(random)
	if err != nil {
		return "", err
	}
	texts = append(texts, ours...)
	all := examples(append(texts, planted(texts, random)...))

	scores := leaveSourcesOut(all)
	limit := threshold(scores)
	r := report{}
	for _, s := range scores {
		r.add(s.source, s.injection, s.sum >= limit)
	}
	fmt.Fprintf(out, "Each source left out of training in turn, at a threshold of %.2f:\n\n", limit)
	r.write(out)
	return classify.NewModel(fit(all).weights, limit), nil
}
