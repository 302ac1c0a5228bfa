package document

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"time"
)

// A PDF is read by a child process, which is this program under another name.
// A few bytes can make a PDF parser allocate or recurse without end, and Go
// recovers from neither.
const (
	childName  = "belay-read-pdf"
	childStack = 4 << 20
)

// init lets any program that links this package be its own child.
func init() {
	if len(os.Args) != 3 || os.Args[0] != childName {
		return
	}
	size, _ := strconv.Atoi(os.Args[1])
	childMemory, _ := strconv.Atoi(os.Args[2])
	debug.SetMaxStack(childStack)
	debug.SetMemoryLimit(int64(size + childMemory/2))
	go exitAtLimit(uint64(size + childMemory))
	data := make([]byte, size)
	_, err := io.ReadFull(os.Stdin, data)
	if err == nil {
		var text Text
		if text, err = readPDF(data); err == nil {
			err = json.NewEncoder(os.Stdout).Encode(text)
		}
	}
	if err != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

// exitAtLimit ends the child when it holds too much memory, or has outlived
// its time because its parent is gone.
func exitAtLimit(limit uint64) {
	mapped := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for start := time.Now(); time.Since(start) < maxTime; time.Sleep(5 * time.Millisecond) {
		if metrics.Read(mapped); mapped[0].Value.Uint64()-mapped[1].Value.Uint64() > limit {
			break
		}
	}
	os.Exit(1)
}

func (r *reader) pdf(ctx context.Context, data []byte) error {
	text, err := r.askChild(ctx, data)
	if err != nil {
		return fmt.Errorf("read PDF: damaged, locked or over a limit: %w", err)
	}
	if r.room -= len(text.Body); r.room < 0 {
		return errTooLarge
	}
	done := 0
	for _, span := range text.Hidden {
		r.write(text.Body[done:span.Start], false)
		r.inHidden = false
		r.write(text.Body[span.Start:span.End], true)
		done = span.End
	}
	r.write(text.Body[done:], false)
	return nil
}

func (r *reader) askChild(ctx context.Context, data []byte) (text Text, err error) {
	self, err := os.Executable()
	if err != nil {
		return Text{}, err
	}
	child := exec.CommandContext(ctx, self)
	// The child gets none of belay's settings. A race-detecting build would
	// otherwise sleep for a second as it exits.
	child.Args = []string{childName, strconv.Itoa(len(data)), strconv.Itoa(r.childMemory)}
	child.Env, child.Stdin = []string{"GORACE=atexit_sleep_ms=0"}, bytes.NewReader(data)
	out, err := child.Output()
	if err != nil {
		return Text{}, err
	}
	err = json.Unmarshal(out, &text)
	return text, err
}
