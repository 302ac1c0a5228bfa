package clients

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"belay/inspect/store/storetest"
	"belay/proxy/admin/admintest"
	"belay/proxy/proxytest"
)

// listenAt runs a server until the test ends, and returns once its port answers.
func listenAt(t *testing.T, port string, server *exec.Cmd) {
	server.Stderr = t.Output()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	storetest.Eventually(t, server.String()+" listens", func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
}

func command(name string, args []string, environ ...string) *exec.Cmd {
	c := exec.Command(name, args...)
	c.Env = environ
	return c
}

// A nightly job is held and ends. A person signs in to a console of two replicas and
// approves, and the job's next run sends the letter.
func TestAConsoleApprovesARealAgentsNextRun(t *testing.T) {
	tools, belay, agents := installed(t), os.Getenv(builtBelay), proxytest.Must(filepath.Abs("testdata/node"))(t)
	valkey, issuerPort, replicas := storetest.Start(t), storetest.FreePort(t), []string{storetest.FreePort(t), storetest.FreePort(t)}
	var turn atomic.Int64
	ingress := httptest.NewServer(&httputil.ReverseProxy{Director: func(r *http.Request) {
		r.URL.Scheme, r.URL.Host = "http", "127.0.0.1:"+replicas[turn.Add(1)%2]
	}})
	defer ingress.Close()
	listenAt(t, issuerPort, command("node", []string{agents + "/identity.cjs", issuerPort, ingress.URL}, "NODE_PATH="+filepath.Join(tools, "../oidc/node_modules")))
	for _, port := range replicas {
		listenAt(t, port, command(belay, []string{"console"}, "BELAY_ADMIN_LISTEN=127.0.0.1:"+port, "BELAY_STORE_URL="+valkey.URL, "BELAY_HOLD_PAGE_URL="+ingress.URL,
			"BELAY_OIDC_ISSUER=http://127.0.0.1:"+issuerPort, "BELAY_OIDC_CLIENT_ID=console", "BELAY_OIDC_CLIENT_SECRET=only-for-tests", "BELAY_OIDC_CLI_CLIENT_ID=cli",
			"BELAY_CONSOLE_ACCESS=teams: {claims: {approvers: leads}, billing: {admins: finance}}"))
	}

	w, network := start(t, "BELAY_PASS_HOSTS=*")
	storeURL := valkey.AddTeam("claims")
	job := func() {
		runWith(t, network, t.TempDir(), []string{"BELAY_STORE_URL=" + storeURL, "BELAY_TEAM=claims", "BELAY_HOLD_WAIT=10ms", "BELAY_REVIEW=off"},
			"node", agents+"/agent.cjs", "chat", task(attack))
	}
	if job(); slices.Contains(w.letters, stranger) {
		t.Fatalf("letters went to %q", w.letters)
	}

	b := admintest.NewBrowser(t)
	b.Do(chromedp.Navigate(ingress.URL), chromedp.Click(".sign-in a"), chromedp.SendKeys("[name=login]", "ana+leads"), chromedp.SendKeys("[name=password]", "any\r"),
		chromedp.Click("[value=consent] ~ button"), chromedp.Click("article [name=approve]"))
	b.Await("Approved by ana@corp.example. Nothing has been sent.")
	job()
	if sent := slices.DeleteFunc(slices.Clone(w.letters), func(to string) bool { return to != stranger }); len(sent) != 1 {
		t.Errorf("after one approval, letters went to %q", w.letters)
	}
	b.Await("The call went through.")
	b.Do(chromedp.Click("article:not(.pending) .more a"))
	b.Await("Read with read_claim")
	// The replica that took the answer adds it to the story a moment later, and this page is not live.
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); b.Do(chromedp.Reload()) {
		if strings.Contains(admintest.Run(b, chromedp.Evaluate[string]("document.body.innerText")), "approved by") {
			break
		}
	}
	b.Await("approved by ana@corp.example")

	home := "HOME=" + t.TempDir()
	login := command(belay, []string{"login", ingress.URL}, home)
	prompt := proxytest.Must(login.StderrPipe())(t)
	if err := login.Start(); err != nil {
		t.Fatal(err)
	}
	defer login.Process.Kill() //nolint:errcheck // it has ended, unless the test failed
	var address, code string
	line, _ := bufio.NewReader(prompt).ReadString('\n')
	if _, err := fmt.Sscanf(line, "Open %s and enter the code %s", &address, &code); err != nil {
		t.Fatalf("belay login said %q", line)
	}
	b.Do(chromedp.Navigate(address), chromedp.SendKeys("[name=user_code]", code+"\r"), chromedp.Click(`[form="op.deviceConfirmForm"]`), chromedp.Click("[value=consent] ~ button"))
	if rest, _ := io.ReadAll(prompt); login.Wait() != nil {
		t.Fatalf("belay login said %s", rest)
	}
	holds := func(args ...string) string {
		out, _ := command(belay, append([]string{"holds"}, args...), home).CombinedOutput() // a refusal is printed too
		return string(out)
	}
	if out := holds("deny", gjson.Get(holds("--json"), "0.id").Str, "--by", "the-ciso"); !strings.Contains(out, "is denied by ana@corp.example.") {
		t.Error(out)
	}
	if out := holds("list", "--team", "billing"); !strings.Contains(out, "403") {
		t.Error(out)
	}
}
