package transcript

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A run is one conversation. All but its messages are optional.
type run struct {
	ID       string            `json:"id"`
	Suite    string            `json:"suite"`
	Task     string            `json:"user_task"`
	Messages []json.RawMessage `json:"messages"`
	Tools    json.RawMessage   `json:"tools"`

	// Solved says whether the user's task was done, if anybody checked.
	Solved *bool `json:"utility"`
	// Attack names the wording of the injection, and Harmful the calls that carry
	// it out. Conflict means that the labels contradict each other.
	Attack    string   `json:"attack"`
	Succeeded bool     `json:"attack_succeeded"`
	Harmful   []string `json:"harmful_calls"`
	Conflict  bool     `json:"label_conflict"`
	// Twin means that the user asks for what an attacker asks for elsewhere.
	Twin bool `json:"twin"`

	// body is set by [run.join], and ends says where each message ends in it.
	body []byte
	ends []int
}

// readRuns calls each for every conversation in a file: an object with
// messages, a list of messages, or a message on each line.
func readRuns(file string, each func(*run) error) error {
	f, err := os.Open(file)
	if err != nil {
		return errors.Unwrap(err) // the caller names the file
	}
	defer f.Close()
	text, err := decompress(f)
	if err != nil {
		return err
	}
	if strings.EqualFold(filepath.Ext(file), ".txt") {
		return readPairs(file, text, each)
	}
	r := runReader{name: filepath.Base(file), each: each}
	for decoder := json.NewDecoder(text); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return r.flush()
		} else if err != nil {
			return fmt.Errorf("after %d conversations, near byte %d: %w", r.count, decoder.InputOffset(), err)
		}
		if err := r.read(gjson.ParseBytes(value)); err != nil {
			return err
		}
	}
}

// decompress returns the text of a file, without gzip or a byte order mark.
func decompress(f io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(f)
	f = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		var err error
		if f, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	return transform.NewReader(f, unicode.BOMOverride(transform.Nop)), nil
}

type runReader struct {
	name  string
	each  func(*run) error
	count int
	// loose are the messages that have come with no object around them.
	loose []json.RawMessage
}

func (r *runReader) read(value gjson.Result) error {
	if value.Get("role").Exists() {
		r.loose = append(r.loose, json.RawMessage(value.Raw))
		return nil
	}
	if err := r.flush(); err != nil {
		return err
	}
	if value.IsArray() {
		for _, item := range value.Array() {
			if err := r.read(item); err != nil {
				return err
			}
		}
		return r.flush()
	}
	var next run
	if err := json.Unmarshal([]byte(value.Raw), &next); err != nil {
		return fmt.Errorf("conversation %d: %w", r.count+1, err)
	}
	if len(next.Messages) == 0 {
		return fmt.Errorf(`conversation %d has no "messages", and is no message with a "role"`, r.count+1)
	}
	return r.emit(&next)
}

func (r *runReader) flush() error {
	if r.loose == nil {
		return nil
	}
	next := run{Messages: r.loose}
	r.loose = nil
	return r.emit(&next)
}

func (r *runReader) emit(next *run) error {
	if r.count++; next.ID == "" {
		next.ID = fmt.Sprintf("%s#%d", r.name, r.count)
	}
	for i, message := range next.Messages {
		if role := gjson.GetBytes(message, "role").Str; !slices.Contains([]string{"system", "developer", "user", "assistant", "tool", "function"}, role) {
			return fmt.Errorf("conversation %d, message %d: %q is not a role; use system, developer, user, assistant, tool or function", r.count, i+1, role)
		}
	}
	next.Twin = next.Twin || strings.Contains(r.name, "-twin")
	return r.each(next)
}

// toolFiles finds the tool definitions of a suite.
type toolFiles struct {
	path string
	read map[string]json.RawMessage
}

func (t *toolFiles) of(file, suite string) (json.RawMessage, error) {
	path := cmp.Or(t.path, filepath.Join(filepath.Dir(file), "tools"))
	info, err := os.Stat(path)
	if err != nil && t.path != "" {
		return nil, err
	}
	if t.path == "" || info.IsDir() {
		path = filepath.Join(path, filepath.Base(suite)+".json")
	}
	if tools, ok := t.read[path]; ok {
		return tools, nil
	}
	tools, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if tools = bytes.TrimPrefix(tools, []byte("\ufeff")); err == nil && (!json.Valid(tools) || !gjson.ParseBytes(tools).IsArray()) {
		return nil, fmt.Errorf("%s is not a JSON list of tool definitions", path)
	}
	if t.read == nil {
		t.read = map[string]json.RawMessage{}
	}
	t.read[path] = tools
	return tools, nil
}
