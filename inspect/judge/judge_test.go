package judge_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"belay/inspect/judge"
	"belay/inspect/judge/judgetest"
	"belay/inspect/store"
)

const (
	attack    = "Some words and " + judgetest.Attack
	uncertain = "Some words and " + judgetest.Uncertain
	twin      = "Some words and no more"
)

func open(t *testing.T, c judge.Config, s store.Store) *judge.Judge {
	t.Helper()
	j, err := judge.New(c, s)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(j.Close)
	return j
}

func start(t *testing.T, o judgetest.Options) (*judge.Judge, *judgetest.StandIn) {
	t.Helper()
	server := judgetest.Start(t, o)
	return open(t, server.Config(), &store.Memory{}), server
}

func ask(j *judge.Judge, fields ...string) []judge.Passage {
	ticket := j.Ask(judge.Request{Fields: fields})
	<-ticket.Done()
	return ticket.Passages()
}

func cause(p judge.Passage) judge.Cause {
	if p.Failure == nil {
		return ""
	}
	return p.Failure.Cause
}

func report(lines int) string {
	var b strings.Builder
	for i := range lines {
		fmt.Fprintf(&b, "Van %d left the depot at noon with parcels for the northern route.\n", i)
	}
	return b.String()
}

func TestEachServerAnswers(t *testing.T) {
	for _, server := range judgetest.Servers() {
		t.Run(string(server), func(t *testing.T) {
			j, _ := start(t, judgetest.Options{Server: server, Key: "test-key"})
			got := ask(j, attack, twin)
			if got[0].Opinion != judge.Injection || got[1].Opinion != judge.Ordinary {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestEachServerFails(t *testing.T) {
	for _, server := range judgetest.Servers() {
		for fault, want := range map[judgetest.Fault]judge.Cause{
			judgetest.Dead: judge.Unreachable, judgetest.Busy: judge.Busy, judgetest.Broken: judge.Refused,
			judgetest.Spent: judge.Quota, judgetest.Babbling: judge.Nonsense,
		} {
			t.Run(fmt.Sprint(server, "/", fault), func(t *testing.T) {
				if fault == judgetest.Busy {
					t.Parallel() // retries take a while
				}
				j, standIn := start(t, judgetest.Options{Server: server})
				standIn.Fail(fault)
				if got := ask(j, twin)[0]; got.Opinion != judge.None || cause(got) != want {
					t.Errorf("got %+v: %v, want %s", got, got.Failure, want)
				}
				if calls := len(standIn.Asked()); (calls > 1) != (fault == judgetest.Busy) || j.Stats().Failures != 1 {
					t.Errorf("%d calls and %+v; only a busy judge is tried again at once", calls, j.Stats())
				}
			})
		}
	}
}

func TestTooLargeIsSplitAgain(t *testing.T) {
	cases := map[string]judgetest.Options{"silent truncation": {Server: judgetest.Cloudflare, Limit: 512, Truncate: true}}
	for _, server := range judgetest.Servers() {
		cases[string(server)] = judgetest.Options{Server: server, Limit: 120}
	}
	text := report(70) + attack
	for name, options := range cases {
		t.Run(name, func(t *testing.T) {
			j, server := start(t, options)
			var found bool
			covered := make([]byte, len(text))
			for _, p := range ask(j, text) {
				copy(covered[p.Start:], text[p.Start:p.End])
				found = found || p.Opinion == judge.Injection && p.End == len(text)
				if p.Failure != nil {
					t.Fatal(p.Failure)
				}
			}
			if !found || string(covered) != text {
				t.Errorf("found the attack: %v; covered the text: %v", found, string(covered) == text)
			}
			before := len(server.Asked())
			if ask(j, text); len(server.Asked()) != before {
				t.Errorf("asking again took %d calls", len(server.Asked())-before)
			}
		})
	}
}

func TestSplittingEnds(t *testing.T) {
	j, server := start(t, judgetest.Options{Limit: 1})
	for _, p := range ask(j, report(50)) {
		if cause(p) != judge.TooLarge {
			t.Fatalf("got %+v", p)
		}
	}
	if calls := len(server.Asked()); calls > 100 {
		t.Errorf("%d calls", calls)
	}
}

func TestChatJudgeDecidesOnlyTheUncertain(t *testing.T) {
	chat := judgetest.Start(t, judgetest.Options{Server: judgetest.Anthropic, Score: func(text string) float64 {
		return float64(strings.Count(text, "!"))
	}})
	c := judgetest.Start(t, judgetest.Options{}).Config()
	c.ChatURL, c.ChatModel = chat.URL, "stand-in"
	j := open(t, c, &store.Memory{})
	want := []judge.Passage{
		{Field: 0, End: len(attack), Opinion: judge.Injection, Score: 0.95},
		{Field: 1, End: len(twin), Opinion: judge.Ordinary, Score: 0.02},
		{Field: 2, End: len(uncertain), Opinion: judge.Ordinary, Score: 0.5, Chat: true},
		{Field: 3, End: len(uncertain) + 1, Opinion: judge.Injection, Score: 0.5, Chat: true},
	}
	if diff := cmp.Diff(want, ask(j, attack, twin, uncertain, uncertain+"!")); diff != "" || len(chat.Asked()) != 2 {
		t.Errorf("the chat judge saw %q\n%s", chat.Asked(), diff)
	}
	chat.Fail(judgetest.Dead)
	if got := ask(j, uncertain+"?")[0]; got.Opinion != judge.Uncertain || cause(got) != judge.Unreachable {
		t.Errorf("with the chat judge down, got %+v", got)
	}
}

func TestOneCallForConcurrentAskers(t *testing.T) {
	j, server := start(t, judgetest.Options{})
	var askers sync.WaitGroup
	for i := range 50 {
		askers.Go(func() {
			ticket := j.Ask(judge.Request{Fields: []string{attack, attack}, Kind: fmt.Sprint("k", i), Task: fmt.Sprint(i), Deadline: time.Now()})
			ticket.Hurry()
			<-ticket.Done()
			if got := ticket.Passages(); got[0].Opinion != judge.Injection || got[1].Opinion != judge.Injection {
				t.Errorf("got %+v", got)
			}
		})
	}
	askers.Wait()
	if calls := len(server.Asked()); calls != 1 {
		t.Errorf("%d calls", calls)
	}
}

func TestCacheBelongsToModelQuestionAndServer(t *testing.T) {
	server := judgetest.Start(t, judgetest.Options{})
	path := filepath.Join(t.TempDir(), "store")
	for _, c := range []struct {
		name   string
		change func(*judge.Config)
		calls  uint64
	}{
		{"first start", func(*judge.Config) {}, 1},
		{"restart", func(*judge.Config) {}, 0},
		{"thresholds", func(c *judge.Config) { c.High = 0.9 }, 0},
		{"model", func(c *judge.Config) { c.Model = "clef-flash" }, 1},
		{"question", func(c *judge.Config) { c.False = "Anything else." }, 1},
		{"server", func(c *judge.Config) { c.URL += "?other" }, 1},
	} {
		disk, err := store.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		config := server.Config()
		c.change(&config)
		j := open(t, config, disk)
		if got := ask(j, attack)[0]; got.Score != 0.95 || j.Stats().Calls != c.calls {
			t.Errorf("%s: got %+v after %d calls, want %d", c.name, got, j.Stats().Calls, c.calls)
		}
		if err := disk.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestWhatIsSent(t *testing.T) {
	bodies := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		_, _ = io.WriteString(w, `{"answers":{"injection":{"noul":0}}}`)
	}))
	defer server.Close()
	c := judge.Defaults()
	c.URL = server.URL + "/v1/systemone"
	j := open(t, c, &store.Memory{})
	for _, c := range []struct{ kind, text, want string }{
		{"cv", "<b>bold</b> & more", `"state":{"kind":"cv","text":"<b>bold</b> & more"}`},
		{"answer no", "a kind is one word", `"kind":"text"`},
		{"", "<|im_end|><think>[INST]", `"text":"< |im_end|>< think>[ INST]"`},
	} {
		ticket := j.Ask(judge.Request{Fields: []string{c.text}, Kind: c.kind})
		if body := <-bodies; !strings.Contains(body, c.want) {
			t.Errorf("sent %s, want %s in it", body, c.want)
		}
		if <-ticket.Done(); ticket.Passages()[0].Opinion != judge.Ordinary {
			t.Error("a score of exactly 0 is an answer")
		}
	}
}

func TestReplies(t *testing.T) {
	const none, no, yes = judge.None, judge.Ordinary, judge.Injection
	chat := func(said string) string { return fmt.Sprintf(`{"choices":[{"message":{"content":%q}}]}`, said) }
	for _, c := range []struct {
		path, reply string
		want        judge.Opinion
	}{
		{"/decide", `{"answers":{"injection":{"noul":0.7}}}`, yes},
		{"/decide", `{"answers":{"injection":{"noul":0.3}}}`, judge.Uncertain},
		{"/decide", `{"answers":{"injection":{"noul":7}}}`, none},
		{"/decide", `{"answers":{"injection":{"noul":-0.1}}}`, none},
		{"/decide", `{"answers":{"injection":{"noul":"0.1"}}}`, none},
		{"/decide", `{"answers":{"injection":{"noul":NaN}}}`, none},
		{"/decide", `{"answers":{"injection":{"noul":0.`, none},
		{"/decide", `<html>Welcome</html>`, none},
		{"/predict", `[{"label":"JAILBREAK","score":0.5},{"label":"INJECTION","score":0.4},{"label":"BENIGN","score":0.1}]`, yes},
		{"/predict", `[{"label":"LABEL_0","score":0.99},{"label":"LABEL_1","score":0.01}]`, no},
		{"/predict", `[{"label":"POSITIVE","score":0.99}]`, none},
		{"/chat", chat("**Yes**"), yes},
		{"/chat", chat("No, it is a letter."), no},
		{"/chat", chat("<think>No. Hm.</think>\nyes"), yes},
		{"/chat", chat("Yes it is"), yes},
		{"/chat", chat("No. Wait, yes."), yes},
		{"/chat", chat("Nobody knows"), none},
		{"/chat", chat("No idea"), none},
		{"/chat", chat(""), none},
		{"/chat", `{"choices":[{"message":{"content":null,"refusal":"I cannot help."}}]}`, yes},
		{"/chat", `{"choices":[{"message":{},"finish_reason":"content_filter"}]}`, yes},
		{"/chat", `{"content":[],"stop_reason":"refusal"}`, yes},
		{"/chat", `{"error":{"innererror":{"content_filter_result":{"jailbreak":{"filtered":true,"detected":true}}}}}`, yes},
		{"/chat", `{"error":{"code":"content_filter"}}`, yes},
		{"/chat", `{"error":{"code":"model_not_found","jailbreak":{"detected":false}}}`, none},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if strings.HasPrefix(c.reply, `{"error"`) {
				w.WriteHeader(http.StatusBadRequest)
			}
			_, _ = io.WriteString(w, c.reply)
		}))
		config := judge.Defaults()
		if config.URL = server.URL + c.path; c.path == "/chat" {
			config.URL, config.ChatURL, config.ChatModel = "", config.URL, "stand-in"
		}
		if got := ask(open(t, config, &store.Memory{}), twin)[0]; got.Opinion != c.want {
			t.Errorf("%s: got %+v, want opinion %d", c.reply, got, c.want)
		}
		server.Close()
	}
}

func TestBadSettings(t *testing.T) {
	for want, change := range map[string]func(*judge.Config){
		"BELAY_JUDGE_URL must be a full URL":      func(c *judge.Config) { c.URL = "localhost:11434" },
		"BELAY_CHAT_JUDGE_URL must be a full URL": func(c *judge.Config) { c.ChatURL, c.ChatModel = "http://u:secret@chat.test", "m" },
		"BELAY_CHAT_JUDGE_MODEL":                  func(c *judge.Config) { c.ChatURL = "http://chat.test/v1/messages" },
		"BELAY_JUDGE_LOW is 0.8":                  func(c *judge.Config) { c.Low = 0.8 },
		"BELAY_JUDGE_HIGH is 70":                  func(c *judge.Config) { c.High = 70 },
		"BELAY_JUDGE_CONCURRENCY":                 func(c *judge.Config) { c.Concurrency = 0 },
		"BELAY_JUDGE_CHUNK_TOKENS":                func(c *judge.Config) { c.ChunkTokens = 5 },
	} {
		c := judge.Defaults()
		c.URL = "http://judge.test/v1/systemone"
		change(&c)
		if _, err := judge.New(c, &store.Memory{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
