package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tidwall/gjson"

	"belay/inspect/batch"
	"belay/inspect/decision"
	"belay/inspect/screen"
	"belay/inspect/store"
	"belay/inspect/visible"
	"belay/inspect/wire"
)

type scanCommand struct {
	Paths []string `arg:"" optional:"" name:"file" help:"Files and folders. With none, or -, standard input."`
	JSONL bool     `name:"jsonl" help:"Read lines of {\"id\",\"text\"}, and write a line of JSON for each."`
	JSON  bool     `name:"json" help:"Write a line of JSON for each file."`
}

func (c *scanCommand) Run(s settings) error {
	verdicts := scanCache(s)
	defer verdicts.Close()
	screener, err := screen.New(s.Proxy.Inspect.Screen, s.Proxy.Inspect.Judge, verdicts)
	if err != nil {
		return err
	}
	defer screener.Close()

	// A scan keeps so little that the collector would run every 2 MB. These
	// bytes count towards its goal but, never touched, take no memory.
	defer runtime.KeepAlive(make([]byte, 8<<20))

	in := scanInput{paths: c.Paths, lines: c.JSONL, limits: wire.Limits{Body: int64(s.Proxy.MaxBody), Depth: s.Proxy.MaxDepth}}
	out := scanOutput{lines: bufio.NewWriterSize(os.Stdout, 64<<10), json: c.JSON || c.JSONL, counts: map[decision.Verdict]int{}}
	// An interrupted scan still saves its cache, and so resumes where it stopped.
	ctx, stop := interruptible()
	defer stop()
	if err := cmp.Or(batch.Run(ctx, screener, in.items, out.write), out.lines.Flush()); err != nil {
		return err
	}
	if !out.json {
		out.summarise()
		fmt.Fprintln(os.Stderr, "belay:", screener.Describe())
	}
	switch {
	case in.failed:
		return exitCode(couldNotRun)
	case out.counts[decision.Flagged]+out.counts[decision.Withheld] > 0:
		return exitCode(1)
	}
	return nil
}

// scanCache keeps the judge's scores from one scan to the next. It is a file of
// its own, since a running proxy has the lock on the main store.
func scanCache(s settings) store.Store {
	if !s.Proxy.Inspect.Judge.Enabled() {
		return &store.Memory{}
	}
	cache, err := store.Open(filepath.Join(s.StateDir, "scan.db"))
	if err != nil {
		fmt.Fprintln(os.Stderr, "belay: this scan's verdicts will not be kept:", err)
		return &store.Memory{}
	}
	return cache
}

type scanOutput struct {
	lines  *bufio.Writer
	json   bool
	counts map[decision.Verdict]int
	warned bool
}

func (out *scanOutput) write(o batch.Outcome) error {
	out.counts[o.Verdict]++
	if o.Failure != nil && o.Verdict != decision.Unread && !out.warned {
		out.warned = true
		fmt.Fprintln(os.Stderr, "belay: the judge failed, so some texts had only the cheap checks:", visible.Line(o.Failure.Error()))
	}
	if out.json {
		if err := o.WriteJSON(out.lines); err != nil || o.More {
			return err
		}
		return out.lines.Flush()
	}
	name := visible.Line(gjson.ParseBytes(o.ID).Str)
	if len(o.Findings) == 0 && o.Verdict != decision.Clean {
		fmt.Printf("%s: %s\n", name, o.Verdict)
	}
	line, at := 1, 0
	for _, f := range o.Findings {
		line, at = line+strings.Count(o.Text[at:f.Start], "\n"), f.Start
		excerpt := strings.Join(strings.Fields(fmt.Sprintf("%.100s", o.Text[f.Start:f.End])), " ")
		fmt.Printf("%s:%d: %s (%s): %s\n", name, line, f.Verdict, f.Signal, visible.Line(excerpt))
	}
	return nil
}

func (out *scanOutput) summarise() {
	var counts []string
	for _, v := range []decision.Verdict{decision.Withheld, decision.Flagged, decision.Unjudged, decision.Unread, decision.Clean} {
		if n := out.counts[v]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, v))
		}
	}
	fmt.Println(cmp.Or(strings.Join(counts, ", "), "no files to screen"))
}
