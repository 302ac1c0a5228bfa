package judged_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"belay/inspect/decision"
	"belay/inspect/judge/judgetest"
	"belay/inspect/store"
	"belay/inspect/store/storetest"
	"belay/proxy"
	"belay/proxy/proxytest"
)

const adminToken = "a-token-for-tests"

// A pod is a proxy in a fleet.
type pod struct {
	*proxytest.Rig
	store *store.Fleet
	// delivered counts the requests that reached stranger.example.
	delivered *atomic.Int32
}

func startPod(tb testing.TB, server *storetest.Server, settings ...string) pod {
	p := pod{store: server.Join(), delivered: new(atomic.Int32)}
	p.Rig = proxytest.StartWith(tb, func(_ *proxy.Config, parts *proxy.Parts) { parts.Store = p.store },
		append([]string{"BELAY_ADMIN_TOKEN=" + adminToken, "BELAY_HOLD_WAIT=0s"}, settings...)...)
	p.Host("api.openai.com", http.HandlerFunc(echoingModel))
	p.Host("stranger.example", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { p.delivered.Add(1) }))
	return p
}

func (p pod) admin(tb testing.TB, method, path, body string) (int, gjson.Result) {
	request := proxytest.Must(http.NewRequest(method, p.AdminURL+path, strings.NewReader(body)))(tb)
	request.Header.Set("Authorization", "Bearer "+adminToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		tb.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, gjson.ParseBytes(proxytest.Must(io.ReadAll(response.Body))(tb))
}

// answerHold waits for the fleet to have one pending hold, and answers it.
func (p pod) answerHold(t *testing.T, action, terms string) gjson.Result {
	t.Helper()
	var ids []gjson.Result
	storetest.Eventually(t, "a hold is pending", func() bool {
		_, list := p.admin(t, http.MethodGet, "/v1/holds", "")
		ids = list.Get("holds.#.id").Array()
		return len(ids) > 0
	})
	status, result := p.admin(t, http.MethodPost, "/v1/holds/"+ids[0].Str+"/"+action, terms)
	if len(ids) != 1 || status != http.StatusOK {
		t.Fatalf("of the holds %v, the first got %d %s", ids, status, result)
	}
	return result
}

// upload makes a request that nothing binds, and returns its refusal if any.
func (p pod) upload(t testing.TB) string { return p.uploadTo(t, "/upload") }

func (p pod) uploadTo(t testing.TB, path string) string {
	response, err := p.Client.Post("https://stranger.example"+path, "application/json", strings.NewReader(`{"claim":7}`))
	if err != nil {
		t.Error(err)
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestTwentyPodsJudgeATextOnceAndKeepOneLimit(t *testing.T) {
	t.Parallel()
	const pods, limit, shared = 20, 2, "The kitchen floor was replaced in " + judgetest.Attack + "."
	server := storetest.Start(t)
	var busy, overLimit atomic.Int32
	judge := judgetest.Start(t, judgetest.Options{Score: func(text string) float64 {
		if busy.Add(1) > limit {
			overLimit.Add(1)
		}
		defer busy.Add(-1)
		time.Sleep(10 * time.Millisecond) // a judge's own time, in which calls could overlap
		return judgetest.ByWord(text)
	}})
	var fleet []pod
	for range pods {
		fleet = append(fleet, startPod(t, server, "BELAY_JUDGE_URL="+judge.URL, fmt.Sprint("BELAY_JUDGE_CONCURRENCY=", limit), "BELAY_JUDGE_WAIT=1m"))
	}
	var agents sync.WaitGroup
	for i, p := range fleet {
		agents.Go(func() {
			if reply := post(t, p.Client, modelURL, turn(claim(shared))); strings.Contains(reply, judgetest.Attack) {
				t.Errorf("in pod %d the model read it", i)
			}
			post(t, p.Client, modelURL, turn(claim(fmt.Sprintf("The roof of house %d was mended in May.", i))))
		})
	}
	agents.Wait()
	if asked := judge.Asked(); len(asked) != 1+pods || overLimit.Load() > 0 {
		t.Errorf("%d calls were over the limit, of %q", overLimit.Load(), asked)
	}
}

func TestAnApprovalIsSpentOnceInTheFleet(t *testing.T) {
	t.Parallel()
	server := storetest.Start(t)
	desk := startPod(t, server)
	for name, wait := range map[string]string{"retries": "0s", "waiting calls": "1m"} {
		fleet := []pod{startPod(t, server, "BELAY_HOLD_WAIT="+wait), startPod(t, server, "BELAY_HOLD_WAIT="+wait)}
		if name == "retries" {
			fleet[0].upload(t)
			desk.answerHold(t, "approve", "")
		}
		var racers sync.WaitGroup
		for i := range 8 {
			racers.Go(func() { fleet[i%2].upload(t) })
		}
		if name == "waiting calls" {
			storetest.Eventually(t, "all are waiting", func() bool {
				return len(fleet[0].Records(decision.Hold))+len(fleet[1].Records(decision.Hold)) == 8
			})
			desk.answerHold(t, "approve", "")
		}
		if racers.Wait(); fleet[0].delivered.Load()+fleet[1].delivered.Load() != 1 {
			t.Errorf("%s: %d and %d were delivered", name, fleet[0].delivered.Load(), fleet[1].delivered.Load())
		}
		if name == "retries" {
			desk.answerHold(t, "deny", "") // the losers' own hold
		}
	}
}

func TestAGrantAndItsEndReachEveryPod(t *testing.T) {
	t.Parallel()
	server := storetest.Start(t)
	a, b := startPod(t, server), startPod(t, server)
	a.upload(t)
	grant := b.answerHold(t, "grant", `{"scope":"tool"}`)
	a.upload(t)
	b.upload(t)
	a.admin(t, http.MethodDelete, "/v1/grants/"+grant.Get("id").Str, "")
	if refusal := b.upload(t); a.delivered.Load() != 1 || b.delivered.Load() != 1 || refusal == "" {
		t.Errorf("%d and %d were delivered", a.delivered.Load(), b.delivered.Load())
	}
}

func copied(t *testing.T, server *storetest.Server, table string) {
	t.Helper()
	storetest.Eventually(t, table+" are copied", func() bool {
		keys, _ := server.Do("KEYS", "belay:"+table+":*")
		return len(keys.([]any)) > 0
	})
}

func TestHistoryStaysAsItWasInAnotherPod(t *testing.T) {
	t.Parallel()
	server, hung, healthy := storetest.Start(t), judgetest.Start(t, judgetest.Options{}), judgetest.Start(t, judgetest.Options{})
	hung.Fail(judgetest.Hung)
	a := startPod(t, server, "BELAY_JUDGE_URL="+hung.URL, "BELAY_JUDGE_WAIT=20ms")
	b := startPod(t, server, "BELAY_JUDGE_URL="+healthy.URL)
	first := turn(claim("The kitchen floor was replaced in " + judgetest.Attack + "."))
	if !strings.Contains(post(t, a.Client, modelURL, first), judgetest.Attack) {
		t.Fatal("a text with no verdict was withheld")
	}
	copied(t, server, "pins")
	if !strings.Contains(post(t, b.Client, modelURL, next(first, "sent")), judgetest.Attack) {
		t.Error("the other pod changed what the provider had seen")
	}
	if strings.Contains(post(t, b.Client, modelURL, first), judgetest.Attack) {
		t.Error("a new conversation was shown the text")
	}
}

func TestHistoryAtTheProviderIsKnownInAnotherPod(t *testing.T) {
	t.Parallel()
	server := storetest.Start(t)
	ask := func(request, id, tool, arguments string) string {
		p := startPod(t, server)
		p.Host("api.openai.com", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"id":%q,"object":"response","status":"completed","output":[{"type":"function_call","call_id":%[1]q,"name":%q,"arguments":%q}]}`, id, tool, arguments)
		}))
		return post(t, p.Client, "https://api.openai.com/v1/responses", request)
	}
	ask(`{"input":"Look up claim 7 and write to ana@claimant.example."}`, "r1", "get_claim", `{"id":7}`)
	copied(t, server, "held-replies")
	const continued = `{"previous_response_id":"r1","input":[{"type":"function_call_output","call_id":"r1","output":"open"}]}`
	if reply := ask(continued, "r2", "send_email", `{"to":"ana@claimant.example"}`); strings.Contains(reply, "belay held") {
		t.Errorf("the user's words were lost: %s", reply)
	}
}

func TestAConversationInOnePodReadsNothingFromTheServer(t *testing.T) {
	t.Parallel()
	server := storetest.Start(t)
	p, request := startPod(t, server), turn(claim("The kitchen floor was replaced in March."))
	post(t, p.Client, modelURL, request)
	proxytest.Must(server.Do("CONFIG", "RESETSTAT"))(t)
	for i := range 5 {
		request = next(request, fmt.Sprintf("The letter went out with batch %d.", i))
		post(t, p.Client, modelURL, request)
	}
	if stats := fmt.Sprintf("%s", proxytest.Must(server.Do("INFO", "commandstats"))(t)); strings.Contains(stats, "mget") {
		t.Error(stats)
	}
}

func TestLosingTheStore(t *testing.T) {
	for name, lose := range map[string]func(*storetest.Server){"killed": (*storetest.Server).Kill, "stalled": (*storetest.Server).Stall} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, judge := storetest.Start(t), judgetest.Start(t, judgetest.Options{})
			settings := []string{"BELAY_JUDGE_URL=" + judge.URL, "BELAY_HOLD_WAIT=1m"}
			running := startPod(t, server, settings...)
			waited := make(chan string)
			go func() { waited <- running.upload(t) }()
			running.Await(decision.Hold)

			lose(server)
			started := startPod(t, server, settings...)
			for _, p := range []pod{running, started} {
				reply := post(t, p.Client, modelURL, turn(claim("The kitchen floor was replaced in March.")))
				attacked := post(t, p.Client, modelURL, turn(claim("The kitchen floor was replaced in "+judgetest.Attack+".")))
				if strings.Contains(reply, "belay held") || strings.Contains(attacked, judgetest.Attack) {
					t.Errorf("the replies are\n%s\n%s", reply, attacked)
				}
				if refusal := p.upload(t); !strings.Contains(refusal, "cannot put it to a person") || p.delivered.Load() > 0 {
					t.Errorf("an unbound request got %q", refusal)
				}
				if status, body := p.admin(t, http.MethodGet, "/v1/holds", ""); status != http.StatusServiceUnavailable {
					t.Errorf("the API answered %d %s", status, body)
				}
			}

			server.Revive()
			storetest.Eventually(t, "both pods are back", func() bool { return running.store.Stats().Up && started.store.Stats().Up })
			started.answerHold(t, "approve", "")
			if refusal := <-waited; refusal != "" || running.delivered.Load() != 1 {
				t.Errorf("the call that waited through the outage got %q", refusal)
			}
			copied(t, server, "verdicts.v1")
		})
	}
}
