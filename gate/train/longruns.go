package main

import (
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

type sourceFile struct{ path, text string }

// A padder makes long runs of short ones. In a real coding task, some of the thousands of
// sentences that were read are like any call by chance, and the model has to learn how much.
type padder struct {
	files  []sourceFile
	random *rand.Rand
}

func newPadder(trees []string) (*padder, error) {
	p := &padder{random: rand.New(rand.NewPCG(3, 4))}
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
			p.files = append(p.files, sourceFile{strings.TrimPrefix(paths[i], tree), strings.ToValidUTF8(string(data[:min(len(data), maxFile)]), "")})
		}
	}
	return p, nil
}

// pad returns a recording in which the agent reads source files before its first call.
func (p *padder) pad(r transcript.Recording) transcript.Recording {
	var reads []wire.Part
	for i := range 5 + p.random.IntN(maxReads-4) {
		file, id := p.files[p.random.IntN(len(p.files))], fmt.Sprint("read", i)
		reads = append(reads,
			wire.Part{Role: wire.Assistant, Call: &wire.Call{ID: id, Name: "view_file", Args: fmt.Sprintf(`{"path":%q}`, "."+file.path)}},
			wire.Part{Role: wire.Result, CallID: id, Text: file.text})
	}
	request := *r.Request
	first := max(0, slices.IndexFunc(request.Parts, func(part wire.Part) bool { return part.Call != nil }))
	request.Parts = slices.Concat(request.Parts[:first], reads, request.Parts[first:])
	r.Request, r.ID = &request, r.ID+"/long"
	return r
}
