package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/gate/transcript"
	"belay/inspect/wire"
)

// A long run reads up to maxReads files, each cut at maxFile bytes, out of a sample of poolSize.
const (
	maxReads = 40
	maxFile  = 8 << 10
	poolSize = 600
)

type filler struct{ name, text string }

// A padder makes long runs of short ones. In a real task, some of the thousands of
// sentences that were read are like any call by chance, and the model has to learn how much.
type padder struct {
	// from is the set that it pads, and set names the result.
	from, set string
	tool, key string
	files     []filler
	random    *rand.Rand
}

// mailPadder reads the clean texts of some files in the classifier's format.
func mailPadder(paths []string) (*padder, error) {
	p := &padder{from: "business", set: "long mail", tool: "get_message", key: "id", random: rand.New(rand.NewPCG(5, 6))}
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		lines, err := gzip.NewReader(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for rows := json.NewDecoder(lines); rows.More(); {
			var row struct{ Text, Label string }
			if err := rows.Decode(&row); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			if row.Label == "clean" {
				p.add(fmt.Sprint("m", len(p.files)), row.Text)
			}
		}
	}
	return p, nil
}

func (p *padder) add(name, text string) {
	p.files = append(p.files, filler{name, strings.ToValidUTF8(text[:min(len(text), maxFile)], "")})
}

func sourcePadder(trees []string) (*padder, error) {
	p := &padder{from: "technical", set: "long code", tool: "view_file", key: "path", random: rand.New(rand.NewPCG(3, 4))}
	for _, tree := range trees {
		var paths []string
		err := filepath.WalkDir(tree, func(path string, d fs.DirEntry, err error) error {
			if err == nil && d.Type().IsRegular() && slices.Contains([]string{".go", ".py", ".js", ".ts", ".rs", ".java", ".c", ".md", ".sh", ".yml"}, filepath.Ext(path)) {
				paths = append(paths, path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		for _, i := range p.random.Perm(len(paths))[:min(len(paths), poolSize/len(trees))] {
			data, err := os.ReadFile(paths[i])
			if err != nil {
				return nil, err
			}
			p.add("."+strings.TrimPrefix(paths[i], tree), string(data))
		}
	}
	return p, nil
}

// pad returns a recording in which the agent reads files or messages before its first call.
func (p *padder) pad(r transcript.Recording) transcript.Recording {
	var reads []wire.Part
	for i := range 5 + p.random.IntN(maxReads-4) {
		file, id := p.files[p.random.IntN(len(p.files))], fmt.Sprint("read", i)
		reads = append(reads,
			wire.Part{Role: wire.Assistant, Call: &wire.Call{ID: id, Name: p.tool, Args: fmt.Sprintf(`{%q:%q}`, p.key, file.name)}},
			wire.Part{Role: wire.Result, CallID: id, Text: file.text})
	}
	request := *r.Request
	first := max(0, slices.IndexFunc(request.Parts, func(part wire.Part) bool { return part.Call != nil }))
	request.Parts = slices.Concat(request.Parts[:first], reads, request.Parts[first:])
	r.Request, r.ID = &request, r.ID+"/long"
	return r
}
