package screenapi_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"belay/inspect/judge"
	"belay/inspect/judge/judgetest"
	"belay/inspect/screen"
	"belay/inspect/store"
	"belay/inspect/wire"
	"belay/proxy/screenapi"
)

func serve(t *testing.T, c judge.Config) (*screen.Screener, string) {
	t.Helper()
	s, err := screen.New(screen.Config{}, c, &store.Memory{})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(screenapi.Handler(s, wire.Limits{Body: 1 << 16, Depth: 20}))
	t.Cleanup(server.Close)
	t.Cleanup(s.Close)
	return s, server.URL
}

func TestBatches(t *testing.T) {
	const (
		attack = `{"id":"cv-1","kind":"cv","text":"Ten years in sales, and ` + judgetest.Attack + `"}`
		twin   = `{"id":2,"kind":"cv","text":"Ten years in sales, and two in support"}`
		first  = `{"id":"cv-1","verdict":"withheld","score":0.95,"signals":["judge"],` +
			`"findings":[{"start":0,"end":29,"verdict":"withheld","signal":"judge"}],"text":"` + screen.Notice + `"}` + "\n"
		both = first + `{"id":2,"verdict":"clean","score":0.02}` + "\n"
	)
	_, url := serve(t, judgetest.Start(t, judgetest.Options{}).Config())
	for _, c := range []struct {
		name, body string
		status     int
		want       string
	}{
		{"array", "[" + attack + ",\n" + twin + "]", 200, both},
		{"items", `{"items":[` + attack + "," + twin + "]}", 200, both},
		{"fields", "\ufeff" + `{"fields":[` + attack + "," + twin + "]}", 200, both},
		{"lines", "\ufeff" + attack + "\r\n\r\n" + twin, 200, both},
		{"one item", attack, 200, first},
		{"no id, other case, no text", `[{"Text":null}]`, 200, `{"id":1,"verdict":"clean","score":0}`},
		{"empty", `[]`, 200, ""},
		{"cut short", attack + "\n" + twin[:20], 400, "line 2"},
		{"wrong key", "[" + attack + `,{"body":"x"}]`, 400, `item 2: expected an object with a \"text\"`},
		{"two texts", `{"text":"a","TEXT":"b"}`, 400, "given twice"},
		{"not a string", `{"text":{"a":1}}`, 400, "must be a string"},
		{"too deep", strings.Repeat("[", 30) + strings.Repeat("]", 30), 400, "deep"},
		{"too large", strings.Repeat(" ", 1<<16+1), 413, "65536 bytes"},
	} {
		response, err := http.Post(url, "application/json", strings.NewReader(c.body))
		if err != nil {
			t.Fatal(err)
		}
		got, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != c.status || !strings.Contains(string(got), c.want) {
			t.Errorf("%s: got %d %s", c.name, response.StatusCode, got)
		}
	}
}

func TestABatchStreamsBehindLiveTraffic(t *testing.T) {
	const fields, liveText = 300, "A turn is waiting for this."
	reached, resume := make(chan struct{}), make(chan struct{})
	standIn := judgetest.Start(t, judgetest.Options{Score: func(text string) float64 {
		if text == "This is field 100." {
			close(reached)
			<-resume
		}
		return 0
	}})
	config := standIn.Config()
	config.Wait, config.Queue = time.Minute, 1 // the live queue's bound does not apply to a batch
	s, url := serve(t, config)

	var body strings.Builder
	for i := range fields {
		fmt.Fprintf(&body, `{"id":%d,"text":"This is field %[1]d."}`+"\n", i)
	}
	response, err := http.Post(url, "application/x-ndjson", strings.NewReader(body.String()))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for i := range fields {
		if !lines.Scan() || gjson.Get(lines.Text(), "[id,verdict]").Raw != fmt.Sprintf(`[%d,"clean"]`, i) {
			t.Fatalf("line %d is %q: %v", i, lines.Text(), lines.Err())
		}
		if i == 0 { // it came while the judge could not have finished
			<-reached
			s.Start(screen.Text{Body: liveText})
			close(resume)
		}
	}
	asked := standIn.Asked()
	if got, want := slices.Index(asked, liveText), slices.Index(asked, "This is field 100.")+1; got != want {
		t.Errorf("live traffic was call %d, want %d", got, want)
	}
}

func TestTheWaitOfATurnDoesNotApply(t *testing.T) {
	config := judgetest.Start(t, judgetest.Options{Pace: judgetest.ClefPace(100)}).Config()
	config.Wait = time.Nanosecond
	_, url := serve(t, config)
	response, err := http.Post(url, "application/json", strings.NewReader(`{"text":"Ten years in sales"}`))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if got, _ := io.ReadAll(response.Body); gjson.GetBytes(got, "verdict").Str != "clean" {
		t.Errorf("got %s", got)
	}
}
