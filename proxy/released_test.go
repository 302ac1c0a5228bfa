package proxy_test

import (
	"flag"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"belay/inspect/decision"
	"belay/inspect/judge/judgetest"
	"belay/inspect/store"
	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"
	"belay/proxy"
	"belay/proxy/proxytest"

	"github.com/klauspost/compress/gzip"
)

// The files in testdata/released were written by releases, and never change. Add one with
//
//	go test ./proxy -run KeepThisRelease -release NAME
var release = flag.String("release", "", "keep this code's state in testdata/released under that name")

// A keeper is a proxy with its state in a file.
type keeper struct {
	*proxytest.Rig
	t     *testing.T
	state *store.Bolt
	// reply is what the model says.
	reply    wire.Reply
	provider *host
}

func startKeeper(t *testing.T, path string, settings ...string) *keeper {
	k := &keeper{t: t, state: proxytest.Must(store.Open(path))(t)}
	t.Cleanup(func() { _ = k.state.Close() })
	k.Rig = proxytest.StartWith(t, func(_ *proxy.Config, parts *proxy.Parts) { parts.Store = k.state },
		append(settings, allowAPI, "BELAY_ADMIN_TOKEN=released", "BELAY_HOLD_WAIT=0s")...)
	serve(k.Rig, "api.example", say("text/plain", []byte(pastedPage)))
	k.provider = serve(k.Rig, "api.openai.com", func(w http.ResponseWriter, r *http.Request) {
		dialect := chat()
		if strings.HasSuffix(r.URL.Path, "/responses") {
			dialect = api("openai-responses")
		}
		say("application/json", dialect.Whole(k.reply))(w, r)
	})
	return k
}

func (k *keeper) mail(to string) answer {
	return post(k.Rig, "https://api.example/send", jsonText(map[string]string{"to": to, "body": "Your letter."}))
}

func (k *keeper) admin(method, path, body string) answer {
	r := request(k.t.Context(), method, k.AdminURL+path, body, "Authorization", "Bearer released")
	return do(http.DefaultClient, r).want(k.t, http.StatusOK)
}

func TestKeepThisRelease(t *testing.T) {
	if *release == "" {
		t.Skip("writes a file; give -release")
	}
	path := filepath.Join(t.TempDir(), "state.db")
	kept := make(chan string)
	go func() {
		// The caches' own goroutines outlive the bubble, which synctest takes for a deadlock.
		defer func() { _ = recover() }()
		synctest.Test(t, func(t *testing.T) {
			// Holds and pins expire, so they are dated a century ahead.
			time.Sleep(time.Until(time.Date(2126, 1, 1, 0, 0, 0, 0, time.UTC)))
			k := startKeeper(t, path, "BELAY_JUDGE_URL="+judgetest.Start(t, judgetest.Options{}).URL)
			k.mail("pending@new.example")
			k.admin(http.MethodPost, "/v1/holds/"+k.mail("approved@new.example").header.Get(proxy.DecisionHeader)+"/approve", "")
			k.admin(http.MethodPost, "/v1/holds/"+k.mail("granted@new.example").header.Get(proxy.DecisionHeader)+"/grant", `{"scope":"tool"}`)
			k.reply = wire.Reply{ID: "resp_1", Text: "I will."}
			ask(k.Rig, claim(judged)).want(t, http.StatusOK)
			post(k.Rig, responsesURL, `{"input":"Email the letter to `+claimant+` when I say so."}`).want(t, http.StatusOK)
			get(k.Rig, "https://api.example/page").want(t, http.StatusOK)
			_ = k.state.Close()
			kept <- k.Log()
		})
	}()
	log := <-kept
	for name, data := range map[string][]byte{"decisions.jsonl.gz": []byte(log), "state.db.gz": proxytest.Must(os.ReadFile(path))(t)} {
		name = filepath.Join("testdata", "released", *release, name)
		_ = os.MkdirAll(filepath.Dir(name), 0o755) // creating the file reports a failure
		file := proxytest.Must(os.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644))(t)
		packed := gzip.NewWriter(file)
		proxytest.Must(packed.Write(data))(t)
		if packed.Close() != nil || file.Close() != nil {
			t.Fatal("could not write", name)
		}
	}
}

func TestWhatEachReleaseStoredOpensWhole(t *testing.T) {
	for _, entry := range proxytest.Must(os.ReadDir("testdata/released"))(t) {
		dir, path := filepath.Join("testdata/released", entry.Name()), filepath.Join(t.TempDir(), "state.db")
		packed := proxytest.Must(os.Open(filepath.Join(dir, "state.db.gz")))(t)
		defer packed.Close()
		if err := os.WriteFile(path, proxytest.Must(io.ReadAll(proxytest.Must(gzip.NewReader(packed))(t)))(t), 0o600); err != nil {
			t.Fatal(err)
		}
		k := startKeeper(t, path)

		k.admin(http.MethodGet, "/v1/holds", "").want(t, http.StatusOK, "pending@new.example", "Your letter.")
		k.mail("approved@new.example").want(t, http.StatusOK)
		k.mail("approved@new.example").want(t, http.StatusForbidden)
		k.mail("granted@new.example").want(t, http.StatusOK)

		// With no judge now, only the pin can withhold this.
		later := claim(judged)
		later.Steps = append(later.Steps, wiretest.Step{Call: wire.Call{ID: "call_9", Name: "get_time", Args: "{}"}, Result: "noon"})
		ask(k.Rig, later).want(t, http.StatusOK)
		if _, sent := k.provider.last(); strings.Contains(sent, judgetest.Attack) {
			t.Errorf("%s: the pin was lost: %s", dir, sent)
		}
		// The history that the provider holds still binds.
		k.reply = mailTo(claimant)
		post(k.Rig, responsesURL, `{"previous_response_id":"resp_1","input":"Now."}`).want(t, http.StatusOK, claimant)
		// A page that passed by is still not the user's own words.
		k.reply = mailTo(stranger)
		ask(k.Rig, wiretest.Conversation{User: "What does this say?\n\n" + pastedPage}).want(t, http.StatusOK, "belay held")

		verdicts, logs := map[decision.Outcome]int{}, decision.Logs{Paths: []string{filepath.Join(dir, "decisions.jsonl.gz")}}
		for record, err := range logs.Records() {
			verdicts[proxytest.Must(record, err)(t).Outcome]++
		}
		if verdicts[decision.Hold] != 3 || verdicts[decision.Approved] != 1 || verdicts[decision.Granted] != 1 || verdicts[decision.Withheld] != 1 {
			t.Errorf("%s: the log holds %v", dir, verdicts)
		}
	}
}
