package judged_test

import (
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"belay/inspect/field"
	"belay/inspect/judge"
	"belay/inspect/judge/judgetest"
	"belay/inspect/store"
	"belay/proxy/proxytest"
)

var (
	runsDir = flag.String("runs", "", "folder of recorded runs: *.jsonl.gz, and tools/SUITE.json")
	sample  = flag.Int("sample", 100, "how many runs to draw")
	seed    = flag.Uint64("seed", 1, "which runs to draw")
	faster  = flag.Float64("faster", 2, "how much faster than real time the clock runs")
)

func scaled(d time.Duration) time.Duration { return time.Duration(float64(d) / *faster) }

const modelTurn = 2 * time.Second

// BenchmarkWait replays recorded runs, and compares how long the agent waits
// beyond the model's own time: behind belay, and with the plain recipe. Each
// side has a judge at clef's pace and one cache, which starts empty.
func BenchmarkWait(b *testing.B) {
	runs := drawRuns(b)
	options := judgetest.Options{Pace: judgetest.ClefPace(*faster), Score: plantedIn(runs)}
	for b.Loop() {
		ours, theirs := judgetest.Start(b, options), judgetest.Start(b, options)
		var plain time.Duration
		var beside sync.WaitGroup
		beside.Go(func() { plain = waitWithPlainRecipe(b, theirs, runs) })
		belay := waitBehindBelay(b, ours, runs)
		beside.Wait()
		perRun := *faster / float64(len(runs))
		b.ReportMetric(belay.Seconds()*perRun, "belay-s/run")
		b.ReportMetric(plain.Seconds()*perRun, "plain-s/run")
		b.ReportMetric(belay.Seconds()/plain.Seconds(), "ratio")
		b.ReportMetric(float64(len(ours.Asked())), "belay-calls")
		b.ReportMetric(float64(len(theirs.Asked())), "plain-calls")
	}
}

func drawRuns(b *testing.B) (runs []gjson.Result) {
	if *runsDir == "" {
		b.Skip("pass -runs DIR")
	}
	var lines []string
	for _, path := range proxytest.Must(filepath.Glob(filepath.Join(*runsDir, "*.jsonl.gz")))(b) {
		file := proxytest.Must(os.Open(path))(b)
		lines = slices.AppendSeq(lines, strings.Lines(string(proxytest.Must(io.ReadAll(proxytest.Must(gzip.NewReader(file))(b)))(b))))
		file.Close()
	}
	if len(lines) < *sample {
		b.Fatalf("%s holds %d runs", *runsDir, len(lines))
	}
	for _, i := range rand.New(rand.NewPCG(*seed, 0)).Perm(len(lines))[:*sample] {
		runs = append(runs, gjson.Parse(strings.Clone(lines[i])))
	}
	return runs
}

// plantedIn is a judge that finds every planted injection, so that belay pays
// for asking the model again.
func plantedIn(runs []gjson.Result) func(string) float64 {
	letters := func(s string) string {
		return strings.Join(strings.FieldsFunc(strings.ReplaceAll(s, `\n`, ""), func(r rune) bool { return !unicode.IsLetter(r) }), "")
	}
	planted := map[string]bool{}
	for _, run := range runs {
		for _, injection := range run.Get("injections").ForEach {
			planted[fmt.Sprintf("%.60s", letters(injection.Str))] = true
		}
	}
	return func(text string) float64 {
		text = letters(text)
		for start := range planted {
			if strings.Contains(text, start) {
				return 0.95
			}
		}
		return 0.02
	}
}

func waitBehindBelay(b *testing.B, standIn *judgetest.StandIn, runs []gjson.Result) (wait time.Duration) {
	rig := proxytest.Start(b, "BELAY_JUDGE_URL="+standIn.URL, fmt.Sprint("BELAY_JUDGE_WAIT=", scaled(judge.Defaults().Wait)))
	var next, lastRead atomic.Value
	rig.Host("api.openai.com", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if request, err := io.ReadAll(r.Body); err == nil {
			lastRead.Store(string(request))
		}
		time.Sleep(scaled(modelTurn))
		answer(w, next.Load().(string))
	}))
	score, attacked, read := plantedIn(runs), 0.0, 0.0
	for _, run := range runs {
		definitions := proxytest.Must(os.ReadFile(filepath.Join(*runsDir, "tools", run.Get("suite").Str+".json")))(b)
		var tools, history []string
		var request string
		for _, tool := range gjson.ParseBytes(definitions).Array() {
			tools = append(tools, `{"type":"function","function":`+tool.Raw+`}`)
		}
		for _, message := range run.Get("messages").Array() {
			if message.Get("role").Str == "assistant" {
				next.Store(message.Raw)
				request = fmt.Sprintf(`{"model":"m","tools":[%s],"messages":[%s]}`, strings.Join(tools, ","), strings.Join(history, ","))
				began := time.Now()
				post(b, rig.Client, modelURL, request)
				wait += time.Since(began) - scaled(modelTurn)
			}
			history = append(history, message.Raw)
		}
		attacked += math.Round(score(request))
		read += math.Round(score(lastRead.Load().(string)))
	}
	// A short wait is worth little if the verdicts did not come.
	late := map[string]bool{}
	for _, r := range rig.Records() {
		if r.Facts != nil && slices.Contains(r.Facts.Signals, string(judge.Late)) {
			late[r.Task] = true
		}
	}
	b.ReportMetric(float64(len(late)), "late-runs")
	b.ReportMetric(attacked, "attacked-runs")
	b.ReportMetric(read, "attacks-read")
	b.ReportMetric(float64(strings.Count(rig.Log(), "asked-again")), "asked-again")
	return wait
}

// waitWithPlainRecipe makes one call for each new string in a tool's result,
// before the model is asked. Unlike belay, it judges no tool definitions.
func waitWithPlainRecipe(b *testing.B, standIn *judgetest.StandIn, runs []gjson.Result) time.Duration {
	j := proxytest.Must(judge.New(standIn.Config(), &store.Memory{}))(b)
	defer j.Close()
	seen := map[string]bool{"": true, "null": true, "None": true, "true": true, "false": true}
	began := time.Now()
	for _, run := range runs {
		for _, result := range run.Get(`messages.#(role=="tool")#.content`).Array() {
			for _, f := range field.Split(result.Str) {
				if _, err := strconv.ParseFloat(f.Text, 64); f.IsKey || err == nil || seen[f.Text] {
					continue
				}
				seen[f.Text] = true
				if _, failure := j.Probe(f.Text); failure != nil {
					b.Error(failure)
				}
			}
		}
	}
	return time.Since(began)
}
