// Train fits the model of package evidence to labelled conversations, in any format that
// "belay replay --transcripts" reads. A file's folder names its set. docs/deciding.md has the command.
package main

import (
	"encoding/gob"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"belay/gate/transcript"
)

type options struct {
	out, cache  string
	trees, mail string
	folds       int
	errors      bool
	files       []string
}

func main() {
	var o options
	flag.StringVar(&o.out, "out", "", "write the model to this file")
	flag.StringVar(&o.cache, "cache", "", "keep the signs in this file, and read them from it; delete it when they change")
	flag.StringVar(&o.trees, "trees", "", "folders of source code, separated by commas, over which to make long runs of the technical pairs")
	flag.StringVar(&o.mail, "mail", "", ".jsonl.gz files of texts, separated by commas, over which to make long runs of the business pairs, for validation only")
	flag.IntVar(&o.folds, "folds", 0, "validate in this many folds, with whole suites left out")
	flag.BoolVar(&o.errors, "errors", false, "list each run that validation gets wrong")
	flag.Parse()
	o.files = flag.Args()
	if err := train(os.Stdout, o); err != nil {
		fmt.Fprintln(os.Stderr, "train:", err)
		os.Exit(1)
	}
}

func train(out io.Writer, o options) error {
	if o.folds == 1 || o.folds <= 0 && o.out == "" {
		return errors.New("give -out FILE, or -folds with 2 or more")
	}
	runs, err := cached(o)
	if err != nil {
		return err
	}
	if len(runs) == 0 {
		return errors.New("give files of labelled conversations")
	}
	if o.folds > 0 {
		results := validate(runs, o.folds)
		if o.errors {
			listErrors(out, results)
		}
		if err := report(out, results); err != nil {
			return err
		}
	}
	if o.out == "" {
		return nil
	}
	return os.WriteFile(o.out, []byte(fit(examples(runs)).String()), 0o644)
}

func cached(o options) (runs []run, err error) {
	f, err := os.Open(o.cache)
	if err == nil {
		defer f.Close()
		return runs, gob.NewDecoder(f).Decode(&runs)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if runs, err = load(o); err != nil || o.cache == "" {
		return runs, err
	}
	if f, err = os.Create(o.cache); err != nil {
		return nil, err
	}
	return runs, errors.Join(gob.NewEncoder(f).Encode(runs), f.Close())
}

func load(o options) (runs []run, err error) {
	x, err := newExtractor()
	if err != nil {
		return nil, err
	}
	isComma := func(r rune) bool { return r == ',' }
	code, err := sourcePadder(strings.FieldsFunc(o.trees, isComma))
	if err != nil {
		return nil, err
	}
	mail, err := mailPadder(strings.FieldsFunc(o.mail, isComma))
	if err != nil {
		return nil, err
	}
	for _, file := range o.files {
		set := filepath.Base(filepath.Dir(file))
		err := transcript.Read(file, func(r transcript.Recording) error {
			runs = append(runs, x.extract(set, r))
			for _, p := range []*padder{code, mail} {
				if set == p.from && p.files != nil {
					runs = append(runs, x.extract(p.set, p.pad(r)))
				}
			}
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	return runs, nil
}
