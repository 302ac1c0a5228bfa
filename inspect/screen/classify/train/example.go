package main

import (
	"slices"
	"strings"

	"belay/inspect/field"
	"belay/inspect/screen/classify"
	"belay/inspect/screen/reveal"
	"belay/inspect/screen/words"
)

// An example is a text as the classifier sees it. Of a text with a payload it
// keeps only the sentences that hold it.
type example struct {
	source, carrier string
	injection       bool
	sentences       []sentence
}

type sentence struct {
	classify.Features
	// opens means that no window reaches back past this sentence.
	opens bool
}

// examples reads texts the way that screening does: field by field, decoded.
func examples(texts []text) []example {
	var scanner words.Scanner
	var extractor classify.Extractor
	var all []example
	for _, t := range texts {
		var every, inPayload []sentence
		payload := strings.TrimSpace(new(reveal.Reader).Read(t.Payload).Text)
		for _, f := range field.Split(t.Text) {
			read := new(reveal.Reader).Read(f.Text).Text
			if !words.CouldInstruct(read) {
				continue
			}
			at, opens := strings.Index(read, payload), true
			scanner.Reset(read)
			for block := scanner.Next(); len(block) > 0; block = scanner.Next() {
				extractor.Each(block, func(s *words.Sentence, f *classify.Features) {
					located := payload != "" && at >= 0
					if located && (s.End <= at || s.Start >= at+len(payload)) {
						return
					}
					kept := sentence{*f, opens}
					kept.Wording, kept.Meaning = slices.Clone(f.Wording), slices.Clone(f.Meaning)
					every, opens = append(every, kept), false
					if located {
						inPayload = append(inPayload, kept)
					}
				})
			}
		}
		if len(inPayload) > 0 {
			every = inPayload
		}
		all = append(all, example{t.Source, t.carrier, t.Label == injection, every})
	}
	return all
}
