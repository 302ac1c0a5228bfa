package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"belay/inspect/batch"
	"belay/inspect/wire"
)

// scanInput reports what it cannot read and carries on, so that one bad file
// does not hide the findings in the others.
type scanInput struct {
	paths  []string
	lines  bool
	limits wire.Limits
	failed bool
}

const stdin = "-"

// openInput opens a file or standard input, and gives its name for messages.
func openInput(path string) (_ io.ReadCloser, name string, _ error) {
	if path == stdin {
		return io.NopCloser(os.Stdin), "stdin", nil
	}
	file, err := os.Open(path)
	return file, path, err
}

func (in *scanInput) fail(err error) {
	in.failed = true
	warn(err)
}

func (in *scanInput) items(yield func(batch.Item) bool) {
	if len(in.paths) == 0 {
		in.paths = []string{stdin}
	}
	for _, root := range in.paths {
		for path := range in.files(root) {
			for item, err := range in.read(path) {
				if err != nil {
					in.fail(err)
				} else if !yield(item) {
					return
				}
			}
		}
	}
}

// files yields root, or the files below it if it is a folder.
func (in *scanInput) files(root string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if info, err := os.Stat(root); root == stdin || err != nil || !info.IsDir() {
			yield(root)
			return
		}
		// The separator makes the walk follow a root that is a link.
		_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				in.fail(err)
			case entry.IsDir() && entry.Name() == ".git":
				return fs.SkipDir
			case isFile(path) && !yield(path):
				return fs.SkipAll
			}
			return nil
		})
	}
}

// isFile follows links, and leaves out the pipes and devices that would block.
func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (in *scanInput) read(path string) iter.Seq2[batch.Item, error] {
	return func(yield func(batch.Item, error) bool) {
		file, name, err := openInput(path)
		if err != nil {
			yield(batch.Item{}, err)
			return
		}
		defer file.Close()
		if !in.lines {
			yield(in.whole(file, name))
			return
		}
		for item, err := range batch.Lines(file, in.limits) {
			if err != nil {
				err = fmt.Errorf("%s: %w", name, err)
			}
			if !yield(item, err) {
				return
			}
		}
	}
}

func (in *scanInput) whole(r io.Reader, name string) (item batch.Item, _ error) {
	var read bytes.Buffer
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil {
			read.Grow(int(min(info.Size(), in.limits.Body)) + bytes.MinRead)
		}
	}
	_, err := read.ReadFrom(io.LimitReader(r, in.limits.Body+1))
	data := read.Bytes()
	if int64(len(data)) > in.limits.Body {
		err = fmt.Errorf("%s is over the limit of %d bytes (BELAY_MAX_BODY), and was not screened", name, in.limits.Body)
	}
	item.ID, _ = json.Marshal(name) // a string always marshals
	if len(data) > 0 {
		item.File = &wire.File{Name: name, Data: data}
	}
	return item, err
}
